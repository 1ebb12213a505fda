// Calls to the worker. The browser adds the credentials that it asked for, so the console never sees them.

// By way of the origin, because fetch refuses an address that holds a user and password.
const root = new URL("..", location.origin + new URL(import.meta.url).pathname);
const patienceMs = 30_000;

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} method @param {string} path @param {unknown} [body] */
export async function callForText(method, path, body) {
  const reply = await fetch(new URL(path, root), {
    method,
    headers: body === undefined ? {} : { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(patienceMs),
  }).catch(() => {
    throw new Error("The worker does not answer.");
  });
  if (reply.ok) return reply.text();
  // A proxy's refusal may be a page.
  const refusal = await reply.json().catch(() => ({}));
  throw new Refusal(reply.status, refusal.message ?? `HTTP ${reply.status} ${reply.statusText}`);
}

/** @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<any>} */
export async function call(method, path, body) {
  return JSON.parse((await callForText(method, path, body)) || "null");
}

/** @param {string} name */
export const connectorPath = (name) => `connectors/${encodeURIComponent(name)}`;

/** For `catch`, where one status only means that there is nothing. @param {number} status */
export const nothingOn = (status) => (/** @type {unknown} */ error) => {
  if (!(error instanceof Refusal && error.status === status)) throw error;
};
