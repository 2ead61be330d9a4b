// Drawing a page's running text, with the marks that were added and those that an e-text offers.

import { element } from "../dom.js";
import { t, translated } from "../language.js";
import { standingOf, written } from "../pictures.js";

/** @typedef {Letter & Named} Own */

/** @param {Own} letter @param {string[] | undefined} offered the e-text's marks for it, if that has any for the page */
function letterNode(letter, offered) {
  /** @param {"opening" | "mark"} field */
  const added = (field) => element("i", { className: letter.editing[field] === null ? "" : "checked" }, letter[field]);
  const glyph = element(
    "span",
    { className: `letter ${standingOf(letter)}` },
    written(letter.char, letter, letter.box),
  );
  const differs = offered && letter.editing.mark === null && offered.join("") !== letter.opening + letter.mark;
  const offer = differs
    ? [element("ins", { title: t("The e-text has: {0}", offered.join("") || t("nothing")) }, offered.join("") || "∅")]
    : [];
  const whole = element(
    "span",
    { className: letter.is_note ? "note" : "" },
    letter.space,
    added("opening"),
    glyph,
    added("mark"),
    ...offer,
  );
  return { glyph, whole };
}

/** @param {Passage} passage */
function nameOf({ kind, level, goes_on }) {
  if (goes_on) return "…";
  return kind === "heading" ? t("heading {0}", level) : kind === "paragraph" ? "¶" : translated(kind);
}

/**
 * Gives the paragraphs, and the letters in their order, each with its node.
 * @param {RunningText} text @param {Named} page @param {(index: number, event: MouseEvent) => void} onLetter
 */
export function runningText(text, page, onLetter) {
  const offered = new Map(text.offered.map(([box, ...marks]) => [String(box), marks]));
  /** @type {Own[]} */
  const letters = [];
  /** @type {HTMLElement[]} */
  const nodes = [];

  /** @param {Letter[]} own @param {string} className @param {string} name */
  function paragraph(own, className, name) {
    const isOffered = offered.size > 0 && className !== "aside";
    const wholes = own.map((each) => {
      const letter = Object.assign(each, page);
      const { glyph, whole } = letterNode(letter, isOffered ? (offered.get(String(each.box)) ?? []) : undefined);
      const index = letters.length;
      letters.push(letter);
      nodes.push(glyph);
      whole.onclick = (event) => onLetter(index, event);
      return whole;
    });
    return element("p", { className }, element("small", {}, name), ...wholes);
  }

  const passages = text.passages.map((each) => paragraph(each.letters, each.kind, nameOf(each)));
  const asides = text.asides.map((own) => paragraph(own, "aside", translated(own[0].kind)));
  return { paragraphs: [...passages, ...asides], letters, nodes };
}
