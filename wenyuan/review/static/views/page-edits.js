// The changes that can be made to a page: to the selected glyphs, or in a box that was drawn.

import { correct, relabelled, save } from "../actions.js";
import { isInSight } from "../dom.js";
import { divided, onScan, union, upright, uprightSize } from "../geometry.js";
import { t } from "../language.js";
import { Refusal, tell } from "../notices.js";
import { named, send } from "../server.js";
import { readings } from "../typing.js";
import { glyphSizes } from "./columns.js";

/** @typedef {"insert" | "column" | "region"} Tool What a box that is drawn is for. */
/** @typedef {PageGlyph & Named} Own */

export class PageEdits {
  /** @type {(tool: Tool) => void} */
  onTool = () => {};
  /** @type {Tool} */
  #tool = "insert";
  /** @type {{ box: Box, after?: Box } | undefined} */
  #drawn;

  /** @param {Page} page @param {import("../selection.js").Selection<Own>} selection @param {import("./scan.js").Scan} scan */
  constructor(page, selection, scan) {
    this.page = page;
    this.selection = selection;
    this.scan = scan;
    scan.onBox = (box) => this.#draw({ box });
  }

  /** @param {Tool} tool */
  begin(tool) {
    this.cancel();
    this.selection.choose([]);
    this.#tool = tool;
    this.onTool(tool);
    tell(
      tool === "column" ? t("Drag a box over the missed column, and type its text.") : t("Drag a box over the region."),
    );
  }

  cancel() {
    this.#tool = "insert";
    this.#drawn = undefined;
    this.scan.showBox();
    this.onTool(this.#tool);
  }

  insertAfter() {
    const { page } = this;
    const [{ box, half }] = this.selection.targets().slice(-1);
    const axis = Number(page.vertical);
    const own = upright(box, page);
    const reach = Math.ceil(glyphSizes(page.glyphs)[Math.sign(half)] / 4);
    const start = Math.max(0, own[axis + 2] - reach);
    const end = Math.min(uprightSize(page)[axis], own[axis + 2] + reach);
    this.#draw({ box: own.with(axis, start).with(axis + 2, end), after: box });
    tell(t("Type what is missing here."));
  }

  /** As many characters as glyphs relabel them. Any other number splits or merges them. @param {string} typed */
  enter(typed) {
    if (this.#drawn || this.#tool !== "insert") return this.#write(typed);
    const targets = this.selection.targets();
    const chars = readings(
      typed,
      targets.map(({ char }) => char),
    );
    if (chars.length === targets.length) return correct(targets.map((glyph, index) => relabelled(glyph, chars[index])));
    const glyphs = divided(union(targets.map(({ box }) => upright(box, this.page))), chars, this.page);
    const replaced = { replaces: targets.map(({ box }) => box), seen: targets.map(({ seen }) => seen) };
    return this.selection.during(correct([{ ...named(this.page), ...replaced, glyphs }]), []);
  }

  delete() {
    return this.selection.during(correct(this.selection.targets().map((glyph) => relabelled(glyph, ""))), []);
  }

  /** And go on to the next. */
  confirmGlyphs() {
    const targets = this.selection.targets();
    const saving = correct(targets.map((glyph) => relabelled(glyph, glyph.char)));
    const next = this.selection.items.indexOf(targets[targets.length - 1]) + 1;
    if (next < this.selection.items.length) this.selection.select(next);
    else this.selection.choose([]);
    return saving;
  }

  /** @param {number} rank */
  takeCandidate(rank) {
    const [glyph, other] = this.selection.targets();
    return !other && glyph.candidates[rank] && correct([relabelled(glyph, glyph.candidates[rank])]);
  }

  /** @param {string} role */
  setRole(role) {
    return this.#change("role", { role, boxes: this.selection.targets().map(({ box }) => box) });
  }

  /** @param {number} step */
  moveLine(step) {
    return this.#change("move", { step, boxes: [this.selection.targets()[0].box] });
  }

  /** @param {"check" | "confirm"} action */
  vouch(action) {
    return this.#change(action, {});
  }

  /** @param {number} step */
  turn(step) {
    this.cancel();
    this.selection.choose([]);
    tell(t("Reading…"));
    return this.#change("turn", { step });
  }

  /** @param {string} direction @param {number | null} place */
  readRegion(direction, place) {
    const { box } = this.#takeBox();
    tell(t("Reading…"));
    return this.#whileDrawn(this.#change("region", { direction, place, boxes: [onScan(box, this.page)] }));
  }

  /** @param {{ box: Box, after?: Box }} drawn */
  #draw(drawn) {
    this.#drawn = drawn;
    this.selection.choose([]);
    this.scan.showBox(drawn.box);
    if (drawn.after) this.scan.drawnBox?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #takeBox() {
    const drawn = this.#drawn;
    const node = this.scan.drawnBox;
    if (!drawn || !node) throw new Refusal(t("Drag a box on the scan first."));
    if (isInSight(node)) return drawn;
    node.scrollIntoView({ block: "center", inline: "center" });
    throw new Refusal(t("Nothing was changed: the selection was out of sight."));
  }

  /** @param {string} typed */
  #write(typed) {
    if (this.#tool === "region") throw new Refusal(t("Press Read it, or Esc."));
    const { box, after } = this.#takeBox();
    const around = this.page.glyphs.map(({ char }) => char);
    const glyphs = divided(box, readings(typed, around), this.page);
    if (this.#tool === "column") return this.#whileDrawn(this.#change("add", { glyphs }));
    // The state is taken when the step's turn comes, after any earlier step of this user.
    const insertion = () => ({ ...named(this.page), state: this.page.state, replaces: [], seen: [], glyphs, after });
    return this.#whileDrawn(save(() => send("correct", [insertion()])));
  }

  /** The box is used once. It returns if the step fails, unless something else has been chosen. @param {Promise<boolean>} saving */
  async #whileDrawn(saving) {
    const tool = this.#tool;
    const drawn = this.#drawn;
    const version = this.selection.version;
    this.cancel();
    const isSaved = await saving;
    if (!isSaved && drawn && version === this.selection.version) {
      this.#tool = tool;
      this.onTool(tool);
      this.#draw(drawn);
    }
    return isSaved;
  }

  /** @param {string} action @param {object} details */
  #change(action, details) {
    return save(() => send("page", { ...named(this.page), state: this.page.state, action, ...details }));
  }
}
