// The worker serves npm's package under this name.
export { default } from "cytoscape";
