// Chooses the page by the address, and keeps the theme.
import { connectorPage } from "./connector.js";
import { replace, update } from "./dom.js";
import { editorPage } from "./editor.js";
import { overviewPage } from "./overview.js";
import { failure, heading } from "./parts.js";
import { keepRefreshing } from "./statuses.js";

const find = (/** @type {string} */ selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @param {AbortSignal} signal @param {string} page @param {string} name @returns {Promise<Child>} */
async function contentOf(signal, page, name) {
  if (page === "connectors" && name) return connectorPage(signal, decodeURIComponent(name));
  if (page === "new" || page === "edit") return editorPage(signal, decodeURIComponent(name));
  // Only this page needs Cytoscape.js, which is larger than all the rest.
  if (page === "playground") return (await import("./playground.js")).playgroundPage(signal, decodeURIComponent(name));
  return overviewPage(signal);
}

let visit = new AbortController();

async function showPage() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const [, page = "", name = ""] = location.hash.split("/");
  const content = await contentOf(signal, page, name).catch((error) => [
    heading("This page cannot be shown"),
    failure(error),
  ]);
  if (signal.aborted) return;
  replace(find("main"), content);
  for (const link of find("nav").querySelectorAll("a")) {
    link.ariaCurrent = (link.hash === "#/playground") === (page === "playground") ? "page" : null;
  }
  document.title = `${find("h1").textContent} · Graft`;
  // A screen reader then names the page, and Tab goes on from its top.
  find("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme() {
  const theme = localStorage.getItem("graft-theme") ?? (systemIsDark.matches ? "dark" : "light");
  document.documentElement.dataset.theme = theme;
  find("#theme").ariaPressed = String(theme === "dark");
  dispatchEvent(new Event("themechange"));
}

find("#theme").onclick = () => {
  const wantsDark = document.documentElement.dataset.theme !== "dark";
  if (wantsDark === systemIsDark.matches) localStorage.removeItem("graft-theme");
  else localStorage.setItem("graft-theme", wantsDark ? "dark" : "light");
  applyTheme();
};
systemIsDark.onchange = applyTheme;
addEventListener("hashchange", showPage);

applyTheme();
showPage();
keepRefreshing((error) => update(find("#outage"), error !== undefined && failure(error)));
