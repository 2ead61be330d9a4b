// All the glyphs that were read as one character.

import { box, element } from "../dom.js";
import { t } from "../language.js";
import { written } from "../pictures.js";
import { ask, link } from "../server.js";
import { chosenBook } from "../session.js";
import { grid } from "./grid.js";

/** @type {Map<string, Map<string, number>>} For each book, the order in which its characters were first listed. */
const orders = new Map();

/** Corrections do not disturb their order. @param {string} book */
async function listedCharacters(book) {
  /** @type {{ characters: [string, number, number][] }} */
  const { characters } = await ask("characters", { book });
  const order = orders.get(book) ?? new Map();
  orders.set(book, order);
  for (const [char] of characters) order.set(char, order.get(char) ?? order.size);
  return characters.sort(([first], [second]) => order.get(first) - order.get(second));
}

/** @param {Query} query @returns {Promise<View>} */
export async function characterView({ char: asked, offset = "0" }) {
  const book = chosenBook();
  const first = Number(offset);
  const characters = await listedCharacters(book);
  const char = asked ?? characters[0]?.[0] ?? "〓";
  /** @type {Glyphs} */
  const { glyphs, total } = await ask("character", { char, offset, book });
  const view = grid(t("{0}: {1} glyphs, odd ones first", char, total), glyphs);
  const pictured = glyphs.length ? written(char, glyphs[0], glyphs[0].box) : char;
  if (pictured !== char) view.node.querySelector("h2")?.prepend(pictured);

  // Glyphs that were checked or relabelled have left their places, so the next batch begins that much sooner.
  function showMore() {
    const left = view.selection.items.filter((glyph, index) => glyph.seen === glyphs[index].seen && !glyph.isDeleted);
    location.assign(link("character", { char, offset: first + left.length, after: Date.now() }));
  }
  const hasMore = first + glyphs.length < total;
  if (hasMore) view.node.append(element("button", { onclick: showMore }, t("More…")));

  const names = characters.map(([name, count, doubts]) => {
    const properties = { href: link("character", { char: name }), className: name === char ? "current" : "" };
    const doubtful = element("i", { title: t("doubtful") }, doubts ? String(doubts) : "");
    return element("a", properties, element("b", {}, name), String(count), doubtful);
  });
  const goTo = element("input", { placeholder: t("Go to a character"), ariaLabel: t("Go to a character") });
  goTo.onchange = () => goTo.value.trim() && location.assign(link("character", { char: [...goTo.value.trim()][0] }));
  const list = box("list", goTo, ...names);

  /** @param {KeyboardEvent} event */
  function key(event) {
    const step = { PageDown: 1, PageUp: -1 }[event.key];
    if (!step) return view.key?.(event);
    if (step > 0 && hasMore && !glyphs[glyphs.length - 1].checked) return showMore();
    if (step < 0 && first)
      return location.assign(link("character", { char, offset: Math.max(0, first - glyphs.length) }));
    return names[characters.findIndex(([name]) => name === char) + step]?.click();
  }

  const shown = () => list.querySelector(".current")?.scrollIntoView({ block: "nearest" });
  return { ...view, node: box("beside", list, view.node), help: `${view.help} · ${t("PgDn next")}`, key, shown };
}
