// One glyph in its context, with answers to choose from.

import { box, button, element } from "../dom.js";
import { around, upright, within } from "../geometry.js";
import { mark, picture, writtenContext } from "../pictures.js";
import { keyOf } from "../selection.js";
import { ask, named } from "../server.js";
import { pageLink, shapeLink } from "./links.js";

// Nobody has looked at a glyph that has been shown for fewer milliseconds than this.
const LOOKING_TIME = 300;

/**
 * @typedef {object} Asked
 * @property {Glyph} glyph
 * @property {Box[]} boxes
 * @property {Content[]} text What stands between the glyph's `before` and `after`.
 * @property {string} caption
 * @property {[Content, () => Promise<boolean>][]} answers
 */

/** @param {Glyph} glyph @param {Box[]} boxes */
async function surroundings(glyph, boxes) {
  /** @type {Page} */
  const page = await ask("page", { ...named(glyph), glyphs: false });
  const region = within(page.turns % 2 ? around(glyph.box, 3.5, 2) : around(glyph.box, 2, 3.5), page);
  const frame = upright(region, page);
  const image = picture(glyph, region);
  image.loading = "eager";
  await image.decode().catch(() => {});
  const own = boxes.map((each) => {
    const node = mark(upright(each, page), frame, "selected");
    node.dataset.key = keyOf({ ...glyph, box: each });
    return node;
  });
  const unread = page.unread.map((each) => mark(upright(each, page), frame, "unread"));
  const style = { aspectRatio: `${frame[2] - frame[0]} / ${frame[3] - frame[1]}` };
  return element("div", { className: "scan", style }, image, ...unread, ...own);
}

/** An answer counts once, and only for a glyph that has been seen. */
export class Question {
  node = box("doubt");
  /** @type {Asked | undefined} */
  asked;
  #isOpen = false;
  #timer = 0;

  /** @param {Asked | undefined} asked @param {string} none */
  async show(asked, none) {
    this.#close();
    this.asked = asked;
    if (!asked) return this.node.replaceChildren(none);
    const { glyph, boxes, text, caption, answers } = asked;
    const buttons = answers.map(([label, answer], index) => {
      const numbered = element("span", {}, element("kbd", {}, String(index + 1)), label);
      return button(numbered, () => this.answer(answer));
    });
    const context = [...writtenContext(glyph.before, glyph), ...text, ...writtenContext(glyph.after, glyph)];
    const place = element("a", { href: pageLink(glyph) }, `${glyph.where} · ${caption}`);
    this.node.replaceChildren(
      await surroundings(glyph, boxes),
      box("context", ...context),
      box("choices", place, ...buttons),
    );
    this.#open();
  }

  /** @param {() => Promise<boolean>} saving */
  answer(saving) {
    if (!this.#isOpen) return Promise.resolve(false);
    const saved = saving();
    this.#close();
    return saved.finally(() => this.#open());
  }

  /** Stop taking answers, as the next question is on its way. */
  leave() {
    this.#close();
  }

  /** The keys that all such views have. @param {string} key */
  key(key) {
    if (!this.asked) return;
    const numbered = this.asked.answers[Number(key) - 1];
    if (numbered) this.answer(numbered[1]);
    if (key === "@") location.assign(pageLink(this.asked.glyph));
    if (key === "?") location.assign(shapeLink([this.asked.glyph]));
  }

  #open() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#isOpen = true;
      this.node.classList.add("seen");
    }, LOOKING_TIME);
  }

  #close() {
    clearTimeout(this.#timer);
    this.#isOpen = false;
    this.node.classList.remove("seen");
  }
}

/** @param {string} key */
export const stepOf = (key) => ({ ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 })[key];
