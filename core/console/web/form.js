// The fields of a config, which change as it names other plugins.
import { h, replace, replaceAround, update } from "./dom.js";
import { field } from "./field.js";
import { button, card, hint } from "./parts.js";
import { sectionsOf, shapesForm, undeclared } from "./sections.js";

const commonKey =
  /^(topics|tasks\.max|errors\.tolerance|errors\.deadletterqueue\.topic\.name)$|\.(username|password|database)$/;

/** Such a key stands for many, which are added by name. @param {Declaration} declared */
const isFamily = ({ key }) => key.includes("*");

export class ConfigForm {
  element = h("div", { class: "stack" });
  /** @type {Map<string, ReturnType<typeof field>>} */
  #fields = new Map();
  /** The values of a plugin that is no longer chosen, in case it is again. @type {Map<string, string>} */
  #shelved = new Map();
  /** The keys that have had a value or were asked for. They stay in sight. @type {Set<string>} */
  #touched;
  /** @type {Set<string>} */
  #openSections = new Set();

  /** @param {Catalog} catalog @param {Config} config @param {() => void} onChange */
  constructor(catalog, config, onChange) {
    this.catalog = catalog;
    this.values = new Map(Object.entries(config));
    this.onChange = onChange;
    this.isNameFixed = this.values.has("name");
    this.#touched = new Set(this.values.keys());
    this.#draw();
  }

  /** A field that was never filled in is not blamed, unless `all`. @param {Problem[]} problems @param {boolean} all */
  complain(problems, all) {
    for (const [key, { control, problem }] of this.#fields) {
      const own = all || this.#touched.has(key) ? problems.filter((each) => each.key === key) : [];
      control.ariaInvalid = String(own.length > 0);
      update(problem, own.map(({ message }) => message).join(" "));
    }
  }

  /** Goes to a key's field, which is added if there is none. @param {string} key */
  focus(key) {
    if (!this.#fields.has(key)) {
      this.#touched.add(key);
      this.#draw();
    }
    const control = this.#fields.get(key)?.control;
    control?.closest("details")?.setAttribute("open", "");
    control?.focus();
  }

  #declaredKeys() {
    return new Set(sectionsOf(this.catalog, this.values).flatMap(({ fields }) => fields.map(({ key }) => key)));
  }

  /** @param {string} key @param {string} value */
  #set(key, value) {
    const before = this.#declaredKeys();
    this.#touched.add(key);
    if (value) this.values.set(key, value);
    else this.values.delete(key);
    if (shapesForm(key)) {
      this.#reshape(before);
      this.#draw(key);
    }
    this.onChange();
  }

  /** @param {Set<string>} before the keys that were declared until now */
  #reshape(before) {
    // Choosers were shelved before their options, so these find their declarations again.
    for (const [key, value] of this.#shelved) {
      if (!this.#declaredKeys().has(key)) continue;
      this.values.set(key, value);
      this.#shelved.delete(key);
    }
    const after = this.#declaredKeys();
    for (const key of before) {
      if (after.has(key)) continue;
      const value = this.values.get(key);
      if (value !== undefined) this.#shelved.set(key, value);
      this.values.delete(key);
      this.#touched.delete(key);
    }
  }

  /** @param {Declaration[]} declarations */
  #grid(declarations) {
    const elements = declarations.map((declared) => {
      const { key } = declared;
      const made = field(declared, this.values.get(key) ?? "", (value) => this.#set(key, value));
      made.control.toggleAttribute("readonly", key === "name" && this.isNameFixed);
      this.#fields.set(key, made);
      return made.element;
    });
    return elements.length > 0 && h("div", { class: "fields" }, elements);
  }

  /** @param {import("./sections.js").Section} section */
  #section({ title, fields }) {
    const isInSight = (/** @type {Declaration} */ { key, required, per_topic }) =>
      required || per_topic || shapesForm(key) || commonKey.test(key) || this.#touched.has(key) || this.values.has(key);
    const single = fields.filter((each) => !isFamily(each));
    const folded = single.filter((each) => !isInSight(each));
    const more = h(
      "details",
      { open: this.#openSections.has(title) },
      h("summary", {}, "More options"),
      this.#grid(folded),
      fields.filter(isFamily).map(({ key, doc }) => hint(h("code", {}, key), ` ${doc} Add these under Other keys.`)),
    );
    more.ontoggle = () => (more.open ? this.#openSections.add(title) : this.#openSections.delete(title));
    const inSight = single.filter(isInSight);
    return card(title, this.#grid(inSight), inSight.length < fields.length && more);
  }

  #otherKeys() {
    const keys = [...this.#touched].filter((key) => !this.#fields.has(key));
    const input = h("input", {
      "aria-label": "Key to add",
      placeholder: "Such as topic.users.decoder",
      spellcheck: "false",
    });
    const add = () => input.value.trim() && this.focus(input.value.trim());
    input.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      add();
    };
    const fields = keys.map((key) => ({
      ...undeclared(key),
      secret: /(password|secret|token|jaas\.config)$/.test(key),
    }));
    return card(
      "Other keys",
      this.#grid(fields),
      h("div", { class: "adder" }, input, button("Add", add)),
      hint("A key that is left empty is removed."),
    );
  }

  /** @param {string} [typedKey] the key whose control is in use */
  #draw(typedKey = "") {
    const typed = this.#fields.get(typedKey)?.control;
    this.#fields.clear();
    const sections = sectionsOf(this.catalog, this.values).map((section) => this.#section(section));
    const drawn = h("div", {}, sections, this.#otherKeys());
    const twin = this.#fields.get(typedKey);
    if (!typed || !twin) return replace(this.element, [...drawn.children]);
    replaceAround(typed, twin.control);
    twin.control = typed;
  }
}
