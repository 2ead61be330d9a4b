// One glyph at a time, in its context: by doubt, or where an e-text differs.

import { around, ask, chosenBook, correct, element, link, mark, notify, onPage, picture, placeOf, relabel, shapeQuery, turned } from "./common.js";

// Nobody has looked at a glyph that has been shown for fewer milliseconds than this.
const GLANCE = 300;
const ANSWERS = /^(Enter|Delete|[1-5])$/;

async function surroundings(glyph) {
  const { width, height, unread, turns } = await ask("page", onPage(glyph));
  const upright = (box) => turned(box, [width, height], turns);
  const margins = turns % 2 ? [3.5, 2] : [2, 3.5];
  const region = around(glyph.box, ...margins).map((side, index) => Math.min(side, index % 2 ? height : width));
  const [frame, image] = [upright(region), picture(glyph, region)];
  image.loading = "eager";
  await image.decode().catch(() => {}); // A picture that fails says why.
  const marks = [...unread.map((box) => mark(upright(box), frame, "unread")), mark(upright(glyph.box), frame, "selected")];
  return element("div", { className: "scan", style: { aspectRatio: (frame[2] - frame[0]) / (frame[3] - frame[1]) } }, image, ...marks);
}

// `choicesOf` gives a glyph's choices as [label, correction]. An answer counts only for a glyph that has been seen.
async function oneAtATime({ act }, { load, choicesOf, caption, none, help }) {
  const node = element("div", { className: "doubt" });
  let [glyphs, place, shownAt, lookAlikes] = [[], 0, Infinity, null];
  const hasBeenSeen = () => performance.now() > shownAt + GLANCE;

  async function draw() {
    shownAt = Infinity;
    node.classList.remove("seen");
    if (place >= glyphs.length) [glyphs, place] = [await load(), 0];
    const glyph = glyphs[place];
    if (!glyph) return node.replaceChildren(none);
    const buttons = choicesOf(glyph).map(([label, edit], index) =>
      element("button", { onclick: (event) => event.detail < 2 && hasBeenSeen() && claim() && act(() => answer(edit)) }, element("kbd", {}, index + 1), label),
    );
    node.replaceChildren(
      await surroundings(glyph),
      element("div", { className: "context" }, glyph.before, element("b", {}, glyph.char), glyph.after),
      element("div", { className: "choices" }, element("a", { href: placeOf(glyph) }, `${glyph.where} · ${caption(glyph)}`), ...buttons),
    );
    release();
  }

  function claim() {
    shownAt = Infinity;
    node.classList.remove("seen");
    return true;
  }

  function release() {
    shownAt = performance.now();
    setTimeout(() => node.classList.toggle("seen", hasBeenSeen()), GLANCE + 5);
  }

  async function offerLookAlikes(glyph, char) {
    const query = { ...shapeQuery([glyph]), other_than: char, within: glyph.book };
    const { total } = await ask("similar", query).catch(() => ({}));
    lookAlikes = total ? link("shape", query) : null;
    if (total) notify(`Saved. ${total} look-alikes of ${char} are read otherwise: press =`);
  }

  async function answer(edit) {
    const glyph = glyphs[place];
    await correct([edit]).finally(release);
    claim();
    const char = edit.replaces.length === 1 && edit.glyphs[0]?.[0];
    if (char && char !== glyph.char) offerLookAlikes(glyph, char);
    // Each answer changes what is doubtful. Those that were skipped stay skipped.
    glyphs = await load();
    await draw();
  }

  function key({ key }) {
    const glyph = glyphs[place];
    if (key === "=" && lookAlikes) location.hash = lookAlikes;
    if (!glyph) return;
    if (key === "Enter") return answer(glyph.refuse ?? relabel(glyph, glyph.char));
    if (key === "Delete") return answer(relabel(glyph, ""));
    if (ANSWERS.test(key)) return choicesOf(glyph)[key - 1] ? answer(choicesOf(glyph)[key - 1][1]) : release();
    if (key === "@") location.hash = placeOf(glyph);
    if (key === "?") location.hash = link("shape", shapeQuery([glyph]));
    if (!key.startsWith("Arrow")) return;
    place = Math.max(0, place + (["ArrowRight", "ArrowDown"].includes(key) ? 1 : -1));
    return draw();
  }

  function enter(chars) {
    if (chars.length > 1) throw new Error("Type one character. To split a glyph, press @ for its page");
    claim();
    return glyphs[place] && answer(relabel(glyphs[place], chars[0]));
  }

  const isReady = ({ key, repeat, target }) => !ANSWERS.test(key) || (!repeat && hasBeenSeen() && (Boolean(target.value) || claim()));
  await draw();
  return { nodes: [node], help: `${help} · ← → skip · @ its page · ? same shape`, key, enter, isReady };
}

export const doubtView = (_, app) =>
  oneAtATime(app, {
    load: async () => (await ask("doubts", { book: chosenBook(), most: 40 })).glyphs,
    choicesOf: (glyph) => glyph.candidates.map((char) => [char, relabel(glyph, char)]),
    caption: (glyph) => `${Math.round(100 * glyph.confidence)}%`,
    none: "Every glyph has been checked, or is being checked by someone else.",
    help: "1–5 choose · Enter right as it is · Delete not a character",
  });

export const differenceView = (_, app) =>
  oneAtATime(app, {
    load: async () => (await ask("differences", { book: chosenBook() })).glyphs,
    choicesOf: (glyph) => [[glyph.scan || "—", glyph.refuse], [glyph.transcript || "—", glyph.accept]],
    caption: (glyph) => `${glyph.kind}, ${glyph.verdict}`,
    none: "No difference is open. `wenyuan collate` finds those from an e-text.",
    help: "1 or Enter keep the scan's reading · 2 accept the e-text's",
  });
