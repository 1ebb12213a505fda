// A sink's dead letters, and their replay.
import { call, connectorPath, nothingOn } from "./api.js";
import { h, update } from "./dom.js";
import { badge, button, card, confirmed, counted, exactly, failure, hint, note, table } from "./parts.js";
import { connectors, total, watch } from "./statuses.js";

const pageSize = 20;

/** @param {Letter} letter */
const row = ({ origin, state, stage, cause, key, value, timestamp }) => [
  [
    origin ? [origin.topic, hint(`partition ${origin.partition}, offset ${origin.offset}`)] : "Unknown",
    timestamp > 0 && hint(new Date(timestamp).toLocaleString()),
  ],
  badge(state),
  [cause, hint(stage)],
  [h("code", {}, value), hint(`key ${key}`)],
];

/** @param {Replay} replay */
function progress({ state, due, replayed, failed_again, waiting_for, trace }) {
  const counts = `${exactly(replayed)} of ${counted(due, "letter")} replayed, ${exactly(failed_again)} failed again.`;
  if (state === "RUNNING") return note("info", `Replaying: ${counts} `, waiting_for);
  return state === "FAILED"
    ? note("bad", `The replay ended early: ${counts} `, trace)
    : note(failed_again ? "warn" : "good", counts);
}

/** @param {string} name @param {AbortSignal} signal */
export function lettersCard(name, signal) {
  const path = `${connectorPath(name)}/dead-letters`;
  const [actions, report, list] = [h("div", { class: "actions" }), h("div", { role: "status" }), h("div")];
  /** @type {{letters: Letter[], next?: string}} */
  let page = { letters: [] };
  /** @type {Replay | undefined} */
  let replay;
  let work = Promise.resolve();
  let queued = 0;

  /** In turn, since the worker takes few listings at once. @param {() => Promise<void>} action */
  const inTurn = (action) => () => {
    queued++;
    work = work
      .then(action)
      .then(() => draw(), draw)
      .finally(() => queued--);
  };

  async function load(from = "") {
    replay = await call("GET", `${path}/replay`).catch(nothingOn(404));
    const more = await call("GET", `${path}?limit=${pageSize}${from && `&from=${from}`}`);
    page = { letters: [...(from ? page.letters : []), ...more.letters], next: more.next };
  }

  async function start() {
    const consequence = "They go through the present config into the sink, unless they could undo newer values.";
    if (await confirmed("Replay the dead letters?", consequence, "Replay")) {
      await call("POST", `${path}/replay`);
      await load();
    }
  }

  async function cancel() {
    replay = await call("DELETE", `${path}/replay`);
  }

  /** @param {unknown} [error] */
  function draw(error) {
    update(
      actions,
      button("Refresh", inTurn(load)),
      replay?.state === "RUNNING"
        ? button("Cancel replay", inTurn(cancel))
        : page.letters.length > 0 && button("Replay all", inTurn(start), "primary"),
    );
    update(report, error ? failure(error) : replay && progress(replay));
    update(
      list,
      page.letters.length
        ? table(["Origin", "State", "Cause", "Record"], page.letters.map(row))
        : !error && hint("No letter is waiting."),
      page.next &&
        button(
          "Show more",
          inTurn(() => load(page.next)),
        ),
    );
  }

  // A listing reads from Kafka, so it is repeated only when its first page can have changed.
  let known = -1;
  watch(() => {
    if (queued) return;
    const count = total(connectors.get(name)?.status.tasks ?? [], "dead_letters");
    if (replay?.state === "RUNNING") {
      inTurn(async () => {
        replay = await call("GET", `${path}/replay`).catch(nothingOn(404));
        if (replay?.state !== "RUNNING") await load();
      })();
    } else if (count !== known && !page.next && page.letters.length <= pageSize) inTurn(load)();
    known = count;
  }, signal);
  return card("Dead letters", actions, report, list);
}
