// Pictures from the scans, and characters that no font here can show.

import { fail } from "./actions.js";
import { element } from "./dom.js";
import { answer, named, parameters } from "./server.js";

const DOUBTFUL = 0.9;
const SIZE = 24;
const canvas = new OffscreenCanvas(2 * SIZE, 2 * SIZE).getContext("2d", { willReadFrequently: true });
/** @type {Map<string, boolean>} */
const lacking = new Map();

/** @param {Named} page @param {Box} [box] */
export const pictureAddress = (page, box) => `picture?${parameters({ ...named(page), box })}`;

/** @param {Named} page @param {Box} [box] */
export function picture(page, box) {
  const src = pictureAddress(page, box);
  // Asked again, the server says why.
  const onerror = () => answer(src).catch((error) => error.status && fail(error));
  return element("img", { loading: "lazy", alt: "", src, onerror, draggable: false });
}

/** A box drawn over a picture of `frame`. @param {Box} box @param {Box} frame @param {string} className */
export function mark(box, [left, top, right, bottom], className) {
  const x = (/** @type {number} */ pixels) => `${(100 * pixels) / (right - left)}%`;
  const y = (/** @type {number} */ pixels) => `${(100 * pixels) / (bottom - top)}%`;
  const style = { left: x(box[0] - left), top: y(box[1] - top), width: x(box[2] - box[0]), height: y(box[3] - box[1]) };
  return element("div", { className: `mark ${className}`, style });
}

/** @param {{ checked?: boolean, confidence: number }} glyph */
export function standingOf({ checked, confidence }) {
  if (checked) return "checked";
  return confidence < DOUBTFUL ? "doubtful" : "";
}

/** @param {string} char */
function drawn(char) {
  if (!canvas) return { pixels: char, width: SIZE };
  canvas.font = `${SIZE}px ${getComputedStyle(document.documentElement).getPropertyValue("--serif")}`;
  canvas.clearRect(0, 0, 2 * SIZE, 2 * SIZE);
  canvas.fillText(char, 0, 1.5 * SIZE);
  return { pixels: canvas.getImageData(0, 0, 2 * SIZE, 2 * SIZE).data.join(), width: canvas.measureText(char).width };
}

/** For one that no font has, a browser draws its usual box, or one with hex digits that is not a square. @param {string} char */
function isLacking(char) {
  if (!/^[\p{Script=Han}\p{Co}\u{20000}-\u{3ffff}]/u.test(char)) return false;
  if (!lacking.has(char)) {
    const own = drawn(char);
    lacking.set(char, own.pixels === drawn("\u{10fffd}").pixels || Math.abs(own.width - SIZE) > 0.5);
  }
  return lacking.get(char);
}

/** The character; or, where no font has it, its picture. @param {string} char @param {Named} page @param {Box} [box] */
export function written(char, page, box) {
  if (!box || !isLacking(char)) return char;
  return Object.assign(picture(page, box), { className: "written", alt: char, title: char });
}

/** @param {string} text around a glyph @param {Glyph} glyph */
export const writtenContext = (text, glyph) => [...text].map((char) => written(char, glyph, glyph.rare[char]));
