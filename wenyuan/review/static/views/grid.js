// Many glyphs at once. A tile keeps its place whatever is done to it.

import { correct, relabelled } from "../actions.js";
import { box, element, refill } from "../dom.js";
import { around } from "../geometry.js";
import { t } from "../language.js";
import { Refusal } from "../notices.js";
import { picture, standingOf, written, writtenContext } from "../pictures.js";
import { keyOf, Selection } from "../selection.js";
import { send } from "../server.js";
import { readings } from "../typing.js";
import { examplesOf, lookAlikesNotice, pageLink, shapeLink } from "./links.js";

/** @typedef {Glyph & { isDeleted?: boolean }} Tile */

/** @param {Tile} glyph */
function caption(glyph) {
  if (glyph.isDeleted) return [t("deleted")];
  const before = writtenContext(glyph.before, glyph).slice(-1);
  const after = writtenContext(glyph.after, glyph).slice(0, 1);
  return [...before, element("b", {}, written(glyph.char, glyph, glyph.box)), ...after];
}

/**
 * @param {string} title
 * @param {Tile[]} glyphs
 * @param {string} [proposed] The reading that Enter gives. Without one, Enter confirms what was read.
 * @returns {View & { selection: Selection<Tile> }}
 */
export function grid(title, glyphs, proposed) {
  /** @type {Selection<Tile>} */
  const selection = new Selection();
  const offer = element("a");
  const node = box("grid scrolls", element("h2", {}, title, " ", offer));
  const tiles = glyphs.map((glyph, index) => {
    const tile = element("div", { title: glyph.where }, picture(glyph, around(glyph.box, 0.08)), element("span"));
    tile.onclick = (event) => (event.shiftKey ? selection.select(index, true) : selection.toggle(index));
    tile.ondblclick = () => location.assign(pageLink(glyph));
    return tile;
  });
  node.append(...tiles);

  /** @param {Tile[]} current */
  function draw(current) {
    current.forEach((glyph, index) => {
      tiles[index].className = `tile ${glyph.isDeleted ? "deleted" : standingOf(glyph)}`;
      refill(/** @type {HTMLElement} */ (tiles[index].lastChild), ...caption(glyph));
    });
    selection.show(current, tiles);
  }

  async function refresh() {
    /** @type {{ glyphs: (Glyph | null)[] }} */
    const now = await send("glyphs", examplesOf(glyphs));
    draw(now.glyphs.map((glyph, index) => glyph ?? { ...glyphs[index], isDeleted: true }));
  }

  /** @param {Tile[]} targets @param {string[]} chars one for each; "" deletes */
  function change(targets, chars) {
    if (targets.some((glyph) => glyph.isDeleted)) throw new Refusal(t("That character has been deleted."));
    const rest = selection.chosen.filter((glyph) => !targets.includes(glyph));
    return selection.during(correct(targets.map((glyph, index) => relabelled(glyph, chars[index]))), rest);
  }

  /** @param {Tile[]} corrected @param {string} char */
  async function offerLookAlikes(corrected, char) {
    offer.textContent = await lookAlikesNotice(corrected, char);
    offer.href = shapeLink(corrected, char);
  }

  /** One reading goes to every chosen glyph, and several go to one each. @param {string} typed */
  function enter(typed) {
    const targets = selection.targets(false);
    const chars = readings(
      typed,
      targets.map(({ char }) => char),
    );
    if (chars.length > 1 && chars.length !== targets.length) {
      throw new Refusal(t("Type one character, or one for each of the {0} selected.", targets.length));
    }
    const saving = change(
      targets,
      targets.map((_, index) => chars[index] ?? chars[0]),
    );
    const isNew = new Set(chars).size === 1 && !proposed && chars[0] !== targets[0].char;
    saving.then(async (isSaved) => {
      if (isSaved && isNew) await offerLookAlikes(targets, chars[0]);
    });
    return saving;
  }

  /** @param {KeyboardEvent} event */
  function move({ key, shiftKey }) {
    const across = tiles.filter((tile) => tile.offsetTop === tiles[0].offsetTop).length;
    const step = { ArrowRight: 1, ArrowLeft: -1, ArrowDown: across, ArrowUp: -across }[key] ?? 0;
    const from = selection.items[selection.cursor];
    selection.moveTo(selection.cursor < 0 ? 0 : selection.cursor + step);
    if (shiftKey && from) selection.choose([...selection.chosen, from, selection.items[selection.cursor]]);
  }

  function chooseAllInSight() {
    const seen = selection.items.filter((glyph) => selection.isInSight(glyph) && !glyph.isDeleted);
    const chosen = new Set(selection.chosen.map(keyOf));
    selection.choose(seen.every((glyph) => chosen.has(keyOf(glyph))) ? [] : seen);
  }

  /** @param {KeyboardEvent} event */
  function key(event) {
    if (event.key.startsWith("Arrow") && tiles.length) return move(event);
    switch (event.key) {
      case "Enter":
      case "Delete": {
        const targets = selection.targets(false);
        return change(
          targets,
          targets.map(({ char }) => (event.key === "Delete" ? "" : (proposed ?? char))),
        );
      }
      case "Escape":
        return selection.chosen.length ? selection.choose([]) : proposed && history.back();
      case " ":
        return selection.toggle(selection.cursor);
      case "*":
        return chooseAllInSight();
      case "=":
        return offer.textContent && offer.click();
      case "@":
        return location.assign(pageLink(selection.targets(false)[0]));
      case "?":
        return location.assign(shapeLink(selection.targets(false)));
    }
  }

  draw(glyphs);
  const action = proposed ? t("Enter read as {0}", proposed) : t("Enter confirm");
  const help = t("Click or Space select · * all in sight · {0} · Delete · @ its page · ? same shape", action);
  return { node, help, refresh, key, enter, selection };
}
