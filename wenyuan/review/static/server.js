// Talking to the server. Addresses are relative, so that the app works under any path.

import { t, translated } from "./language.js";

// Undo belongs to a tab, and outlasts a reload. A copy of a tab inherits its storage, and so takes a new name.
const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
if (navigation?.type !== "reload" || !sessionStorage.getItem("tab")) {
  sessionStorage.setItem("tab", crypto.getRandomValues(new Uint32Array(2)).join(""));
}
export const HEADERS = { "X-Tab": sessionStorage.getItem("tab") ?? "", "X-Requested-With": "wenyuan" };

export class ServerError extends Error {
  /** @param {number} status 0 if it did not answer @param {string} body */
  constructor(status, body) {
    super(status ? explained(status, body) : t("The server does not answer. Check your last step when it is back."));
    this.status = status;
  }
}

/** A proxy answers with a page of its own. @param {number} status @param {string} body */
function explained(status, body) {
  try {
    return translated(JSON.parse(body).error);
  } catch {
    return status === 413 ? t("A proxy refused the file for its size.") : t("The server failed ({0}).", status);
  }
}

/** @typedef {Record<string, unknown>} Parameters Those without a value are left out. */

/** @param {Parameters} query */
export function parameters(query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null && value !== "");
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
}

/** @param {string} address @param {RequestInit} options @returns {Promise<any>} */
export async function answer(address, options = {}) {
  const response = await fetch(address, { ...options, headers: HEADERS }).catch(() => {
    throw new ServerError(0, "");
  });
  if (!response.ok) throw new ServerError(response.status, await response.text());
  return response.json();
}

/** @param {string} route @param {Parameters} query */
export const ask = (route, query = {}) => answer(`api/${route}?${parameters(query)}`);

/** @param {string} route @param {unknown} body @param {Parameters} query */
export function send(route, body = null, query = {}) {
  const content = body instanceof Blob ? body : JSON.stringify(body);
  return answer(`api/${route}?${parameters(query)}`, { method: "POST", body: content });
}

/** @param {string} view @param {Parameters} query */
export const link = (view, query = {}) => `#${view}?${parameters(query)}`;

/** @param {Named} page */
export const named = ({ book, name }) => ({ book, name });
