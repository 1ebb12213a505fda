// The page of one connector.
import { call, connectorPath } from "./api.js";
import { chainLists, fetchChains } from "./chains.js";
import { chart } from "./chart.js";
import { h, update } from "./dom.js";
import { lettersCard } from "./letters.js";
import { badge, button, card, confirmed, exactly, failure, heading, hint, linkTo, note, table } from "./parts.js";
import { connectors, lagOf, refresh, stateOf, total, watch } from "./statuses.js";

/** What several tasks say is said once. @param {Status} status */
function messages({ connector, tasks }) {
  /** @param {"bad" | "warn" | "info"} tone @param {string} kind @param {(string | undefined)[]} texts */
  const notes = (tone, kind, texts) =>
    [...new Set(texts)].map((text) => text && note(tone, h("b", {}, `${kind}: `), text));
  return [
    notes("bad", "Failed", [connector.trace, ...tasks.map((task) => task.trace)]),
    notes(
      "warn",
      "Waiting",
      tasks.map((task) => task.waiting_for),
    ),
    notes(
      "warn",
      "Last error",
      tasks.map((task) => (task.trace ? undefined : task.last_error)),
    ),
    notes(
      "info",
      "Notice",
      tasks.flatMap((task) => task.notices ?? []),
    ),
  ];
}

/** @param {Task[]} tasks */
function taskTable(tasks) {
  if (!tasks.length) return hint("It has no tasks.");
  const rows = tasks.map((task) => [
    String(task.id),
    badge(task.state),
    task.worker_id,
    ...["records_read", "records_written", "bad_records", "retries"].map((counter) => exactly(total([task], counter))),
    exactly(lagOf(task)),
  ]);
  return table(["Task", "State", "Worker", "Read", "Written", "Bad records", "Retries", "Lag"], rows);
}

/** @param {Status} status @param {(error?: unknown) => void} report */
function controls({ name, connector }, report) {
  /** @param {string} method @param {string} path */
  const send = (method, path) =>
    call(method, connectorPath(name) + path)
      .then(refresh)
      .then(() => report(), report);
  async function remove() {
    if (!(await confirmed(`Delete ${name}?`, "Its config is lost. Its offsets and what it wrote stay.", "Delete")))
      return;
    await call("DELETE", connectorPath(name)).then(() => location.assign("#/"), report);
  }
  const isHalted = ["PAUSED", "STOPPED"].includes(connector.state);
  return [
    isHalted ? button("Resume", () => send("PUT", "/resume")) : button("Pause", () => send("PUT", "/pause")),
    button("Restart", () => send("POST", "/restart?includeTasks=true")),
    h("a", { class: "button", href: linkTo("edit", name) }, "Edit"),
    h("a", { class: "button", href: linkTo("playground", name) }, "Try a message"),
    button("Delete", remove, "danger"),
  ];
}

/** @param {AbortSignal} signal @param {string} name */
export async function connectorPage(signal, name) {
  const [{ config, type }] = await Promise.all([call("GET", connectorPath(name)), refresh()]);
  /** @type {Chain[] | Error} */
  let chains = await fetchChains(name).catch((error) => error);
  const [state, actions, refusal] = [
    h("span", { role: "status" }),
    h("div", { class: "actions last" }),
    h("div", { role: "alert" }),
  ];
  const live = h("div", { class: "stack" });

  watch(() => {
    const watched = connectors.get(name);
    update(state, badge(watched ? stateOf(watched.status) : "deleted"));
    update(
      actions,
      watched && controls(watched.status, (error) => update(refusal, error !== undefined && failure(error))),
    );
    if (!watched) return update(live);
    const { status, samples } = watched;
    update(
      live,
      h("div", { class: "notes" }, messages(status)),
      h(
        "div",
        { class: "pair" },
        chart("Rate", samples, "rate", "records a second"),
        type === "sink" && chart("Lag", samples, "lag", "records behind"),
      ),
      card("Chains", chains instanceof Error ? failure(chains) : chainLists(chains, status.tasks)),
      card("Tasks", taskTable(status.tasks)),
    );
  }, signal);

  // Topics turn up while it runs, and someone else may change the config.
  const timer = setInterval(async () => {
    if (signal.aborted) clearInterval(timer);
    else if (!document.hidden) chains = await fetchChains(name).catch((error) => error);
  }, 10_000);

  const letters = config["errors.deadletterqueue.topic.name"]
    ? lettersCard(name, signal)
    : card("Dead letters", hint("To keep bad records, set errors.deadletterqueue.topic.name."));
  return [heading(name, state, actions), refusal, live, type === "sink" && letters];
}
