// A graph as a drawing and as text.
import cytoscape from "./cytoscape.esm.min.mjs";
import { h, update } from "./dom.js";
import { button, hint } from "./parts.js";

// The layout's time grows with the square of the nodes.
const mostNodes = 150;
const mostRelationships = 500;
const colours = ["#2fa37f", "#5b8def", "#e39a2d", "#c765c0", "#e0675c", "#35a9c4", "#8c7ae6", "#8fa832"];

/** @param {string} name */
const quoted = (name) => (/^[\p{L}_][\p{L}\d_]*$/u.test(name) ? name : `\`${name.replaceAll("`", "``")}\``);

/** @param {string[]} labels @param {object} properties */
function inside(labels, properties) {
  const members = Object.entries(properties).map(([name, value]) => `${quoted(name)}: ${JSON.stringify(value)}`);
  return [labels.map((label) => `:${quoted(label)}`).join(""), members.length && `{${members.join(", ")}}`]
    .filter(Boolean)
    .join(" ");
}

/** @param {Graph["nodes"][number]} node */
const nodeText = (node) => `(${inside(node.labels, node.properties)})`;

/** @param {Graph} graph @param {Graph["relationships"][number]} relationship */
const relationshipText = ({ nodes }, { type, start, end, properties }) =>
  `${nodeText(nodes[start])}-[${inside([type], properties)}]->${nodeText(nodes[end])}`;

/** A line for each node and relationship. @param {Graph} graph */
export const graphLines = (graph) => [
  ...graph.nodes.map(nodeText),
  ...graph.relationships.map((each) => relationshipText(graph, each)),
];

/** @param {Graph} graph @returns {import("cytoscape").ElementDefinition[]} */
function elementsOf(graph) {
  const kinds = [...new Set(graph.nodes.map((node) => node.labels.join(":")))];
  const nodes = graph.nodes.slice(0, mostNodes).map((node) => {
    const kind = node.labels.join(":");
    const colour = colours[kinds.indexOf(kind) % colours.length];
    return {
      id: `n${node.id}`,
      label: `${kind.slice(0, 30)}\n${node.caption.slice(0, 30)}`,
      colour,
      text: nodeText(node),
    };
  });
  const edges = graph.relationships
    .filter(({ start, end }) => start < mostNodes && end < mostNodes)
    .slice(0, mostRelationships)
    .map((each) => ({
      source: `n${each.start}`,
      target: `n${each.end}`,
      label: each.type.slice(0, 30),
      text: relationshipText(graph, each),
    }));
  return [...nodes, ...edges].map((data) => ({ data }));
}

/** A canvas knows nothing of the theme. @param {Element} canvas @returns {import("cytoscape").StylesheetJson} */
function styleFor(canvas) {
  const { color, backgroundColor, outlineColor, fontFamily } = getComputedStyle(canvas);
  const text = {
    label: "data(label)",
    color,
    "font-family": fontFamily,
    "text-background-color": backgroundColor,
    "text-background-opacity": 1,
    "text-background-padding": "2px",
  };
  return [
    {
      selector: "node",
      style: {
        ...text,
        "font-size": 13,
        "background-color": "data(colour)",
        "text-wrap": "wrap",
        "text-valign": "bottom",
        "text-margin-y": 6,
      },
    },
    {
      selector: "edge",
      style: {
        ...text,
        "font-size": 11,
        width: 1.5,
        "curve-style": "bezier",
        "line-color": outlineColor,
        "target-arrow-color": outlineColor,
        "target-arrow-shape": "triangle",
        "text-rotation": "autorotate",
      },
    },
    { selector: ":selected", style: { "overlay-opacity": 0.15, "overlay-color": color } },
  ];
}

/** @param {AbortSignal} signal */
export function graphView(signal) {
  const canvas = h("div", {
    class: "canvas",
    role: "img",
    "aria-label": "A drawing of the graph, which follows as text",
  });
  const caption = h("div");
  /** @type {import("cytoscape").Core | undefined} */
  let drawing;
  const fit = () => drawing?.resize().fit(undefined, 32);
  const zoom = (/** @type {number} */ factor) =>
    drawing?.zoom({
      level: drawing.zoom() * factor,
      renderedPosition: { x: drawing.width() / 2, y: drawing.height() / 2 },
    });
  signal.addEventListener("abort", () => drawing?.destroy());
  addEventListener("themechange", () => drawing?.style(styleFor(canvas)), { signal });
  addEventListener("resize", fit, { signal });

  /** The view must be in the page by now. @param {Graph} graph */
  function show(graph) {
    const elements = elementsOf(graph);
    const isCut = elements.length < graph.nodes.length + graph.relationships.length;
    drawing?.destroy();
    drawing = cytoscape({
      container: canvas,
      elements,
      style: styleFor(canvas),
      maxZoom: 1.6,
      layout: { name: "circle" },
    });
    drawing
      .layout({
        name: "cose",
        animate: false,
        padding: 32,
        idealEdgeLength: () => 85,
        nodeDimensionsIncludeLabels: true,
        numIter: 400,
      })
      .run();
    drawing.on("select", (event) => update(caption, h("code", {}, event.target.data("text"))));
    update(
      caption,
      hint(
        isCut
          ? "Only a part is drawn. The text has all of it."
          : "Select a node or relationship to see its properties.",
      ),
    );
  }

  const controls = h(
    "div",
    { class: "actions" },
    button("Zoom in", () => zoom(1.25)),
    button("Zoom out", () => zoom(0.8)),
    button("Fit", fit),
  );
  return { content: [controls, canvas, caption], show };
}
