// A page's whole scan, which zooms and pans, and on which boxes are drawn.

import { box, element } from "../dom.js";
import { union, upright, uprightSize } from "../geometry.js";
import { mark, picture } from "../pictures.js";

// A drag of fewer pixels than this is a click.
const SHORTEST_DRAG = 5;
let zoom = 1;

export class Scan {
  node = box("whole scrolls");
  /** @type {(index: number, event: MouseEvent) => void} */
  onGlyph = () => {};
  /** @type {((upright: Box) => void) | undefined} */
  onBox;
  #sheet = box("scan");
  #image = element("img");
  #drawn = box("drawn");
  /** @type {HTMLElement[]} */
  #marks = [];
  #frame = [0, 0, 1, 1];
  #address = "";

  constructor() {
    this.node.append(this.#sheet);
    this.node.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    this.#sheet.oncontextmenu = (event) => event.preventDefault();
    this.#sheet.onpointerdown = (event) => this.#onPress(event);
    this.magnify(1);
  }

  /** Returns a mark for each glyph. @param {Page} page @param {[Box, string][]} glyphs each one's box and class */
  show(page, glyphs) {
    const [width, height] = uprightSize(page);
    this.#frame = [0, 0, width, height];
    if (this.#address !== `${page.turns} ${width}`) {
      this.#address = `${page.turns} ${width}`;
      this.#image = picture(page);
      this.#image.src += `&turns=${page.turns}`;
    }
    this.#sheet.style.aspectRatio = `${width} / ${height}`;
    this.#marks = glyphs.map(([each, className]) => mark(upright(each, page), this.#frame, className));
    const unread = page.unread.map((each) => mark(upright(each, page), this.#frame, "unread"));
    this.#sheet.replaceChildren(this.#image, ...unread, ...this.#marks, this.#drawn);
    return this.#marks;
  }

  /** @param {Box} [drawn] upright */
  showBox(drawn) {
    this.#drawn.replaceChildren(...(drawn ? [mark(drawn, this.#frame, "pending")] : []));
  }

  get drawnBox() {
    return this.#drawn.firstElementChild;
  }

  /** @param {number} factor */
  magnify(factor, [x, y] = [this.node.clientWidth / 2, this.node.clientHeight / 2]) {
    const before = zoom;
    const left = this.node.scrollLeft;
    const top = this.node.scrollTop;
    zoom = Math.max(0.25, Math.min(12, zoom * factor));
    this.#sheet.style.height = `${100 * zoom}%`;
    this.node.scrollTo(((left + x) * zoom) / before - x, ((top + y) * zoom) / before - y);
  }

  /** @param {WheelEvent} event */
  #onWheel(event) {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const { left, top } = this.node.getBoundingClientRect();
    this.magnify(event.deltaY < 0 ? 1.2 : 1 / 1.2, [event.clientX - left, event.clientY - top]);
  }

  /** In the pixels of the upright page. @param {PointerEvent} event */
  #pointed(event) {
    const { left, top, width } = this.#sheet.getBoundingClientRect();
    const scaled = [event.clientX - left, event.clientY - top].map((pixels) => (pixels * this.#frame[2]) / width);
    const [x, y] = scaled.map((pixels, side) => Math.max(0, Math.min(this.#frame[side + 2], Math.round(pixels))));
    return [x, y, x, y];
  }

  /** Only the release tells a click from a drag. @param {PointerEvent} press */
  #onPress(press) {
    const from = this.#pointed(press);
    const index = this.#marks.indexOf(/** @type {HTMLElement} */ (press.target));
    let isDrag = false;
    this.#sheet.setPointerCapture(press.pointerId);
    this.#sheet.onpointermove = (event) => {
      if (press.button) return this.node.scrollBy(-event.movementX, -event.movementY);
      isDrag ||=
        Math.min(Math.abs(event.clientX - press.clientX), Math.abs(event.clientY - press.clientY)) >= SHORTEST_DRAG;
      if (isDrag) this.onBox?.(union([from, this.#pointed(event)]));
    };
    this.#sheet.onpointerup = (event) => {
      this.#sheet.onpointermove = this.#sheet.onpointerup = null;
      if (!press.button && !isDrag && index >= 0) this.onGlyph(index, event);
    };
  }
}
