// Builds elements. A string only ever becomes a text node or an attribute's value.

/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/** @param {Child} child @returns {Node[]} */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (!child) return [];
  return [typeof child === "string" ? new Text(child) : child];
}

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child} children */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodesOf(children));
  return element;
}

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {Child[]} children */
export const h = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {Element} parent @param {Child[]} children */
export const replace = (parent, ...children) => parent.replaceChildren(...nodesOf(children));

/**
 * Like `replace`, but keeps the nodes that it can, so that focus, selection and scrolling outlive a refresh.
 * Of the handlers it carries over only `onclick`.
 * @param {Element} parent @param {Child[]} children
 */
export function update(parent, ...children) {
  const wanted = nodesOf(children);
  const present = [...parent.childNodes];
  for (const [at, node] of wanted.entries()) {
    const old = present[at];
    if (!old) parent.append(node);
    else if (old.nodeName !== node.nodeName) old.replaceWith(node);
    else if (old instanceof Element) updateElement(/** @type {HTMLElement} */ (old), /** @type {HTMLElement} */ (node));
    else if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
  }
  for (const old of present.slice(wanted.length)) old.remove();
}

/** @param {HTMLElement} old @param {HTMLElement} wanted */
function updateElement(old, wanted) {
  for (const name of old.getAttributeNames()) if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  old.onclick = wanted.onclick;
  update(old, [...wanted.childNodes]);
}

/**
 * Gives `kept` the surroundings of `twin`, up to the root of the twin's tree. It never leaves the page, which would
 * cost it the focus and what is being typed.
 * @param {Element} kept @param {Element} twin
 */
export function replaceAround(kept, twin) {
  const [parent, twinParent] = [kept.parentElement, twin.parentElement];
  if (!parent || !twinParent) return;
  for (const sibling of [...parent.children]) if (sibling !== kept) sibling.remove();
  const siblings = [...twinParent.children];
  kept.before(...siblings.slice(0, siblings.indexOf(twin)));
  kept.after(...siblings.slice(siblings.indexOf(twin) + 1));
  replaceAround(parent, twinParent);
}

/**
 * For work that follows typing: it starts after a pause, and never while its last run is under way.
 * @param {() => Promise<void>} work
 */
export function afterPause(work) {
  let timer = 0;
  let lastRun = Promise.resolve();
  return () => {
    clearTimeout(timer);
    const mine = setTimeout(() => {
      lastRun = lastRun.then(() => (mine === timer ? work() : undefined));
    }, 200);
    timer = mine;
  };
}
