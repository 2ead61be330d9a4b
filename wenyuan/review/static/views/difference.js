// The places where an e-text differs from the scan.

import { correct, enqueue, relabelled, save } from "../actions.js";
import { box, choice, element } from "../dom.js";
import { t, translated } from "../language.js";
import { Refusal } from "../notices.js";
import { ask, link, named, send } from "../server.js";
import { chosenBook } from "../session.js";
import { readings } from "../typing.js";
import { Question, stepOf } from "./question.js";

const LONGEST_SHOWN = 30;

/** @param {string} text */
function shown(text) {
  if (!text) return element("small", {}, t("nothing"));
  const chars = [...text];
  const short = chars.slice(0, LONGEST_SHOWN).join("") + (chars.length > LONGEST_SHOWN ? "…" : "");
  return chars.length > 3 ? element("small", {}, short) : text;
}

/** @param {Difference} difference */
function keepScan(difference) {
  if (difference.refuse) return correct([difference.refuse]);
  return save(() => send("dismiss", { ...named(difference), key: difference.key }));
}

/** @param {Difference} difference @returns {import("./question.js").Asked} */
function askedOf(difference) {
  const { scan, transcript, accept, kind, verdict } = difference;
  const gap = element("b", { className: "gap" }, "◌");
  const beside = difference.comes_first ? [gap, difference.char] : [difference.char, gap];
  /** @type {import("./question.js").Asked["answers"]} */
  const answers = [[shown(scan), () => keepScan(difference)]];
  if (accept) answers.push([shown(transcript), () => correct([accept])]);
  const caption = `${translated(kind)}, ${translated(verdict)}`;
  const told = accept
    ? caption
    : `${caption}. ${t("The e-text has: {0}", transcript.slice(0, LONGEST_SHOWN) || t("nothing"))}`;
  const text = scan ? [element("b", {}, [...scan].slice(0, 8).join(""))] : beside;
  return { glyph: difference, boxes: difference.boxes, text, caption: told, answers };
}

/** @param {Query} query @returns {Promise<View>} */
export async function differenceView({ kind = "" }) {
  const question = new Question();
  const tools = box("tools");
  let place = 0;
  /** @type {Difference | undefined} */
  let current;

  async function refresh() {
    question.leave();
    /** @type {{ glyphs: Difference[], total: number, counts: Record<string, number> }} */
    const { glyphs, total, counts } = await ask("differences", { book: chosenBook(), kind, offset: place, most: 1 });
    if (total && place >= total) {
      place = 0;
      return refresh();
    }
    const { outdated, ...open } = counts;
    /** @type {[string, string][]} */
    const kinds = Object.entries(open).map(([name, count]) => [name, `${translated(name)} (${count})`]);
    const filter = choice(t("Kind"), [["", t("All differences")], ...kinds], kind);
    filter.onchange = () => location.assign(link("difference", { kind: filter.value }));
    const stale = outdated ? t("{0} more are from an earlier reading: run collate again.", outdated) : "";
    tools.replaceChildren(filter, element("span", { id: "count" }, t("{0} of {1}", total && place + 1, total)), stale);
    [current] = glyphs;
    const none = kind
      ? t("No difference of this kind is open.")
      : t("No difference is open. `wenyuan collate` finds those from an e-text.");
    await question.show(current && askedOf(current), outdated && !total ? "" : none);
  }

  /** @param {KeyboardEvent} event */
  function key({ key }) {
    const step = stepOf(key);
    const difference = current;
    if (step) {
      place = Math.max(0, place + step);
      question.leave();
      return enqueue(refresh);
    }
    return key === "Enter" && difference ? question.answer(() => keepScan(difference)) : question.key(key);
  }

  /** What is typed goes where the e-text's reading would. @param {string} typed */
  function enter(typed) {
    const difference = current;
    if (!difference) return Promise.resolve(false);
    const chars = readings(typed, [...difference.scan]);
    const { accept, scan, boxes } = difference;
    if (accept && !scan) {
      return question.answer(() => correct([{ ...accept, glyphs: chars.map((char) => [char, boxes[0]]) }]));
    }
    const isOneForOne = scan && chars.length === 1 && boxes.length <= 1;
    if (!isOneForOne) throw new Refusal(t("Press @ to correct this on its page."));
    return question.answer(() => correct([relabelled(difference, chars[0])]));
  }

  await refresh();
  const help = t("1 or Enter keep the scan's reading · 2 accept the e-text's · ← → skip · @ its page");
  return { node: box("stack", tools, question.node), help, refresh, key, enter };
}
