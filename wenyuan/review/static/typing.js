// From what was typed to readings, one for each glyph.

import { t } from "./language.js";
import { Refusal } from "./notices.js";

const LETTERS = /[\p{Script=Latin}\p{Script=Bopomofo}\p{Nd}']/u;
const PUNCTUATION = /^[\p{P}\p{Sm}\p{Sk}\p{Sc}]$/u;
// A description in brackets, or a character with its variation selector.
const PART = /\[[^\]]+\]|.[\ufe00-\ufe0f\u{e0100}-\u{e01ef}]*/gu;

/** How many parts follow a sign of a description. @param {string} sign */
function partsOf(sign) {
  if (/^[⿲⿳]/.test(sign)) return 3;
  return /^[⿰-⿻]/.test(sign) ? 2 : 0;
}

/**
 * An input method leaves letters, digits and marks by mistake. They count only in place of their like, or after a \.
 * @param {string} typed @param {string[]} replaced
 */
export function readings(typed, replaced = []) {
  const text = typed.replace(/\s/g, "");
  const isLiteral = text.startsWith("\\");
  /** @type {string[]} */
  const found = [];
  let awaited = 0;
  for (const part of text.slice(isLiteral ? 1 : 0).match(PART) ?? []) {
    found.push(awaited ? found.pop() + part : part);
    awaited = Math.max(0, awaited - 1) + partsOf(part);
  }
  if (awaited) throw new Refusal(t("Nothing was saved: {0} lacks a part.", found[found.length - 1]));
  if (!found.length) throw new Refusal(t("Nothing was typed. Delete removes a character."));
  for (const kind of isLiteral ? [] : [LETTERS, PUNCTUATION]) {
    if (found.some((char) => kind.test(char)) && !replaced.some((char) => kind.test(char))) {
      throw new Refusal(
        t("Nothing was saved: “{0}” has letters, digits or marks. If the page has them, begin with \\", text),
      );
    }
  }
  return found;
}
