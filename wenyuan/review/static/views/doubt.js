// The glyph that is likeliest to be wrong.

import { correct, enqueue, relabelled } from "../actions.js";
import { element, percent } from "../dom.js";
import { t } from "../language.js";
import { Refusal, tell } from "../notices.js";
import { written } from "../pictures.js";
import { keyOf } from "../selection.js";
import { ask } from "../server.js";
import { chosenBook } from "../session.js";
import { readings } from "../typing.js";
import { lookAlikesNotice, shapeLink } from "./links.js";
import { Question, stepOf } from "./question.js";

const MOST_SKIPPED = 1000;

/** @returns {Promise<View>} */
export async function doubtView() {
  const question = new Question();
  /** @type {string[]} */
  const skipped = [];
  let lookAlikes = "";

  async function refresh() {
    question.leave();
    /** @type {Glyphs} */
    const { glyphs } = await ask("doubts", { book: chosenBook(), most: skipped.length + 12 });
    const glyph = glyphs.find((each) => !skipped.includes(keyOf(each)));
    const asked = glyph && {
      glyph,
      boxes: [glyph.box],
      text: [element("b", {}, written(glyph.char, glyph, glyph.box))],
      caption: percent(glyph.confidence, 0),
      answers: glyph.candidates.map(
        (char) => /** @type {[string, () => Promise<boolean>]} */ ([char, () => read(glyph, char)]),
      ),
    };
    await question.show(asked, t("Every character has been checked or skipped, or is with someone else."));
  }

  /** @param {Glyph} glyph @param {string} char */
  async function read(glyph, char) {
    const isSaved = await correct([relabelled(glyph, char)]);
    if (isSaved && char && char !== glyph.char) offerLookAlikes(glyph, char);
    return isSaved;
  }

  /** @param {Glyph} glyph @param {string} char */
  async function offerLookAlikes(glyph, char) {
    const notice = await lookAlikesNotice([glyph], char).catch(() => "");
    lookAlikes = notice && shapeLink([glyph], char);
    if (notice) tell(notice);
  }

  /** @param {KeyboardEvent} event */
  function key({ key }) {
    const glyph = question.asked?.glyph;
    const step = stepOf(key);
    if (key === "=" && lookAlikes) return location.assign(lookAlikes);
    if (step) {
      if (step < 0) skipped.pop();
      else if (glyph && !skipped.includes(keyOf(glyph))) skipped.push(keyOf(glyph));
      skipped.splice(0, skipped.length - MOST_SKIPPED);
      question.leave();
      return enqueue(refresh);
    }
    if (glyph && key === "Enter") return question.answer(() => read(glyph, glyph.char));
    if (glyph && key === "Delete") return question.answer(() => read(glyph, ""));
    return question.key(key);
  }

  /** @param {string} typed */
  function enter(typed) {
    const glyph = question.asked?.glyph;
    if (!glyph) return Promise.resolve(false);
    const chars = readings(typed, [glyph.char]);
    if (chars.length > 1) throw new Refusal(t("Type one character. To split a glyph, press @ for its page."));
    return question.answer(() => read(glyph, chars[0]));
  }

  await refresh();
  const help = t("1–5 choose · Enter right as it is · Delete not a character · ← → skip · @ its page · ? same shape");
  return { node: question.node, help, refresh, key, enter };
}
