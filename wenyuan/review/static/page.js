// By page: selecting glyphs, and editing them and their lines.

import { ask, chosenBook, correct, element, link, notify, onPage, relabel, save, shapeQuery, stateOf, turned } from "./common.js";
import { centre, columnsPane, glyphSizes, scanPane, union } from "./panes.js";

// One even share of the box for each character, along the line.
function divided(box, chars, axis) {
  const edge = (index) => Math.floor(box[axis] + ((box[axis + 2] - box[axis]) * index) / chars.length);
  return chars.map((char, index) => [char, box.with(axis, edge(index)).with(axis + 2, Math.max(edge(index) + 1, edge(index + 1)))]);
}

function standing({ checked_by, confirmed_by, expected_accuracy, flags }) {
  if (checked_by === null) return [`${Math.round(100 * expected_accuracy)}% expected`, ...flags].join(" · ");
  return `checked${checked_by && ` by ${checked_by}`}${confirmed_by === null ? "" : `, confirmed by ${confirmed_by}`}`;
}

// `boxes` are selected, or else the glyph `at` a place. `marked` has the boxes of a match on each of its pages.
export async function pageView({ page: number, book, name, boxes, at = 0, marked }, { show, act }) {
  if (number) ({ book, name } = await ask("page", { page: number }));
  const { pages } = await ask("pages", { book: book ?? chosenBook() });
  const page = await ask("page", onPage(name ? { book, name } : pages[0]));
  const { glyphs, turns } = page;
  const scanned = [page.width, page.height];
  const size = turns % 2 ? scanned.toReversed() : scanned;
  const axis = Number(page.vertical !== Boolean(turns % 2));
  const inScan = ([char, box]) => [char, turned(box, size, 4 - turns)];
  for (const glyph of glyphs) glyph.upright = turned(glyph.box, scanned, turns);
  const wanted = (boxes ?? JSON.parse(marked ?? "{}")[page.name] ?? "").split(";");
  const named = glyphs.flatMap((glyph, index) => (wanted.includes(String(glyph.box)) ? [index] : []));
  let [anchor, cursor] = [named[0] ?? Number(at), named.at(-1) ?? Number(at)];
  let insertion = null; // { box, after, isLine }: where what is typed next goes

  const onGlyph = (index, event) => select(index, event.shiftKey);
  const onBox = (box) => select(cursor, false, { box, isLine: insertion?.isLine });
  const scan = scanPane(page, size, page.unread.map((box) => turned(box, scanned, turns)), { onGlyph, onBox });
  const columns = columnsPane(page, size, axis, onGlyph);
  const selection = () => (insertion ? [] : glyphs.slice(Math.min(anchor, cursor), Math.max(anchor, cursor) + 1));

  function select(index, extend = false, inserting = null) {
    cursor = Math.max(0, Math.min(glyphs.length - 1, index));
    [anchor, insertion] = [extend ? Math.min(anchor, glyphs.length - 1) : cursor, inserting];
    const chosen = new Set(selection());
    for (const nodes of [scan.marks, columns.letters]) {
      glyphs.forEach((glyph, each) => nodes[each].classList.toggle("selected", chosen.has(glyph)));
      if (!insertion) nodes[cursor]?.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
    scan.showBox(insertion?.box);
    if (chosen.size === 1) hint.textContent = glyphs[cursor].candidates.map((char, rank) => `${rank + 1} ${char}`).join("   ");
  }

  function reopen(place) {
    history.replaceState(null, "", link("page", { ...onPage(page), at: Math.max(0, place) }));
    return show();
  }

  async function change(action, more = {}, place = cursor) {
    await save("page", { ...onPage(page), state: page.state, action, boxes: selection().map(({ box }) => box), ...more });
    await reopen(place);
  }

  async function insert(chars) {
    if (!insertion.box) throw new Error("Drag a box over the column first");
    const added = divided(insertion.box, chars, axis).map(inScan);
    if (insertion.isLine) return change("add", { glyphs: added });
    await correct([{ ...onPage(page), state: page.state, replaces: [], glyphs: added, after: insertion.after }]);
    history.replaceState(null, "", link("page", { ...onPage(page), at: cursor + chars.length, boxes: insertion.after ? null : added.at(-1)[1] }));
    await show();
  }

  // As many characters as glyphs relabel them; any other number recuts the selection, which splits or merges.
  async function enter(chars, step = 0) {
    if (insertion) return insert(chars);
    const chosen = selection();
    if (!chosen.length) return;
    const cut = divided(union(chosen.map(({ upright }) => upright)), chars, axis).map(inScan);
    const recut = { ...onPage(page), replaces: chosen.map(({ box }) => box), seen: chosen.map(({ seen }) => seen), glyphs: cut };
    await correct(chars.length && chars.length !== chosen.length ? [recut] : chosen.map((glyph, index) => relabel(glyph, chars[index])));
    await reopen(Math.min(anchor, cursor) + Math.max(0, chars.length - 1) + step);
  }

  function insertAfter() {
    const { upright, box, half } = glyphs[cursor];
    const reach = Math.ceil(glyphSizes(glyphs)[Math.sign(half)] / 4);
    const between = upright.with(axis, Math.max(0, upright[axis + 2] - reach)).with(axis + 2, Math.min(size[axis], upright[axis + 2] + reach));
    select(cursor, false, { box: between, after: box });
    notify("Type what is missing here");
  }

  function acrossLines(step) {
    const [from, away] = [centre(glyphs[cursor].upright), 1 - axis];
    const cost = ({ upright: box }) => {
      const [ahead, aside] = [(centre(box)[away] - from[away]) * step, Math.abs(centre(box)[axis] - from[axis])];
      return ahead > (box[away + 2] - box[away]) / 2 ? ahead + 3 * aside : Infinity;
    };
    return glyphs.reduce((best, glyph, index) => (cost(glyph) < cost(glyphs[best]) ? index : best), cursor);
  }

  const own = pages.findIndex((each) => each.name === page.name);
  const goTo = (other) => other && (location.hash = link("page", { ...onPage(other), marked }));

  function key({ key, shiftKey }) {
    if (key.startsWith("Page")) return goTo(pages[own + (key === "PageDown" ? 1 : -1)]);
    if (!glyphs.length) return;
    const [back, on, less] = axis ? ["Up", "Down", "Left"] : ["Left", "Right", "Up"];
    const step = { [`Arrow${back}`]: -1, [`Arrow${on}`]: 1, Escape: 0 }[key];
    if (step !== undefined) return select(cursor + step, shiftKey);
    if (key.startsWith("Arrow")) return select(acrossLines(key === `Arrow${less}` ? -1 : 1));
    if (key === " ") return select(Math.max(cursor, glyphs.findIndex((glyph, index) => index > cursor && stateOf(glyph) === "doubtful")));
    if (key === "+") return insertAfter();
    if (insertion) return;
    if (key === "Delete") return enter([]);
    if (key === "Enter") return enter(selection().map(({ char }) => char), 1);
    if (key === "?") location.hash = link("shape", shapeQuery(selection()));
    if (glyphs[cursor].candidates[key - 1] && anchor === cursor) return enter([glyphs[cursor].candidates[key - 1]]);
  }

  function addColumn() {
    select(cursor, false, { isLine: true });
    notify("Drag a box over the missed column, and type its text");
  }

  function turn(step) {
    notify("Reading the page again…");
    return change("turn", { step }, 0);
  }

  const button = (label, action, title = "") => element("button", { title, onclick: () => act(action) }, label);
  const labels = element("datalist", { id: "labels" }, ...pages.map((each) => element("option", { value: each.label || each.name })));
  const chooser = element("input", { ariaLabel: "Page", size: 14, placeholder: page.label || page.name, title: page.where });
  chooser.setAttribute("list", "labels");
  chooser.onchange = () => {
    const plain = (label) => (label ?? "").replace(/[\s[\]]/g, "");
    const typed = plain(chooser.value);
    const exact = pages.find((each) => [each.name, each.label].map(plain).includes(typed));
    if (!goTo(exact ?? pages.find((each) => plain(each.label).includes(typed)))) notify(`No page is labelled ${chooser.value}`, true);
  };
  const hint = element("span", { className: "hint" });
  const tools = element(
    "div",
    { className: "tools" },
    ...[button("Previous", () => goTo(pages[own - 1])), chooser, labels, button("Next", () => goTo(pages[own + 1]))],
    ...[button("−", () => scan.magnify(1 / 1.4), "Zoom out"), button("+", () => scan.magnify(1.4), "Zoom in")],
    ...["Body", "Note", "Margin"].map((role) => button(role, () => change("role", { role: role.toLowerCase() }), `Mark the selection as ${role.toLowerCase()}`)),
    ...[button("Not text", () => enter([])), button("Add column", addColumn)],
    ...[button("Column earlier", () => change("move", { step: -1 })), button("Column later", () => change("move", { step: 1 }))],
    ...[button("↺", () => turn(1), "Turn left and read again"), button("↻", () => turn(-1), "Turn right and read again")],
    page.checked_by === null ? button("Mark as checked", () => change("check")) : button("Confirm", () => change("confirm")),
  );
  const status = element("div", { className: "tools status" }, element("b", {}, page.where), element("span", {}, standing(page)), hint);
  const help = "Two characters split · Shift+arrows and one merge · drag or + inserts · Enter confirm · Space next doubt · Ctrl+wheel zoom · right drag pan";
  const spread = element("div", { className: "spread" }, scan.node, columns.node);
  return { nodes: [element("div", { className: "leaf" }, tools, status, spread)], help, key, enter, shown: () => select(cursor, true) };
}
