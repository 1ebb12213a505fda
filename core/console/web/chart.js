// A connector's rate or lag over time.
import { h, svg } from "./dom.js";
import { card, exactly, roughly } from "./parts.js";

/** @import { Sample } from "./statuses.js" */
/** @typedef {"rate" | "lag"} Measure */

const shortestSpanMs = 20_000;

/** @param {Sample[]} samples @param {Measure} measure */
function plot(samples, measure) {
  const known = samples.filter((sample) => sample[measure] !== undefined);
  const end = samples.at(-1)?.time ?? 0;
  const span = Math.max(end - (known[0]?.time ?? end), shortestSpanMs);
  const peak = Math.max(0, ...known.map((sample) => sample[measure] ?? 0));
  const step = 10 ** Math.floor(Math.log10(Math.max(peak, 1)));
  const top = (Math.floor(peak / step) + 1) * step;
  const points = known.map((sample) => [
    100 - ((end - sample.time) / span) * 100,
    100 - ((sample[measure] ?? 0) / top) * 100,
  ]);
  const label = `The ${measure} of the last ${exactly(span / 1000)} seconds, at most ${roughly(peak)}`;
  const drawing = svg(
    "svg",
    { class: `plot ${measure}`, viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label },
    points.length > 1 && [
      svg("polygon", { points: `${points[0][0]},100 ${points.join(" ")} ${points.at(-1)?.[0]},100` }),
      svg("polyline", { points: points.join(" ") }),
    ],
  );
  return { drawing, top, span };
}

/** @param {Sample[]} samples @param {Measure} measure */
export const sparkline = (samples, measure) =>
  h("div", { class: "spark" }, h("span", {}, roughly(samples.at(-1)?.[measure])), plot(samples, measure).drawing);

/** @param {string} title @param {Sample[]} samples @param {Measure} measure @param {string} unit */
export function chart(title, samples, measure, unit) {
  const { drawing, top, span } = plot(samples, measure);
  const axis = (/** @type {string} */ name, /** @type {string[]} */ ...marks) =>
    h(
      "div",
      { class: name, "aria-hidden": "true" },
      marks.map((mark) => h("span", {}, mark)),
    );
  return card(
    title,
    h("p", { class: "figure" }, exactly(samples.at(-1)?.[measure]), " ", h("small", {}, unit)),
    h(
      "div",
      { class: "chart" },
      axis("up", roughly(top), roughly(top / 2), "0"),
      drawing,
      axis("along", `${exactly(span / 1000)} s ago`, "now"),
    ),
  );
}
