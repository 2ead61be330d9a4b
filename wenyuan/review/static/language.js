// The app's language: the user's choice, or else the browser's.

import { MESSAGES } from "./messages.js";

/** @type {[string, string][]} */
export const LANGUAGES = [
  ["zh-Hans", "简体"],
  ["zh-Hant", "繁體"],
  ["en", "English"],
];

function preferred() {
  const first = navigator.languages.find((tag) => /^(zh|en)\b/i.test(tag)) ?? "en";
  if (first.startsWith("en")) return "en";
  return /Hant|TW|HK|MO/i.test(first) && !/Hans/i.test(first) ? "zh-Hant" : "zh-Hans";
}

export const language = () => localStorage.getItem("language") ?? preferred();

/** A message, with its {0}, {1}… filled in. @param {string} english @param {(string | number)[]} values */
export function t(english, ...values) {
  const column = ["zh-Hans", "zh-Hant"].indexOf(language());
  const template = MESSAGES[english]?.[column] ?? english;
  return template.replace(/\{(\d)\}/g, (_, number) => values[number].toLocaleString());
}

const PATTERNS = Object.keys(MESSAGES).map((english) => {
  const literal = english.replace(/[.*+?^$()|[\]\\]/g, "\\$&");
  return { english, pattern: new RegExp(`^${literal.replace(/\{\d\}/g, "(.*?)")}$`) };
});
// A message with fewer letters than this would be found in too many others.
const SHORTEST_PATTERN = 16;

/**
 * What the server said, in the app's language as far as it is known. A file's name may stand before a colon.
 * @param {string} said @returns {string}
 */
export function translated(said) {
  if (Object.hasOwn(MESSAGES, said)) return t(said);
  for (const { english, pattern } of PATTERNS) {
    const found = english.length >= SHORTEST_PATTERN && said.match(pattern);
    if (found) return t(english, ...found.slice(1).map(translated));
  }
  const [name, ...cause] = said.split(": ");
  return cause.length ? `${name}: ${translated(cause.join(": "))}` : said;
}
