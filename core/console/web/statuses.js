// Asks for every connector's status, and keeps the history that the charts show.
import { call } from "./api.js";
import { sum } from "./parts.js";

const historyMs = 300_000;
const intervalMs = 1000;
// Tasks count by the batch, so a rate over one interval would jump about.
const rateWindowMs = 5000;

/** @typedef {{time: number, done: number, rate?: number, lag?: number}} Sample */
/** @typedef {{status: Status, samples: Sample[]}} Watched */

/** @type {Map<string, Watched>} */
export let connectors = new Map();
const events = new EventTarget();

/** A failed task still reports the lag at which it stopped looking. @param {Task} task */
export const lagOf = (task) => (task.state === "FAILED" ? undefined : task.lag);

/** @param {Watched | undefined} before @param {Status} status @param {number} time @returns {Sample[]} */
function withSample(before, status, time) {
  const samples = (before?.samples ?? []).filter((sample) => sample.time > time - historyMs);
  const gain = sum(status.tasks, ({ id, records_done: now = 0 }) => {
    const then = before?.status.tasks.find((task) => task.id === id)?.records_done ?? 0;
    // A task that has restarted counts from 0.
    return now >= then ? now - then : now;
  });
  const done = (samples.at(-1)?.done ?? 0) + gain;
  const start = samples.findLast((sample) => sample.time <= time - rateWindowMs) ?? samples.at(0);
  const rate = start && ((done - start.done) * 1000) / Math.max(time - start.time, intervalMs);
  const lags = status.tasks.map(lagOf).filter((lag) => lag !== undefined);
  const lag = lags.length ? sum(lags, (each) => each) : undefined;
  return [...samples, { time, done, rate, lag }];
}

async function ask() {
  /** @type {Record<string, {status: Status}>} */
  const reply = await call("GET", "connectors?expand=status");
  const time = performance.now();
  connectors = new Map(
    Object.entries(reply).map(([name, { status }]) => [
      name,
      { status, samples: withSample(connectors.get(name), status, time) },
    ]),
  );
  events.dispatchEvent(new Event("change"));
}

let lastQuestion = Promise.resolve();

/** One question at a time, since a late reply would look like a restart. */
export function refresh() {
  lastQuestion = lastQuestion.then(ask, ask);
  return lastQuestion;
}

/** @param {(error?: unknown) => void} report is told how each attempt went */
export async function keepRefreshing(report) {
  if (!document.hidden) await refresh().then(() => report(), report);
  setTimeout(keepRefreshing, intervalMs, report);
}

/** Draws now and after each refresh. @param {() => void} draw @param {AbortSignal} signal */
export function watch(draw, signal) {
  events.addEventListener("change", draw, { signal });
  draw();
}

/** The state that most needs attention. @param {Status} status */
export function stateOf({ connector, tasks }) {
  if (tasks.some((task) => task.state === "FAILED")) return "FAILED";
  if (connector.state !== "RUNNING") return connector.state;
  if (tasks.some((task) => task.waiting_for)) return "WAITING";
  return tasks.find((task) => task.state !== "RUNNING")?.state ?? "RUNNING";
}

/** @param {Task[]} tasks @param {string} counter */
export const total = (tasks, counter) => sum(tasks, (task) => task.counters?.[counter]);
