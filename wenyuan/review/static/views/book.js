// One book: its record, its accuracy and progress, its exports, and reading it again or removing it.

import { save } from "../actions.js";
import { box, button, choice, element, percent, refill } from "../dom.js";
import { t, translated } from "../language.js";
import { ask, link, send } from "../server.js";
import { chooseBook, session } from "../session.js";
import { following, jobNodes } from "./jobs.js";
import { sampled } from "./sample.js";
import { section } from "./team.js";

/**
 * @typedef {Book & {
 *   record: Record<string, string>, problem: string, flags: Record<string, number>,
 *   failures: { page: string, error: string }[], sampled: Estimate | null, jobs: Job[],
 * }} Details
 */

/** @returns {[string, string][]} */
const formats = () => [
  ["html", t("Reading edition (HTML)")],
  ["docx", "Word"],
  ["pdf", t("Searchable PDF")],
  ["txt", t("Plain text")],
  ["tei", "TEI"],
  ["mandoku", "Mandoku"],
  ["xlsx", t("Tables (Excel)")],
  ["parquet", "Parquet"],
  ["page", "PAGE"],
  ["alto", "ALTO"],
  ["hocr", "hOCR"],
  ["mets", "METS"],
];

/** Only the fields that were changed are saved. @param {string} book @param {Record<string, string>} record */
function recordForm(book, record) {
  const inputs = Object.entries(record).map(([name, defaultValue]) => element("input", { name, defaultValue }));
  const labelled = inputs.map((input) => element("label", {}, translated(input.name), input));
  const form = element("form", { className: "record" }, ...labelled, element("button", {}, t("Save the record")));
  form.onsubmit = async (event) => {
    event.preventDefault();
    const changed = inputs.filter((input) => input.value !== input.defaultValue);
    const fields = Object.fromEntries(changed.map(({ name, value }) => [name, value]));
    if (!(await save(() => send("record", { book, fields })))) return;
    for (const input of changed) input.defaultValue = fields[input.name];
  };
  return form;
}

/** @param {Details} details */
function figuresOf(details) {
  const { pages, glyphs, checked, pages_checked, pages_confirmed, expected_accuracy } = details;
  const flags = Object.entries(details.flags).map(([flag, count]) => [translated(flag), count]);
  const failures = details.failures.map(({ page, error }) => [page, translated(error)]);
  return [
    element(
      "p",
      {},
      t("{0} pages, {1} characters. Expected accuracy {2}.", pages, glyphs, percent(expected_accuracy ?? 0)),
    ),
    element(
      "p",
      {},
      t("{0} characters checked. {1} pages checked, and {2} confirmed.", checked, pages_checked, pages_confirmed),
    ),
    element("p", {}, sampled(details.sampled)),
    element("p", { className: "error" }, details.problem),
    ...section(t("Flags"), ["", t("pages")], flags),
    ...section(t("Failed pages"), [t("Page"), t("cause")], failures),
  ];
}

/** @param {string} book */
function leadButtons(book) {
  async function remove() {
    if (!confirm(t("Remove {0}? It can be restored from the Library.", book))) return;
    location.assign("#library");
    await save(() => send("remove", null, { book }), "");
  }
  const again = button(t("Read again"), () => save(() => send("reread", null, { book }), ""));
  return session.is_lead ? [again, button(t("Remove"), remove)] : [];
}

/** @param {Query} query @returns {Promise<View>} */
export async function bookView({ book = "" }) {
  const figures = box("figures");
  const jobs = box("lists");
  const record = box("");
  const format = choice(t("Format"), formats());
  const views = Object.entries({ doubt: t("Proofread"), edition: t("Edition"), sample: t("Sample") }).map(
    ([view, label]) => element("a", { href: link(view), className: "button", onclick: () => chooseBook(book) }, label),
  );
  const make = button(t("Export"), () => save(() => send("export", null, { book, format: format.value }), ""));
  const tools = box("tools", ...views, format, make, box("tools end", ...leadButtons(book)));
  const node = box("document", element("h1", {}, book), tools, jobs, box("halves", record, figures));

  /** @param {Details} details */
  function draw(details) {
    if (!record.firstChild) record.append(recordForm(book, details.record));
    refill(figures, ...figuresOf(details));
    refill(jobs, ...jobNodes(details.jobs.filter(({ kind }) => kind !== "remove")));
  }

  return { node, ...(await following(node, () => ask("book", { book }), draw)) };
}
