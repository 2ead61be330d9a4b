// Many glyphs at once: by character, by shape, and the matches of a phrase.

import { around, ask, byId, correct, element, link, notify, picture, placeOf, relabel, send, shapeOf, stateOf } from "./common.js";

const BATCH = 120;

function moved(cursor, nodes, key) {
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
    const caption = [glyph.before.at(-1) ? [...glyph.before].at(-1) : "", element("b", {}, glyph.char), [...glyph.after][0] ?? ""];
    const tile = element("div", { className: `tile ${stateOf(glyph)}`, title: glyph.where }, picture(glyph.page, around(glyph.box, 0.08)), ...caption);
    tile.ondblclick = () => (location.hash = placeOf(glyph));
    tile.onclick = (event) => {
      const from = event.shiftKey ? cursor : index;
      for (const each of tiles.slice(Math.min(from, index), Math.max(from, index) + 1)) each.classList.toggle("selected", event.shiftKey || undefined);
      cursor = moved(index, tiles);
    };
    return tile;
  });
  moved(0, tiles);

  async function save(reading) {
    const selected = glyphs.filter((_, index) => tiles[index].classList.contains("selected"));
    const chosen = selected.length ? selected : glyphs.slice(cursor, cursor + 1);
    if (!chosen.length) return;
    await correct(chosen.map((glyph) => relabel(glyph, reading ?? glyph.char)));
    const query = { page: chosen[0].page, box: chosen[0].box, other_than: reading };
    if (reading && !proposed && reading !== chosen[0].char && (await ask("similar", query)).total) {
      location.hash = link("shape", query);
    } else await show();
  }

  function key({ key, shiftKey }) {
    if (key === "Enter") return save(proposed);
    if (key === "Delete") return save("");
    if (key === "Escape") return history.back();
    if (!glyphs.length) return;
    if (key === " ") tiles[cursor].classList.toggle("selected");
    if (key === "*") {
      const all = tiles.every((tile) => tile.classList.contains("selected"));
      for (const tile of tiles) tile.classList.toggle("selected", !all);
    }
    if (key === "@") location.hash = placeOf(glyphs[cursor]);
    if (key === "?") location.hash = shapeOf(glyphs[cursor]);
    const from = cursor;
    cursor = moved(cursor, tiles, key);
    if (shiftKey && from !== cursor) for (const index of [from, cursor]) tiles[index].classList.add("selected");
  }

  const help = `Space select · * all · Enter ${proposed ? `read as ${proposed}` : "confirm"} · Delete · @ its page · ? same shape`;
  return { nodes: [element("div", { className: "grid" }, element("h2", {}, title), ...tiles)], help, key, enter: save };
}

export async function characterView({ char, offset = 0 }, app) {
  const { characters } = await ask("characters");
  char ??= characters[0]?.[0] ?? "";
  history.replaceState(null, "", link("character", { char, offset }));
  const { glyphs, total } = await ask("character", { char: char || " ", offset });
  const view = grid(`${char}: ${total.toLocaleString()} glyphs, odd ones first`, glyphs, app);
  const next = Number(offset) + BATCH;
  if (next < total) view.nodes[0].append(element("a", { href: link("character", { char, offset: next }) }, "More…"));
  const names = characters.map(([name, count, doubts]) =>
    element("a", { href: link("character", { char: name }), className: name === char ? "current" : "" }, element("b", {}, name), count, element("i", { title: "doubtful" }, doubts || "")),
  );
  function key(event) {
    const step = { PageDown: 1, PageUp: -1 }[event.key];
    if (!step) return view.key(event);
    names[characters.findIndex(([name]) => name === char) + step]?.click();
  }
  const list = element("div", { className: "list" }, ...names);
  return { ...view, nodes: [list, ...view.nodes], help: `${view.help} · PgUp PgDn character`, key };
}

export async function shapeView(query, app) {
  const title = query.other_than ? `These look like the ${query.other_than} just corrected. Select those that are; Esc goes back.` : "The same shape, most alike first";
  return grid(title, (await ask("similar", query)).glyphs, app, query.other_than);
}

export async function imageView(_, app) {
  const [file] = byId("image").files;
  if (!file) notify("Choose an image of one character", true);
  return grid("Shapes like the image, most alike first", file ? (await send("image", file)).glyphs : [], app);
}

export async function searchView({ query }) {
  const { glyphs, total } = await ask("search", { query });
  const hits = glyphs.map((glyph) => {
    const text = element("span", {}, glyph.before, element("b", {}, glyph.match), glyph.after);
    return element("a", { className: "hit", href: placeOf(glyph) }, picture(glyph.page, around(glyph.box, 0.1)), text, element("small", {}, glyph.where));
  });
  let cursor = moved(0, hits);
  const title = element("h2", {}, `${total.toLocaleString()} found${total > hits.length ? `; the first ${hits.length}` : ""}`);
  const key = ({ key }) => (key === "Enter" ? hits[cursor]?.click() : (cursor = moved(cursor, hits, key)));
  return { nodes: [element("div", { className: "hits" }, title, ...hits)], help: "↑ ↓ move · Enter show on the scan", key };
}
