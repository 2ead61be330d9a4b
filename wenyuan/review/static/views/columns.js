// Each line of a page beside its text, in the order in which it is exported.

import { box, element } from "../dom.js";
import { centre, longerSide, union, upright, uprightSize } from "../geometry.js";
import { pictureAddress, standingOf, written } from "../pictures.js";

// A glyph of the text is shown at between so many pixels, whatever the size of the leaf.
const SMALLEST = 24;
const LARGEST = 46;
// Letters stand at least this share of their size apart.
const PITCH = 0.7;

/** The usual size of the main text's glyphs, and of the notes'. @param {PageGlyph[]} glyphs */
export function glyphSizes(glyphs) {
  const [main, notes] = [false, true].map((inNote) => {
    const sides = glyphs.filter(({ half }) => half > 0 === inNote).map((glyph) => longerSide(glyph.box));
    return sides.sort((first, second) => first - second)[sides.length >> 1];
  });
  return [main ?? notes ?? 30, notes ?? main ?? 30];
}

/**
 * How far along its line each letter stands: beside its glyph, unless that would put it out of its order.
 * @param {PageGlyph[]} line @param {number[]} wanted @param {number[]} pitches
 */
function inOrder(line, wanted, pitches) {
  let reached = Number.NEGATIVE_INFINITY;
  let noteStart = Number.NEGATIVE_INFINITY;
  let free = Number.NEGATIVE_INFINITY;
  return line.map(({ half }, index) => {
    const before = line[index - 1]?.half ?? 0;
    if (half !== before) {
      // A left half begins beside its right one. Anything else begins after both.
      noteStart = half === 2 && before === 1 ? noteStart : reached;
      free = noteStart;
    }
    const along = Math.max(wanted[index], free + pitches[index] / 2);
    free = along + pitches[index] / 2;
    reached = Math.max(reached, free);
    return along;
  });
}

/** @param {Sheet} page @param {number} room the pixels that a line may take */
export function columns(page, room, smallest = SMALLEST) {
  const axis = Number(page.vertical);
  const sizes = glyphSizes(page.glyphs);
  const extent = union(page.glyphs.map((glyph) => upright(glyph.box, page)));
  const scale = Math.max(smallest / sizes[0], Math.min(LARGEST / sizes[0], room / (extent[axis + 2] - extent[axis])));
  const pixels = (/** @type {number} */ length) => `${length * scale}px`;
  const [along, across] = axis ? ["top", "right"] : ["left", "top"];
  /** @type {HTMLElement[]} */
  const letters = [];

  /** @param {PageGlyph[]} line */
  function lettersOf(line) {
    const boxes = line.map((glyph) => upright(glyph.box, page));
    const own = line.map(({ half }) => sizes[Math.sign(half)]);
    const pitches = own.map(
      (size, index) => PITCH * Math.min(size, 1.3 * (boxes[index][axis + 2] - boxes[index][axis]) + 0.2 * size),
    );
    const places = inOrder(
      line,
      boxes.map((each) => centre(each)[axis] - extent[axis] + 2),
      pitches,
    );
    return line.map((glyph, index) => {
      const style = {
        [along]: pixels(places[index]),
        [across]: ["50%", "26%", "74%"][glyph.half],
        fontSize: pixels(0.75 * own[index]),
      };
      const className = glyph.region === "body" ? standingOf(glyph) : "aside";
      return element(
        "span",
        { className, title: glyph.candidates.join(" "), style },
        written(glyph.char, page, glyph.box),
      );
    });
  }

  /** @param {PageGlyph[]} line */
  function column(line) {
    const own = union(line.map((glyph) => upright(glyph.box, page)));
    const frame = own
      .with(axis, extent[axis])
      .with(axis + 2, extent[axis + 2])
      .map((side, index) => side + (index < 2 ? -2 : 2));
    const [width, height] = uprightSize(page).map(pixels);
    const size = { width: pixels(frame[2] - frame[0]), height: pixels(frame[3] - frame[1]) };
    const address = `${pictureAddress(page)}&turns=${page.turns}`;
    const background = `url("${address}") ${pixels(-frame[0])} ${pixels(-frame[1])} / ${width} ${height} no-repeat`;
    const breadth = pixels(line.some(({ half }) => half) ? 1.7 * sizes[1] : sizes[0]);
    const texts = lettersOf(line);
    letters.push(...texts);
    const text = element(
      "div",
      { className: "text", style: { ...size, [axis ? "width" : "height"]: breadth } },
      ...texts,
    );
    const node = box("column", element("div", { style: { ...size, background } }), text);
    node.dataset.line = String(line[0].line + 1);
    return node;
  }

  /** @type {PageGlyph[][]} */
  const lines = [];
  page.glyphs.forEach((glyph, index) => {
    const before = page.glyphs[index - 1];
    if (before?.line === glyph.line && before.region === glyph.region) lines[lines.length - 1].push(glyph);
    else lines.push([glyph]);
  });
  return { lines: lines.map(column), letters };
}
