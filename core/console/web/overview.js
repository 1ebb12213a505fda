// The page that lists the connectors.
import { sparkline } from "./chart.js";
import { h, update } from "./dom.js";
import { badge, card, exactly, heading, hint, linkTo, sum, table } from "./parts.js";
import { connectors, refresh, stateOf, total, watch } from "./statuses.js";

/** @import { Watched } from "./statuses.js" */

/** @param {Watched} connector */
function row({ status, samples }) {
  const { name, type, tasks } = status;
  const trouble = status.connector.trace ?? tasks.map((task) => task.trace ?? task.waiting_for).find(Boolean);
  return [
    [h("a", { href: linkTo("connectors", name) }, name), h("p", { class: "hint clipped" }, trouble ?? type)],
    badge(stateOf(status)),
    `${tasks.filter((task) => task.state === "RUNNING").length} of ${tasks.length}`,
    sparkline(samples, "rate"),
    sparkline(samples, "lag"),
    exactly(total(tasks, "bad_records")),
  ];
}

/** @param {Watched[]} all */
function tiles(all) {
  const inState = (/** @type {string[]} */ ...states) =>
    sum(all, ({ status }) => Number(states.includes(stateOf(status))));
  const figures = {
    Running: inState("RUNNING"),
    "Failed or waiting": inState("FAILED", "WAITING"),
    "Records a second": sum(all, ({ samples }) => samples.at(-1)?.rate),
    "Records behind": sum(all, ({ samples }) => samples.at(-1)?.lag),
  };
  return Object.entries(figures).map(([title, figure]) => card(title, h("p", { class: "figure" }, exactly(figure))));
}

/** @param {AbortSignal} signal */
export async function overviewPage(signal) {
  await refresh();
  const live = h("div", { class: "stack" });
  watch(() => {
    const all = [...connectors.values()];
    const list = all.length
      ? table(["Name", "State", "Tasks running", "Records/s", "Lag", "Bad records"], all.map(row))
      : hint("There are no connectors yet. Create one, or try a message in the playground first.");
    update(live, h("div", { class: "tiles" }, tiles(all)), h("div", { class: "card" }, list));
  }, signal);
  return [heading("Connectors", h("a", { class: "button primary last", href: "#/new" }, "New connector")), live];
}
