// The matches of a phrase. Opening one shows it on its page, and selects nothing.

import { box, element } from "../dom.js";
import { around } from "../geometry.js";
import { t } from "../language.js";
import { picture, written, writtenContext } from "../pictures.js";
import { ask, link, named } from "../server.js";
import { chosenBook } from "../session.js";

const BATCH = 120;

/** @param {Hit} hit */
function hitNode(hit) {
  const { parts } = hit;
  if (!parts) {
    return box(
      "hit",
      element("span", {}, hit.before, element("b", {}, hit.match), hit.after),
      element("small", {}, hit.where),
    );
  }
  const pictured = new Map(
    parts.flatMap((part) => part.chars.map((char, index) => [char, written(char, part, part.boxes[index])])),
  );
  const match = [...hit.match].map((char) => {
    const own = pictured.get(char) ?? char;
    return typeof own === "string" ? own : own.cloneNode();
  });
  const text = element(
    "span",
    {},
    ...writtenContext(hit.before, hit),
    element("b", {}, ...match),
    ...writtenContext(hit.after, hit),
  );
  const found = JSON.stringify(Object.fromEntries(parts.map(({ name, boxes }) => [name, boxes.map(String)])));
  const where = parts.map((part) => part.where).join(" – ") + (hit.punctuation ? ` · ${t("punctuation checked")}` : "");
  const properties = { className: "hit", href: link("page", { ...named(hit), found }) };
  return element("a", properties, picture(hit, around(hit.box, 0.1)), text, element("small", {}, where));
}

/** @param {Query} query @returns {Promise<View>} */
export async function searchView({ query = "", layer = "all", offset = "0" }) {
  const refresh = async () => {};
  if (!query.trim()) {
    return {
      node: box("document", t("Type a phrase. ? is any character, | divides alternatives, and a space terms.")),
      refresh,
    };
  }
  const first = Number(offset);
  /** @type {{ glyphs: Hit[], total: number }} */
  const { glyphs, total } = await ask("search", { query, layer, offset, book: chosenBook(), documents: true });
  const hits = glyphs.map(hitNode);
  const layers = Object.entries({ all: t("Everywhere"), main: t("Main text"), notes: t("Notes") }).map(
    ([name, label]) =>
      name === layer ? element("b", {}, label) : element("a", { href: link("search", { query, layer: name }) }, label),
  );
  const [previous, next] = /** @type {[string, number][]} */ ([
    [t("Previous"), first - BATCH],
    [t("Next"), first + BATCH],
  ]).map(([label, start]) =>
    element("a", { href: link("search", { query, layer, offset: start }), hidden: start < 0 || start >= total }, label),
  );
  const count =
    total > hits.length ? t("{0} found; {1} to {2}", total, first + 1, first + hits.length) : t("{0} found", total);
  let cursor = -1;

  /** @param {KeyboardEvent} event */
  function key({ key }) {
    const turn = { PageUp: previous, PageDown: next }[key];
    if (turn && !turn.hidden) turn.click();
    if (key === "Enter") hits[Math.max(0, cursor)]?.click();
    if (key !== "ArrowUp" && key !== "ArrowDown") return;
    hits[cursor]?.classList.remove("cursor");
    cursor = Math.max(0, Math.min(hits.length - 1, cursor + (key === "ArrowDown" ? 1 : -1)));
    hits[cursor]?.classList.add("cursor");
    hits[cursor]?.scrollIntoView({ block: "nearest" });
  }

  const title = element("h2", { className: "tools" }, element("span", {}, count), ...layers, previous, next);
  return {
    node: box("hits scrolls", title, ...hits),
    help: t("↑ ↓ move · Enter show on the scan · PgUp PgDn"),
    refresh,
    key,
  };
}
