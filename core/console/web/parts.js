// The pieces that several pages are made of.
import { h } from "./dom.js";

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** @param {number | undefined} number */
export const exactly = (number) => (number === undefined ? "–" : whole.format(number));

/** @param {number | undefined} number */
export const roughly = (number) => (number === undefined ? "–" : brief.format(number));

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${exactly(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @template T @param {T[]} items @param {(item: T) => number | undefined} amount */
export const sum = (items, amount) => items.reduce((total, item) => total + (amount(item) ?? 0), 0);

/** Without its Java package. @param {string} plugin */
export const shortName = (plugin) => plugin.slice(plugin.lastIndexOf(".") + 1);

/** @param {string} page @param {string} name */
export const linkTo = (page, name) => `#/${page}/${encodeURIComponent(name)}`;

/** @param {string} state */
export const badge = (state) => h("span", { class: "badge", "data-state": state.toLowerCase() }, state.toLowerCase());

/** @param {string} label @param {() => unknown} onclick @param {string} [look] */
export const button = (label, onclick, look) => h("button", { type: "button", class: look, onclick }, label);

/** @param {"bad" | "warn" | "info" | "good"} tone @param {Child[]} text */
export const note = (tone, ...text) => h("p", { class: `note ${tone}` }, text);

/** @param {unknown} error */
export const failure = (error) => note("bad", error instanceof Error ? error.message : String(error));

/** @param {Child[]} text */
export const hint = (...text) => h("p", { class: "hint" }, text);

/** @param {string} title @param {Child[]} content */
export const card = (title, ...content) =>
  h("section", { class: "card", "aria-label": title }, h("h2", {}, title), content);

/** @param {string} title @param {Child[]} beside */
export const heading = (title, ...beside) => h("div", { class: "heading" }, h("h1", { tabindex: -1 }, title), beside);

/** @param {string[]} columns @param {Child[][]} rows */
export function table(columns, rows) {
  const head = columns.map((column) => h("th", { scope: "col" }, column));
  const cell = (/** @type {Child} */ content, /** @type {number} */ at) =>
    h("td", { "data-column": columns[at] }, content);
  const body = rows.map((cells) => h("tr", {}, cells.map(cell)));
  return h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
}

/** @param {string} question @param {string} consequence @param {string} verb @returns {Promise<boolean>} */
export function confirmed(question, consequence, verb) {
  const dialog = h("dialog", { "aria-label": question }, h("h2", {}, question), h("p", {}, consequence));
  const cancel = button("Cancel", () => dialog.close());
  const agree = button(verb, () => dialog.close(verb), "danger");
  dialog.append(h("div", { class: "actions" }, cancel, agree));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === verb);
    };
  });
}
