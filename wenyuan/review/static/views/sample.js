// The acceptance check: lines drawn at random, and the error rate that the answers show.

import { save } from "../actions.js";
import { box, button, element, percent } from "../dom.js";
import { t } from "../language.js";
import { Selection } from "../selection.js";
import { ask, link, named, send } from "../server.js";
import { chosenBook, session } from "../session.js";
import { columns } from "./columns.js";

// Nobody has read a line that has been shown for fewer milliseconds than this.
const READING_TIME = 500;

/** @param {Estimate | null} estimate */
export function sampled(estimate) {
  if (!estimate) return t("No line has been sampled yet.");
  const [rate, low, high] = [estimate.rate, estimate.low, estimate.high].map((share) => `${(100 * share).toFixed(2)}%`);
  const accuracy = percent(1 - estimate.rate, 2);
  return t(
    "Accuracy {0}. Error rate {1} (95% interval {2} to {3}), from {4} lines.",
    accuracy,
    rate,
    low,
    high,
    estimate.lines,
  );
}

/** @param {Query} query @returns {Promise<View>} */
export async function sampleView(query) {
  const book = query.book ?? (chosenBook() || session.books[0]);
  /** @type {Selection<PageGlyph & Named>} The characters that are wrong. */
  const wrong = new Selection();
  const missing = element("input", { type: "number", min: "0", max: "200", value: "0", id: "missing" });
  const pane = box("columns scrolls");
  const result = element("p", { id: "estimate" });
  const place = element("a");
  /** @type {{ page: Sheet | null, line: number, estimate: Estimate | null }} */
  let due;
  let shownAt = 0;

  async function refresh() {
    const before = due;
    due = await ask("sample", { book });
    const { page } = due;
    result.textContent = sampled(due.estimate);
    if (!page) return pane.replaceChildren(t("Every line has been sampled."));
    if (before?.page?.name !== page.name || before.line !== due.line) missing.value = "0";
    const { lines, letters } = columns(page, page.vertical ? innerHeight - 140 : innerWidth - 520, 0);
    letters.forEach((letter, index) => {
      letter.className = "";
      letter.onclick = () => wrong.toggle(index);
    });
    pane.classList.toggle("vertical", page.vertical);
    pane.replaceChildren(...lines);
    wrong.show(
      page.glyphs.map((glyph) => ({ ...glyph, ...named(page) })),
      letters,
    );
    Object.assign(place, {
      href: link("page", { ...named(page), select: page.glyphs[0].box }),
      textContent: page.where,
    });
    shownAt = performance.now();
  }

  async function answer() {
    const { page, line } = due;
    if (!page || performance.now() < shownAt + READING_TIME) return;
    shownAt = Number.POSITIVE_INFINITY;
    const found = { wrong: wrong.chosen.map((glyph) => glyph.box), missing: Number(missing.value) };
    await save(() => send("sample", { ...named(page), state: page.state, line, ...found }));
    shownAt = performance.now();
  }

  /** @param {KeyboardEvent} event */
  function key({ key }) {
    if (key === "Enter") answer();
    if (key === " ") wrong.toggle(wrong.cursor);
    if (key === "+") missing.stepUp();
    if (key.startsWith("Arrow")) wrong.moveTo(wrong.cursor + (/Down|Right/.test(key) ? 1 : -1));
  }

  await refresh();
  const side = box(
    "answers",
    element("h2", {}, t("Acceptance check: {0}", book)),
    place,
    element("p", {}, t("Click each character that is wrong or should not be there. Nothing is corrected here.")),
    element("label", {}, t("Missing characters"), " ", missing),
    button(t("Next line (Enter)"), answer),
    result,
    element("a", { href: "api/report" }, t("Download the report")),
  );
  return {
    node: box("sample", pane, side),
    help: t("Click or Space wrong · + one is missing · Enter next line"),
    refresh,
    key,
  };
}
