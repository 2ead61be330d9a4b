// By page: the scan beside its text, each pointing at the other.

import { ask, correct, element, link, mark, notify, picture, relabel, shapeOf, stateOf } from "./common.js";

const union = (boxes) => [0, 1, 2, 3].map((side) => (side < 2 ? Math.min : Math.max)(...boxes.map((box) => box[side])));
const centre = (box) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

// One even share of the box for each character, along the line.
function divided(box, chars, axis) {
  const edge = (index) => Math.round(box[axis] + ((box[axis + 2] - box[axis]) * index) / chars.length);
  return chars.map((char, index) => [char, box.with(axis, edge(index)).with(axis + 2, edge(index + 1))]);
}

export async function pageView({ page = 0, boxes = "" }, { contents, show, act }) {
  page = Number(page);
  const { glyphs, width, height, vertical, unread } = await ask("page", { page });
  const [frame, axis] = [[0, 0, width, height], vertical ? 1 : 0];
  const named = glyphs.flatMap((glyph, index) => (boxes.split(";").includes(String(glyph.box)) ? [index] : []));
  let [anchor, cursor] = [named[0] ?? 0, named.at(-1) ?? 0];
  let drawn = null; // a box to insert into

  const sides = (notes) => glyphs.filter(({ half }) => half > 0 === notes).map(({ box }) => Math.max(box[2] - box[0], box[3] - box[1]));
  const sizes = [median(sides(false)), median(sides(true))];
  const marks = glyphs.map((glyph) => mark(glyph.box, frame, stateOf(glyph)));
  const letters = glyphs.map((glyph) => {
    const [x, y] = centre(glyph.box);
    const style = { left: `${(100 * x) / width}%`, top: `${(100 * y) / height}%`, fontSize: `${(82 * sizes[Math.sign(glyph.half)]) / height}cqh` };
    return element("span", { className: glyph.region === "body" ? stateOf(glyph) : "aside", title: glyph.candidates.join(" "), style }, glyph.char);
  });
  const pending = element("div");
  const shape = { aspectRatio: width / height };
  const scan = element("div", { className: "scan", style: shape }, picture(page), ...unread.map((box) => mark(box, frame, "unread")), ...marks, pending);
  const text = element("div", { className: "scan text", style: shape }, ...letters);
  const selection = () => (drawn ? [] : glyphs.slice(Math.min(anchor, cursor), Math.max(anchor, cursor) + 1));

  function select(index, extend = false, box = null) {
    cursor = Math.max(0, Math.min(glyphs.length - 1, index));
    [anchor, drawn] = [extend ? anchor : cursor, box];
    const chosen = new Set(selection());
    glyphs.forEach((glyph, each) => [marks, letters].forEach((nodes) => nodes[each].classList.toggle("selected", chosen.has(glyph))));
    pending.replaceChildren(...(drawn ? [mark(drawn, frame, "selected")] : []));
    if (chosen.size === 1) notify(glyphs[cursor].candidates.map((char, rank) => `${rank + 1} ${char}`).join("   "));
  }

  const pointed = (event) => {
    const { left, top, width: shown } = scan.getBoundingClientRect();
    const point = [event.clientX - left, event.clientY - top];
    return point.map((pixels, side) => Math.max(0, Math.min(frame[side + 2], Math.round((pixels * width) / shown))));
  };
  scan.onpointerdown = (down) => {
    const from = pointed(down);
    if (marks.includes(down.target)) select(marks.indexOf(down.target), down.shiftKey);
    scan.onpointermove = (event) => {
      const box = union([[...from, ...from], [...pointed(event), ...pointed(event)]]);
      if (event.buttons && Math.min(box[2] - box[0], box[3] - box[1]) > width / 200) select(cursor, false, box);
    };
  };
  text.onclick = (event) => letters.includes(event.target) && select(letters.indexOf(event.target), event.shiftKey);

  // As many characters as glyphs relabel them; any other number recuts the selection, which splits or merges.
  async function enter(typed) {
    const chars = /^[⿰-⿿]/.test(typed) ? [typed] : [...typed.replace(/\s/g, "")];
    const chosen = selection();
    if (!drawn && !chosen.length) return;
    const replaces = chosen.map((glyph) => glyph.box);
    const oneForOne = chars.length === chosen.length || (!chars.length && !drawn);
    const recut = () => [{ page, replaces, glyphs: divided(drawn ?? union(replaces), chars, axis) }];
    const edits = oneForOne ? chosen.map((glyph, index) => relabel(glyph, chars[index])) : recut();
    await correct(edits);
    const stay = edits.at(-1)?.glyphs.at(-1)?.[1] ?? glyphs[Math.max(anchor, cursor) + 1]?.box;
    history.replaceState(null, "", link("page", { page, boxes: stay }));
    await show();
  }

  function insertAfter() {
    const { box } = glyphs[cursor];
    const end = Math.min(frame[axis + 2], box[axis + 2] + Math.round(sizes[Math.sign(glyphs[cursor].half)] / 2));
    select(cursor, false, box.with(axis, box[axis + 2]).with(axis + 2, end));
    notify("Type what is missing here");
  }

  function acrossLines(step) {
    const [from, away] = [centre(glyphs[cursor].box), 1 - axis];
    const cost = ({ box }) => {
      const [ahead, aside] = [(centre(box)[away] - from[away]) * step, Math.abs(centre(box)[axis] - from[axis])];
      return ahead > (box[away + 2] - box[away]) / 2 ? ahead + 3 * aside : Infinity;
    };
    return glyphs.reduce((best, glyph, index) => (cost(glyph) < cost(glyphs[best]) ? index : best), cursor);
  }

  const turn = (step) => contents.pages[page + step] && (location.hash = link("page", { page: page + step }));

  function key({ key, shiftKey }) {
    if (key.startsWith("Page")) return turn(key === "PageDown" ? 1 : -1);
    if (!glyphs.length) return;
    const [back, on, less, more] = vertical ? ["Up", "Down", "Left", "Right"] : ["Left", "Right", "Up", "Down"];
    const step = { [`Arrow${back}`]: -1, [`Arrow${on}`]: 1, Escape: 0 }[key];
    if (step !== undefined) return select(cursor + step, shiftKey);
    if (key.startsWith("Arrow")) return select(acrossLines({ [`Arrow${less}`]: -1, [`Arrow${more}`]: 1 }[key]));
    if (key === " ") return select(Math.max(cursor, glyphs.findIndex((glyph, index) => index > cursor && stateOf(glyph) === "doubtful")));
    if (key === "+") return insertAfter();
    if (drawn) return;
    if (key === "Delete") return enter("");
    if (key === "Enter") return correct(selection().map((glyph) => relabel(glyph, glyph.char))).then(show);
    if (key === "?") location.hash = shapeOf(glyphs[cursor]);
    if (glyphs[cursor].candidates[key - 1] && anchor === cursor) return enter(glyphs[cursor].candidates[key - 1]);
  }

  const options = contents.pages.map((names, index) => element("option", { selected: index === page }, names.join(" · ")));
  const chooser = element("select", { ariaLabel: "Page", onchange: () => turn(chooser.selectedIndex - page) }, ...options);
  const button = (label, action) => element("button", { onclick: () => act(action) }, label);
  const tools = element("div", { className: "tools" }, button("Previous", () => turn(-1)), chooser, button("Next", () => turn(1)));
  select(cursor, true);
  const help = "Two characters split · Shift+arrows and one merge · drag or + inserts · Delete · Space next doubt · PgUp PgDn";
  return { nodes: [element("div", { className: "leaf" }, tools, element("div", { className: "spread" }, scan, text))], help, key, enter };
}
