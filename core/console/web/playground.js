// The page where pasted messages go through a config, and nothing is written.
import { call, callForText, connectorPath } from "./api.js";
import { afterPause, h, update } from "./dom.js";
import { graphLines, graphView } from "./graph.js";
import { card, counted, failure, heading, hint, note, table } from "./parts.js";

/** What was typed outlasts a visit to another page. @type {Map<string, {config: string, messages: string}>} */
const drafts = new Map();

/** JavaScript would round a 64-bit id, and show 1.0 as 1. @param {string} _key @param {unknown} value @param {{source?: string}} [context] */
function keepDigits(_key, value, context) {
  return typeof value === "number" && context?.source && context.source !== String(value)
    ? JSON.rawJSON(context.source)
    : value;
}

/** @param {string} configText @param {string} records @returns {Promise<Preview>} */
async function preview(configText, records) {
  let config;
  try {
    config = JSON.parse(configText.trim(), keepDigits);
  } catch (error) {
    throw new Error(`The config is not JSON. ${/** @type {Error} */ (error).message}`);
  }
  return JSON.parse(await callForText("POST", "preview", { config, records }), keepDigits);
}

/** @param {Preview} outcome */
function summary({ records, bad, graph, dropped, unmatched, notes }) {
  const made =
    graph && `: ${counted(graph.nodes.length, "node")}, ${counted(graph.relationships.length, "relationship")}`;
  return [
    note(bad.length ? "warn" : "good", counted(records, "record"), bad.length > 0 && `, ${bad.length} bad`, made),
    dropped.length > 0 && note("info", `Records of which nothing is left to write: ${dropped.join(", ")}`),
    unmatched.length > 0 && note("info", `Records with a change that matched nothing: ${unmatched.join(", ")}`),
    notes.map((text) => note("info", text)),
  ];
}

/** @param {Preview} outcome */
function details({ graph, statements, messages, bad }) {
  const listing = (/** @type {string} */ title, /** @type {string[]} */ lines) =>
    lines.length > 0 && card(title, h("pre", { tabindex: 0 }, lines.join("\n")));
  const badRows = bad.map(({ record, line, stage, cause }) => [`${record}, on line ${line}`, stage, cause]);
  return [
    bad.length > 0 && card("Bad records", table(["Record", "Stage", "Cause"], badRows)),
    graph && listing("Graph as text", graphLines(graph)),
    listing(
      "Statements",
      statements.map(({ text }) => text.trim()),
    ),
    listing(
      "Sent to Kafka",
      messages.map((message) => JSON.stringify(message)),
    ),
  ];
}

/** @param {AbortSignal} signal @param {string} name of the connector whose config to start from, if any */
export async function playgroundPage(signal, name) {
  const config = await call("GET", name ? `${connectorPath(name)}/config` : "console/orders-sink.json");
  const messages = name ? "" : await callForText("GET", "console/orders.jsonl");
  const stored = JSON.stringify(config, null, 2);
  const draft = drafts.get(stored) ?? { config: stored, messages };
  drafts.set(stored, draft);
  const view = graphView(signal);
  const drawing = card("Graph", view.content);
  const [verdict, results] = [h("div", { class: "notes", role: "status" }), h("div", { class: "stack" })];
  drawing.hidden = true;

  /** @param {Child} headline @param {Preview} [outcome] */
  function show(headline, outcome) {
    if (signal.aborted) return;
    update(verdict, headline);
    update(results, outcome && details(outcome));
    drawing.hidden = !outcome?.graph?.nodes.length;
    if (outcome?.graph?.nodes.length) view.show(outcome.graph);
  }

  const runSoon = afterPause(async () => {
    if (!draft.messages.trim()) return show(note("info", "Paste a message to see what becomes of it."));
    await preview(draft.config, draft.messages)
      .then((outcome) => show(summary(outcome), outcome))
      .catch((error) => show(failure(error)));
  });

  /** @param {string} title @param {keyof typeof draft} part @param {number} rows @param {string} help */
  function input(title, part, rows, help) {
    const area = h("textarea", { "aria-label": title, rows, spellcheck: "false" }, draft[part]);
    area.oninput = () => {
      draft[part] = area.value;
      runSoon();
    };
    return card(title, area, hint(help));
  }

  runSoon();
  const inputs = [
    input(
      "Messages",
      "messages",
      8,
      'JSON, one after another, or YAML. For more than a value: {"topic": …, "key": …, "value": …}',
    ),
    input("Config", "config", 14, "No server is asked, and nothing is written."),
  ];
  return [
    heading(name ? `Playground: ${name}` : "Playground"),
    h(
      "div",
      { class: "playground" },
      h("div", { class: "stack" }, inputs),
      h("div", { class: "stack" }, verdict, drawing, results),
    ),
  ];
}
