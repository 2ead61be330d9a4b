// The one model of what is selected. It names glyphs by their boxes, so it outlives a redraw.

import { isInSight } from "./dom.js";
import { t } from "./language.js";
import { Refusal } from "./notices.js";

/** @param {Boxed} glyph */
export const keyOf = ({ book, name, box }) => `${book}/${name}/${box}`;

/** @template {Boxed} Item */
export class Selection {
  /** @type {Item[]} In the order in which they are shown. */
  items = [];
  /** @type {Set<string>} */
  #chosen = new Set();
  /** @type {Map<string, HTMLElement[]>} A glyph may be shown in several panes. */
  #nodes = new Map();
  /** Where the arrow keys go on from. It selects nothing. */
  cursor = -1;
  #anchor = -1;
  /** Rises whenever the choice is changed. */
  version = 0;
  onChange = () => {};

  /** Show these in place of the earlier ones. @param {Item[]} items @param {HTMLElement[][]} panes */
  show(items, ...panes) {
    const keys = items.map(keyOf);
    const carried = (/** @type {number} */ index) => {
      const same = this.items[index] ? keys.indexOf(keyOf(this.items[index])) : -1;
      return same >= 0 ? same : Math.min(index, items.length - 1);
    };
    [this.cursor, this.#anchor] = [carried(this.cursor), carried(this.#anchor)];
    this.items = items;
    this.#nodes = new Map(keys.map((key, index) => [key, panes.map((nodes) => nodes[index])]));
    this.#chosen = new Set(keys.filter((key) => this.#chosen.has(key)));
    for (const [key, nodes] of this.#nodes) {
      for (const node of nodes) node.dataset.key = key;
    }
    this.#paint();
  }

  get chosen() {
    return this.items.filter((item) => this.#chosen.has(keyOf(item)));
  }

  /** @param {Item} item */
  nodesOf(item) {
    return this.#nodes.get(keyOf(item)) ?? [];
  }

  /** @param {Item} item */
  isInSight(item) {
    return this.nodesOf(item).some(isInSight);
  }

  /** @param {Item[]} items */
  choose(items) {
    this.#chosen = new Set(items.map(keyOf));
    this.version++;
    this.#paint();
  }

  /** @param {number} index */
  moveTo(index) {
    this.cursor = Math.max(0, Math.min(this.items.length - 1, index));
    for (const node of this.items.length ? this.nodesOf(this.items[this.cursor]) : []) {
      node.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
    this.#paint();
  }

  /** Choose that one alone; or, if it `extends`, all from the last that was so chosen. @param {number} index */
  select(index, extend = false) {
    const isFirst = !this.#chosen.size;
    this.moveTo(index);
    if (!extend || isFirst) this.#anchor = this.cursor;
    const first = Math.min(this.#anchor, this.cursor);
    const last = Math.max(this.#anchor, this.cursor);
    this.choose(this.items.slice(first, last + 1));
  }

  /** With nothing chosen, the first step chooses the one at the cursor. @param {number} step */
  step(step, extend = false) {
    this.select(this.cursor + (this.#chosen.size ? step : 0), extend);
  }

  /** @param {number} index */
  toggle(index) {
    this.moveTo(index);
    const item = this.items[this.cursor];
    const chosen = this.chosen;
    this.#anchor = this.cursor;
    if (item) this.choose(chosen.includes(item) ? chosen.filter((each) => each !== item) : [...chosen, item]);
  }

  /** The chosen ones that are in sight. If an action needs the `whole` choice, it is refused unless all are. */
  targets(whole = true) {
    const chosen = this.chosen;
    if (!chosen.length) throw new Refusal(t("Nothing is selected: click a character first."));
    const seen = chosen.filter((item) => this.isInSight(item));
    if (whole ? seen.length === chosen.length : seen.length) return seen;
    const hidden = chosen.filter((item) => !seen.includes(item));
    for (const node of this.nodesOf(hidden[0])) node.scrollIntoView({ block: "center", inline: "center" });
    throw new Refusal(t("Nothing was changed: the selection was out of sight."));
  }

  /**
   * Choose `next` while a step is being saved. If that fails, the earlier choice returns, unless another has been made.
   * @param {Item[]} next @param {Promise<boolean>} saving
   */
  async during(saving, next) {
    const before = this.chosen;
    this.choose(next);
    const version = this.version;
    const isSaved = await saving;
    if (!isSaved && version === this.version) this.choose(before);
    return isSaved;
  }

  #paint() {
    this.items.forEach((item, index) => {
      for (const node of this.nodesOf(item)) {
        node.classList.toggle("selected", this.#chosen.has(keyOf(item)));
        node.classList.toggle("cursor", index === this.cursor);
      }
    });
    this.onChange();
  }
}
