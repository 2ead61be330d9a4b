// Many glyphs at once: by character and by shape.

import { around, ask, byId, chosenBook, correct, element, link, notify, picture, placeOf, relabel, send, shapeQuery, stateOf } from "./common.js";

const BATCH = 120;
// For each book, the characters in the order in which they were first listed, which corrections do not disturb.
const orders = new Map();

export function moved(cursor, nodes, key) {
  const across = nodes.filter((node) => node.offsetTop === nodes[0].offsetTop).length;
  const step = { ArrowRight: 1, ArrowLeft: -1, ArrowDown: across, ArrowUp: -across }[key] ?? 0;
  const next = Math.max(0, Math.min(nodes.length - 1, cursor + step));
  nodes.forEach((node, index) => node.classList.toggle("cursor", index === next));
  if (step) nodes[next]?.scrollIntoView({ block: "nearest" });
  return next;
}

// `proposed` is the reading that Enter gives to the selection; without one, Enter confirms what was read.
function grid(title, glyphs, { show }, proposed) {
  let cursor = 0;
  const tiles = glyphs.map((glyph, index) => {
    const caption = [[...glyph.before].at(-1) ?? "", element("b", {}, glyph.char), [...glyph.after][0] ?? ""];
    const tile = element("div", { className: `tile ${stateOf(glyph)}`, title: glyph.where }, picture(glyph, around(glyph.box, 0.08)), ...caption);
    tile.ondblclick = () => (location.hash = placeOf(glyph));
    tile.onclick = (event) => {
      const from = event.shiftKey ? cursor : index;
      for (const each of tiles.slice(Math.min(from, index), Math.max(from, index) + 1)) each.classList.toggle("selected", event.shiftKey || undefined);
      cursor = moved(index, tiles);
    };
    return tile;
  });
  moved(0, tiles);

  function chosen() {
    const selected = glyphs.filter((_, index) => tiles[index].classList.contains("selected"));
    return selected.length ? selected : glyphs.slice(cursor, cursor + 1);
  }

  // One reading goes to every chosen glyph, and several go to one each.
  async function enter(chars) {
    const own = chosen();
    if (!own.length) return;
    if (chars.length > 1 && chars.length !== own.length) throw new Error(`Type one character, or one for each of the ${own.length} selected`);
    await correct(own.map((glyph, index) => relabel(glyph, chars[index] ?? chars[0] ?? glyph.char)));
    const query = { ...shapeQuery(own), other_than: chars[0], within: chosenBook() };
    const isNew = chars[0] && new Set(chars).size === 1 && !proposed && chars[0] !== own[0].char;
    if (isNew && (await ask("similar", query)).total) location.hash = link("shape", query);
    else await show();
  }

  function key({ key, shiftKey, repeat }) {
    if (key === "Enter") return repeat || enter(proposed ? [proposed] : []);
    if (key === "Delete") return repeat || enter([""]);
    if (key === "Escape") return history.back();
    if (!glyphs.length) return;
    if (key === " ") tiles[cursor].classList.toggle("selected");
    if (key === "*") {
      const all = tiles.every((tile) => tile.classList.contains("selected"));
      for (const tile of tiles) tile.classList.toggle("selected", !all);
    }
    if (key === "@") location.hash = placeOf(glyphs[cursor]);
    if (key === "?") location.hash = link("shape", { ...shapeQuery(chosen()), within: chosenBook() });
    const from = cursor;
    cursor = moved(cursor, tiles, key);
    if (shiftKey && from !== cursor) for (const index of [from, cursor]) tiles[index].classList.add("selected");
  }

  const help = `Space select · * all · Enter ${proposed ? `read as ${proposed}` : "confirm"} · Delete · @ its page · ? same shape`;
  return { nodes: [element("div", { className: "grid" }, element("h2", {}, title), ...tiles)], help, key, enter };
}

async function listedCharacters(book) {
  const { characters } = await ask("characters", { book });
  const order = orders.get(book) ?? new Map();
  orders.set(book, order);
  for (const [name] of characters) if (!order.has(name)) order.set(name, order.size);
  return characters.sort(([first], [second]) => order.get(first) - order.get(second));
}

export async function characterView({ char, offset = 0 }, app) {
  const [book, first] = [chosenBook(), Number(offset)];
  const characters = await listedCharacters(book);
  char ??= characters[0]?.[0] ?? "〓";
  history.replaceState(null, "", link("character", { char, offset }));
  const { glyphs, total } = await ask("character", { char, offset, book });
  const view = grid(`${char}: ${total.toLocaleString()} glyphs, odd ones first`, glyphs, app);
  // Glyphs that are checked go to the end and others move up, so the next batch begins after those that are shown now.
  const more = first + BATCH < total && element("a", { href: link("character", { char, offset: first + BATCH }) }, "More…");
  if (more) view.nodes[0].append(more);
  const names = characters.map(([name, count, doubts]) =>
    element("a", { href: link("character", { char: name }), className: name === char ? "current" : "" }, element("b", {}, name), count, element("i", { title: "doubtful" }, doubts || "")),
  );
  const goTo = element("input", { placeholder: "Go to a character", ariaLabel: "Go to a character" });
  goTo.onchange = () => goTo.value.trim() && (location.hash = link("character", { char: [...goTo.value.trim()][0] }));

  function key(event) {
    const step = { PageDown: 1, PageUp: -1 }[event.key];
    if (!step) return view.key(event);
    if (step > 0 && more && !glyphs.at(-1).checked) return more.click();
    if (step < 0 && first) return (location.hash = link("character", { char, offset: Math.max(0, first - BATCH) }));
    names[characters.findIndex(([name]) => name === char) + step]?.click();
  }

  const list = element("div", { className: "list" }, goTo, ...names);
  const shown = () => list.querySelector(".current")?.scrollIntoView({ block: "nearest" });
  return { ...view, nodes: [list, ...view.nodes], help: `${view.help} · PgDn more, or the next character`, key, shown };
}

export async function shapeView(query, app) {
  const title = query.other_than ? `These look like the ${query.other_than} just corrected. Select those that are; Esc goes back.` : "The same shape, most alike first";
  return grid(title, (await ask("similar", query)).glyphs, app, query.other_than);
}

export async function imageView(_, app) {
  const [file] = byId("image").files;
  if (!file) notify("Choose an image of one character", true);
  return grid("Shapes like the image, most alike first", file ? (await send("image", file, { book: chosenBook() })).glyphs : [], app);
}
