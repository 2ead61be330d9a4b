// The two panes of a page: the whole scan, and each column beside its text. Boxes here are upright.

import { element, mark, picture, pictureAddress, stateOf } from "./common.js";

export const union = (boxes) => [0, 1, 2, 3].map((side) => (side < 2 ? Math.min : Math.max)(...boxes.map((box) => box[side])));
export const centre = (box) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
// A glyph of the text is shown at between so many pixels, whatever the size of the leaf.
const [SMALLEST, LARGEST] = [26, 46];
let zoom = 1;

// The usual size of the main text's glyphs, and of the notes'.
export function glyphSizes(glyphs) {
  const sides = (inNote) => glyphs.filter(({ half }) => half > 0 === inNote).map(({ upright: box }) => Math.max(box[2] - box[0], box[3] - box[1]));
  const [main, notes] = [median(sides(false)), median(sides(true))];
  return [main ?? notes ?? 30, notes ?? main ?? 30];
}

// `onGlyph(index, event)` follows a click, and `onBox(box)` a drag. The wheel scrolls, and with Ctrl it zooms.
export function scanPane(page, [width, height], unread, { onGlyph, onBox }) {
  const frame = [0, 0, width, height];
  const marks = page.glyphs.map((glyph) => mark(glyph.upright, frame, stateOf(glyph)));
  const pending = element("div");
  const scan = element("div", { className: "scan", style: { aspectRatio: width / height } }, picture(page), ...unread.map((box) => mark(box, frame, "unread")), ...marks, pending);
  const node = element("div", { className: "whole" }, scan);

  function magnify(factor, [x, y] = [node.clientWidth / 2, node.clientHeight / 2]) {
    const [before, left, top] = [zoom, node.scrollLeft, node.scrollTop];
    zoom = Math.max(0.25, Math.min(12, zoom * factor));
    scan.style.height = `${100 * zoom}%`;
    node.scrollTo(((left + x) * zoom) / before - x, ((top + y) * zoom) / before - y);
  }

  const pointed = (event) => {
    const { left, top, width: shown } = scan.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top].map((pixels, side) => Math.max(0, Math.min(frame[side + 2], Math.round((pixels * width) / shown))));
  };
  node.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const { left, top } = node.getBoundingClientRect();
    magnify(event.deltaY < 0 ? 1.2 : 1 / 1.2, [event.clientX - left, event.clientY - top]);
  };
  scan.oncontextmenu = (event) => event.preventDefault();
  scan.onpointerdown = (down) => {
    const from = pointed(down);
    if (!down.button && marks.includes(down.target)) onGlyph(marks.indexOf(down.target), down);
    scan.onpointermove = (event) => {
      if (event.buttons > 1) return node.scrollBy(-event.movementX, -event.movementY);
      const box = union([[...from, ...from], [...pointed(event), ...pointed(event)]]);
      if (event.buttons && (Math.min(box[2] - box[0], box[3] - box[1]) * scan.clientWidth) / width > 4) onBox(box);
    };
  };
  magnify(1);
  const showBox = (box) => pending.replaceChildren(...(box ? [mark(box, frame, "selected")] : []));
  return { node, marks, magnify, showBox };
}

export function columnsPane(page, [width, height], axis, onGlyph) {
  const sizes = glyphSizes(page.glyphs);
  const extent = union(page.glyphs.map(({ upright }) => upright));
  const room = axis ? innerHeight - 230 : innerWidth / 2;
  const scale = Math.max(SMALLEST / sizes[0], Math.min(LARGEST / sizes[0], room / (extent[axis + 2] - extent[axis])));
  const pixels = (length) => `${length * scale}px`;
  const letters = [];
  const lines = [...new Set(page.glyphs.map(({ line }) => line))].map((number) => page.glyphs.filter(({ line }) => line === number)).map((glyphs) => {
    const frame = union(glyphs.map(({ upright }) => upright)).with(axis, extent[axis]).with(axis + 2, extent[axis + 2]).map((side, index) => side + (index < 2 ? -2 : 2));
    const size = { width: pixels(frame[2] - frame[0]), height: pixels(frame[3] - frame[1]) };
    const background = `url("${pictureAddress(page)}") ${pixels(-frame[0])} ${pixels(-frame[1])} / ${pixels(width)} ${pixels(height)} no-repeat`;
    const own = glyphs.map((glyph) => {
      const [x, y] = centre(glyph.upright);
      const style = { left: pixels(x - frame[0]), top: pixels(y - frame[1]), fontSize: pixels(0.8 * sizes[Math.sign(glyph.half)]) };
      const className = glyph.region === "body" ? stateOf(glyph) : "aside";
      const onclick = (event) => onGlyph(page.glyphs.indexOf(glyph), event);
      return (letters[page.glyphs.indexOf(glyph)] = element("span", { className, title: glyph.candidates.join(" "), style, onclick }, glyph.char));
    });
    return element("div", { className: "column" }, element("div", { style: { ...size, background } }), element("div", { className: "text", style: size }, ...own));
  });
  return { node: element("div", { className: `columns ${axis ? "vertical" : "horizontal"}` }, ...lines), letters };
}
