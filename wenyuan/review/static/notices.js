// The line at the foot that says what has happened.

import { element } from "./dom.js";

// An error stays for at least so many milliseconds, however fast the user types on.
const READING_TIME = 2500;
export const notice = element("output", { id: "notice", ariaLive: "polite" });
let failedAt = Number.NEGATIVE_INFINITY;

/** An error stays if it came after the step that is told of began. @param {string} text */
export function tell(text, begunAt = performance.now()) {
  if (begunAt < failedAt) return;
  notice.textContent = text;
  notice.className = "";
}

/** @param {unknown} error */
export function tellError(error) {
  failedAt = performance.now();
  notice.textContent = error instanceof Error ? error.message : String(error);
  notice.className = "error";
}

/** Called when the user goes on to something else. */
export function clearOldNotice() {
  tell("", performance.now() - READING_TIME);
}

/** What the user asked for cannot be done. It is told, and is no fault of the app. */
export class Refusal extends Error {}
