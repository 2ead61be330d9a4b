// The running text beside its scan, where an editor sets punctuation, paragraphs, headings and labels.

import { correct, relabelled, save } from "../actions.js";
import { box, button, choice, element, refill } from "../dom.js";
import { t, translated } from "../language.js";
import { Refusal } from "../notices.js";
import { keyOf, Selection } from "../selection.js";
import { ask, named, send } from "../server.js";
import { readings } from "../typing.js";
import { breaking, classing, isPrinted, marksOf, punctuating, setting, settling, unpunctuating } from "./decisions.js";
import { paging } from "./paging.js";
import { runningText } from "./running-text.js";
import { Scan } from "./scan.js";

/** @typedef {Letter & Named} Own */

/** @type {Record<string, string>} */
const LEVELS = { 0: "paragraph", 1: "heading 1", 2: "heading 2", 3: "heading 3", 9: "juan" };
const KINDS = ["text", "heading", "footnote", "caption", "running head", "page number", "strip", "margin"];

/** @param {Query} query @returns {Promise<View>} */
export async function editionView(query) {
  const pages = await paging("edition", query);
  /** @type {Selection<Own>} */
  const selection = new Selection();
  const scan = new Scan();
  const pane = box("running scrolls");
  const offers = box("tools");
  const label = element("input", {
    ariaLabel: t("Leaf"),
    size: 14,
    title: t("Such as 卷二 24a. Later pages count on from it. - is no label."),
  });
  /** @type {RunningText} */
  let text;
  /** @type {Page} */
  let page;

  /** @param {number} index @param {MouseEvent} event */
  const select = (index, event) => selection.select(index, event.shiftKey);

  async function refresh() {
    [text, page] = await Promise.all([ask("edition", pages.page), ask("page", { ...pages.page, glyphs: false })]);
    const { paragraphs, letters, nodes } = runningText(text, pages.page, select);
    pane.classList.toggle("vertical", page.vertical);
    refill(pane, ...paragraphs);
    /** @type {[Box, string][]} */
    const boxes = letters.map((each) => [each.box, "plain"]);
    selection.show(letters, nodes, scan.show(page, boxes));
    label.placeholder = text.label;
    label.defaultValue = text.own_label;
    offers.replaceChildren(...(text.offered.length ? [button(t("Take the e-text's marks (+)"), takeOffered)] : []));
  }

  /** The letters are those chosen now. What they have is looked up when the step's turn comes. @param {Own[]} targets @param {(letters: Own[]) => Decision[]} decisions */
  function decideOn(targets, decisions) {
    const keys = new Set(targets.map(keyOf));
    return save(async () => {
      const letters = selection.items.filter((letter) => keys.has(keyOf(letter)));
      const made = letters.length ? decisions(letters) : [];
      if (made.length) await send("edition", { ...named(page), decisions: made });
    });
  }

  /** With nothing selected, all of the running text that is in sight. */
  function stretch() {
    if (selection.chosen.length > 1) return selection.targets();
    const running = new Set(text.passages.flatMap(({ letters }) => letters));
    return selection.items.filter((letter) => running.has(letter) && selection.isInSight(letter));
  }

  const takeOffered = () => decideOn(stretch(), (letters) => settling(letters, text.offered));
  const check = () => decideOn(stretch(), (letters) => settling(letters));

  /** @param {string} typedText */
  function typed(typedText) {
    const marks = marksOf(typedText);
    if (!marks || !selection.chosen.length) return false;
    const targets = selection.targets();
    if (targets.length === 1 && isPrinted(targets[0]) && marks.length === 1) correct([relabelled(targets[0], marks)]);
    else decideOn(targets, (letters) => punctuating(letters, marks));
    return true;
  }

  /** @param {string} typedText */
  function enter(typedText) {
    const targets = selection.targets();
    if (typed(typedText)) return Promise.resolve(true);
    const chars = readings(
      typedText,
      targets.map(({ char }) => char),
    );
    if (chars.length !== targets.length) throw new Refusal(t("To split, merge or insert characters, use By page."));
    return correct(targets.map((letter, index) => relabelled(letter, chars[index])));
  }

  function erase() {
    const targets = selection.targets();
    if (targets.length === 1 && isPrinted(targets[0]))
      return selection.during(correct([relabelled(targets[0], "")]), []);
    return decideOn(targets, unpunctuating);
  }

  /** @param {KeyboardEvent} event */
  function move({ key, shiftKey }) {
    const steps = page.vertical ? ["ArrowUp", "ArrowDown", "ArrowRight"] : ["ArrowLeft", "ArrowRight", "ArrowUp"];
    const way = [steps[0], steps[2]].includes(key) ? -1 : 1;
    if (steps.slice(0, 2).includes(key) || !selection.chosen.length) return selection.step(way, shiftKey);
    // Across the lines, the keys go from mark to mark.
    const stops = selection.items.flatMap((letter, index) => (letter.mark || isPrinted(letter) ? [index] : []));
    const stop =
      way > 0 ? stops.find((index) => index > selection.cursor) : stops.findLast((index) => index < selection.cursor);
    return selection.select(stop ?? (way > 0 ? selection.items.length - 1 : 0), shiftKey);
  }

  /** @param {KeyboardEvent} event */
  function key(event) {
    if (event.key.startsWith("Page")) return pages.turn(event.key === "PageDown" ? 1 : -1);
    if (event.key.startsWith("Arrow")) return selection.items.length && move(event);
    if (LEVELS[event.key]) return setKind(LEVELS[event.key]);
    switch (event.key) {
      case "Enter":
        return decideOn(selection.targets(), ([first]) => breaking(text.passages, first));
      case "Backspace":
      case "Delete":
        return erase();
      case "Escape":
        return selection.choose([]);
      case "?":
        return typed("？");
      case "=":
        return check();
      case "+":
        return text.offered.length && takeOffered();
      case "@":
        return label.select();
    }
  }

  /** @param {string} kind */
  const setKind = (kind) => decideOn(selection.targets(), (letters) => setting(text.passages, letters, kind));

  /** @param {string} name @param {[string, string][]} options @param {(value: string) => unknown} action */
  function menu(name, options, action) {
    const node = choice(name, [["", name], ...options]);
    node.onchange = () => {
      const { value } = node;
      node.value = "";
      action(value);
    };
    return node;
  }

  const labelForm = element("form", {}, element("label", {}, t("Leaf"), " ", label));
  labelForm.onsubmit = (event) => {
    event.preventDefault();
    const { value } = label;
    label.blur();
    save(() => send("edition", { ...named(page), label: value, label_was: text.own_label }));
  };
  scan.onGlyph = select;
  await refresh();
  /** @type {[string, string][]} */
  const levels = Object.entries(LEVELS).map(([digit, kind]) => [kind, `${translated(kind)} (${digit})`]);
  const structure = menu(t("Set as…"), levels, setKind);
  const kinds = menu(
    t("Its lines are…"),
    KINDS.map((kind) => [kind, translated(kind)]),
    (kind) => decideOn(selection.targets(), (letters) => classing(letters, kind)),
  );
  const legend = box(
    "status",
    element("i", {}, t("automatic")),
    " ",
    element("i", { className: "checked" }, t("checked")),
  );
  const tools = box(
    "tools",
    ...pages.controls,
    labelForm,
    structure,
    kinds,
    button(t("Marks are right (=)"), check),
    offers,
    legend,
  );
  const node = box("stack", tools, box("spread", scan.node, pane));
  node.dataset.page = `${pages.page.book}/${pages.page.name}`;
  const help = t("Type a mark · Backspace remove · Enter break or join · 1–3 heading · 9 juan · 0 paragraph · @ leaf");
  return { node, help, refresh, key, enter, typed };
}
