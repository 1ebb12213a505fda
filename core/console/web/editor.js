// The page that creates or edits a connector. The worker checks the config as it is typed.
import { call, connectorPath } from "./api.js";
import { afterPause, h, update } from "./dom.js";
import { ConfigForm } from "./form.js";
import { button, card, counted, failure, heading, hint, linkTo, note } from "./parts.js";

/** @param {Config} config @param {boolean} isNew @returns {Promise<Diff>} */
async function check(config, isNew) {
  const name = config.name?.trim();
  // The path needs a name, and the rest can be checked without the real one.
  const checked = { ...config, name: name || "unnamed" };
  /** @type {Diff} */
  const diff = await call("POST", `${connectorPath(checked.name)}/diff`, checked);
  if (!name) diff.problems.unshift({ key: "name", message: "The connector needs a name." });
  else if (isNew && diff.exists) diff.problems.unshift({ key: "name", message: "A connector of this name exists." });
  return diff;
}

/** @param {Diff["changes"]} changes */
function changeList(changes) {
  const items = changes.map((change) =>
    h(
      "li",
      {},
      h("code", {}, change.key),
      change.old !== undefined && h("del", {}, change.old),
      change.new !== undefined && h("ins", {}, change.new),
    ),
  );
  return items.length ? h("ul", { class: "findings" }, items) : hint("Nothing has changed.");
}

/** @param {AbortSignal} signal @param {string} name empty for a new connector */
export async function editorPage(signal, name) {
  const isNew = !name;
  const [catalog, stored] = await Promise.all([
    call("GET", "plugins"),
    isNew ? { "connector.class": "GraftSink" } : call("GET", `${connectorPath(name)}/config`),
  ]);
  const [verdict, findings] = [h("div", { role: "status" }), h("div", { class: "notes" })];
  const submit = h("button", { class: "primary" }, isNew ? "Create" : "Save");
  const checkSoon = afterPause(() => review().then(() => {}, report));
  const form = new ConfigForm(catalog, stored, checkSoon);
  let blamesAll = !isNew;
  let isSaving = false;

  /** @param {unknown} error */
  function report(error) {
    update(verdict, failure(error));
    update(findings);
  }

  async function review() {
    const config = Object.fromEntries(form.values);
    const { problems, notices, changes } = await check(config, isNew);
    form.complain(problems, blamesAll);
    update(
      verdict,
      problems.length
        ? note("warn", `${counted(problems.length, "thing")} to fill in or fix`)
        : note("good", "The config is valid."),
    );
    const items = problems.map(({ key, message }) =>
      h(
        "li",
        {},
        button(key, () => form.focus(key), "link"),
        message,
      ),
    );
    update(
      findings,
      items.length > 0 && h("ul", { class: "findings" }, items),
      notices.map((notice) => note("info", notice)),
      !isNew && !items.length && changeList(changes),
    );
    return { config, problems };
  }

  async function save() {
    blamesAll = true;
    const { config, problems } = await review();
    if (problems.length) return void form.focus(problems[0].key);
    const saved = isNew
      ? await call("POST", "connectors", { name: config.name, config })
      : await call("PUT", `${connectorPath(name)}/config`, config);
    if (!signal.aborted) location.assign(linkTo("connectors", saved.name));
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (isSaving) return;
    isSaving = true;
    await save().catch(report);
    isSaving = false;
  }

  checkSoon();
  const cancel = h("a", { class: "button", href: isNew ? "#/" : linkTo("connectors", name) }, "Cancel");
  const side = card(
    "Check",
    verdict,
    findings,
    h("div", { class: "actions" }, submit, cancel),
    !isNew && hint("Saving restarts the tasks."),
  );
  return [
    heading(isNew ? "New connector" : `Edit ${name}`),
    h("form", { class: "editor", novalidate: true, onsubmit }, form.element, side),
  ];
}
