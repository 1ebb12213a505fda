// One key of a config, as a labelled control.
import { h } from "./dom.js";

const mask = "[hidden]";

/** A mask or a reference is no secret. @param {string} value */
const secretType = (value) => (value === mask || value.startsWith("${") ? "text" : "password");

/** A class comes before its package, so that it can be read and typed. @param {string} choice */
const choiceLabel = (choice) => choice.replace(/^([a-z][a-z\d.]+)\.([A-Z][\w$]+)$/, "$2 ($1)");

/** @param {Declaration} declared @param {string} value */
function controlFor(declared, value) {
  const choices = declared.type === "boolean" ? ["true", "false"] : declared.choices;
  if (choices.length && declared.type !== "list") {
    // A stored value may be an alias, a reference or in another letter case.
    const options = [...new Set(["", ...choices, value])];
    const unset = declared.default ? `Default: ${declared.default}` : "Not set";
    return h(
      "select",
      {},
      options.map((choice) => h("option", { value: choice }, choice ? choiceLabel(choice) : unset)),
    );
  }
  const shared = {
    spellcheck: "false",
    placeholder: declared.default ?? (declared.example ? `Such as ${declared.example}` : undefined),
  };
  if (value.includes("\n") || (!declared.secret && /(template|query|pipeline|decoder\.pattern)$/.test(declared.key))) {
    return h("textarea", { ...shared, rows: 3 });
  }
  if (!declared.secret) return h("input", { ...shared, autocomplete: "off" });
  // Or the browser would fill in the console's own password.
  const input = h("input", { type: secretType(value), autocomplete: "new-password", spellcheck: "false" });
  input.addEventListener("input", () => input.setAttribute("type", secretType(input.value)));
  return input;
}

/** @param {Declaration} declared @param {string} value @param {(value: string) => void} onInput */
export function field(declared, value, onInput) {
  const id = `field-${encodeURIComponent(declared.key)}`;
  const control = controlFor(declared, value);
  const isRequired = Boolean(declared.required && !declared.per_topic);
  Object.assign(control, { id, value, required: isRequired, oninput: () => onInput(control.value) });
  control.setAttribute("aria-describedby", `${id}-problem ${id}-doc`);
  const problem = h("p", { id: `${id}-problem`, class: "problem" });
  const doc = [
    declared.doc,
    declared.type === "list" && declared.choices.length > 0 && ` Any of ${declared.choices.join(", ")}.`,
    value.includes(mask) && ` Leave ${mask} to keep the stored secret.`,
  ];
  const element = h(
    "div",
    { class: control instanceof HTMLTextAreaElement ? "field wide" : "field" },
    h("label", { for: id, class: isRequired ? "required" : undefined }, declared.key),
    control,
    problem,
    h("p", { id: `${id}-doc`, class: "hint" }, doc),
  );
  return { element, control, problem };
}
