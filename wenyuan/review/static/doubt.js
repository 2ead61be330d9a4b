// By doubt: the glyph likeliest to be wrong, in its context.

import { around, ask, correct, element, mark, notify, picture, placeOf, relabel, shapeOf } from "./common.js";

export async function doubtView(_, { act }) {
  const node = element("div", { className: "doubt" });
  let glyphs = [];
  let place = 0;
  let lookAlikes = null;

  async function draw() {
    if (place >= glyphs.length) [glyphs, place] = [(await ask("doubts")).glyphs, 0];
    const glyph = glyphs[place];
    if (!glyph) return node.replaceChildren("Every glyph has been checked.");
    const image = picture(glyph.page, around(glyph.box, 2, 3.5));
    const scan = element("div", { className: "scan" }, image);
    const { width, height, unread } = await ask("page", { page: glyph.page });
    const frame = around(glyph.box, 2, 3.5).map((side, index) => Math.min(side, index % 2 ? height : width));
    scan.style.aspectRatio = (frame[2] - frame[0]) / (frame[3] - frame[1]);
    scan.append(...unread.map((box) => mark(box, frame, "unread")), mark(glyph.box, frame, "selected"));
    const choices = glyph.candidates.map((char, index) =>
      element("button", { onclick: () => act(() => choose(char)) }, element("kbd", {}, index + 1), char),
    );
    const caption = element("a", { href: placeOf(glyph) }, `${glyph.where} · ${Math.round(100 * glyph.confidence)}%`);
    node.replaceChildren(
      scan,
      element("div", { className: "context" }, glyph.before, element("b", {}, glyph.char), glyph.after),
      element("div", { className: "choices" }, caption, ...choices),
    );
  }

  async function choose(char) {
    const glyph = glyphs[place];
    if (!glyph) return;
    await correct([relabel(glyph, char)]);
    if (char && char !== glyph.char) {
      const { total } = await ask("similar", { page: glyph.page, box: glyph.box, other_than: char });
      lookAlikes = total ? shapeOf(glyph, { other_than: char }) : null;
      if (total) notify(`Saved. ${total} look-alikes of ${char} are read otherwise: press =`);
    }
    // Each answer changes what is doubtful.
    glyphs = (await ask("doubts")).glyphs;
    await draw();
  }

  function key({ key }) {
    const glyph = glyphs[place];
    if (key === "=" && lookAlikes) location.hash = lookAlikes;
    if (!glyph) return;
    if (key === "Enter") return choose(glyph.char);
    if (key === "Delete") return choose("");
    if (glyph.candidates[key - 1]) return choose(glyph.candidates[key - 1]);
    if (key === "@") location.hash = placeOf(glyph);
    if (key === "?") location.hash = shapeOf(glyph);
    place = Math.max(0, place + ({ ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[key] ?? 0));
    return draw();
  }

  await draw();
  const help = "1–5 choose · Enter right as it is · Delete not a character · ← → skip · @ its page · ? same shape";
  return { nodes: [node], help, key, enter: choose };
}
