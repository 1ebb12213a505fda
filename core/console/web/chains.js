// Each topic's stages, with what the tasks have counted at them.
import { call, connectorPath, nothingOn } from "./api.js";
import { h } from "./dom.js";
import { counted, exactly, hint, shortName, sum } from "./parts.js";

/** The default chain also gets the topics that a pattern or a source has turned up. @param {string} name */
export async function fetchChains(name) {
  /** @type {[Chain[], Record<string, {topics: string[]}> | undefined]} */
  const [chains, tracked] = await Promise.all([
    call("GET", `${connectorPath(name)}/chains`),
    call("GET", `${connectorPath(name)}/topics`).catch(nothingOn(403)),
  ]);
  const named = new Set(chains.flatMap((chain) => chain.topics));
  const others = (tracked?.[name]?.topics ?? []).filter((topic) => !named.has(topic));
  return chains.map((chain) => (chain.default && !chain.topics.length ? { ...chain, topics: others } : chain));
}

/** @param {Chain["stages"][number]} step @param {Task[]} tasks */
function stageBox(step, tasks) {
  const counts = tasks
    .flatMap((task) => task.stages ?? [])
    .filter(({ stage, plugin }) => stage === step.stage && plugin === step.plugin);
  const errors = sum(counts, (each) => each.errors);
  const predicate = step.if ?? step.unless;
  return h(
    "li",
    { class: errors ? "refusing" : undefined },
    h("span", { class: "hint" }, step.stage.replace(/_converter$/, " converter")),
    h(
      "strong",
      { title: step.plugin },
      step.stage.endsWith("_converter") ? shortName(step.plugin).replace(/Converter$/, "") : shortName(step.plugin),
    ),
    predicate && h("span", { class: "hint" }, `${step.if ? "if" : "unless"} ${shortName(predicate)}`),
    h("span", {}, `${exactly(sum(counts, (each) => each.in))} in`),
    h("span", {}, `${exactly(sum(counts, (each) => each.out))} out`),
    errors > 0 && h("b", {}, counted(errors, "error")),
  );
}

/** @param {Chain[]} chains @param {Task[]} tasks */
export function chainLists(chains, tasks) {
  const lists = chains.map(({ topics, stages }) => {
    const title = topics.join(", ") || (chains.length > 1 ? "Other topics" : "Every topic");
    return [
      h("h3", {}, title),
      h(
        "ol",
        { class: "chain", "aria-label": title },
        stages.map((step) => stageBox(step, tasks)),
      ),
    ];
  });
  return [lists, chains.length > 1 && hint("Topics that have the same plugin at a stage share its counts.")];
}
