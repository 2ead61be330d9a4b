// How far the work has come, who has taken what, and which pages need it most.

import { save } from "../actions.js";
import { box, button, element, percent, refill, table } from "../dom.js";
import { t } from "../language.js";
import { ask, link, named, send } from "../server.js";
import { chosenBook } from "../session.js";

/** @param {string} name */
const nameOf = (name) => name || t("not logged in");

/** Nothing, if it has no rows. @param {string} title @param {string[]} heads @param {(Content | number)[][]} rows */
export const section = (title, heads, rows) => (rows.length ? [element("h2", {}, title), table(heads, rows)] : []);

/** @param {string} book */
function taker(book) {
  const ends = [t("first page"), t("last page")].map((text) =>
    element("input", { placeholder: text, ariaLabel: text, size: 10 }),
  );
  async function take() {
    /** @type {{ pages: Listed[] }} */
    const { pages } = await ask("pages", { book });
    const [first, last] = ends.map(
      ({ value }) => pages.find(({ label }) => label && label === value.trim())?.name ?? value.trim(),
    );
    await send("take", { book, first, last });
  }
  return box(
    "tools",
    ...ends,
    button(t("Take"), () => save(take)),
  );
}

/** @returns {Promise<View>} */
export async function teamView() {
  const node = box("document");
  /** @type {Map<string, HTMLElement>} They keep what was typed in them. */
  const takers = new Map();

  async function refresh() {
    /** @type {{ books: (Book & { expected_right: number })[], people: (Counts & { name: string })[], taken: { id: string, by: string, pages: string[] }[] }} */
    const { books, people, taken } = await ask("team", { book: chosenBook() });
    const byBook = books.map((each) => {
      const own = takers.get(each.book) ?? taker(each.book);
      takers.set(each.book, own);
      const shares = [each.checked / (each.glyphs || 1), each.expected_right / (each.glyphs - each.checked || 1)];
      const name = element("a", { href: link("page", { book: each.book }) }, each.book);
      return [
        name,
        each.pages,
        each.pages_checked,
        each.pages_confirmed,
        ...shares.map((share) => percent(share)),
        each.doubtful,
        own,
      ];
    });
    const byPerson = people.map((each) => [nameOf(each.name), each.glyphs, each.pages_checked, each.pages_confirmed]);
    const claims = taken.map(({ id, by, pages: [book, first, last] }) => {
      const release = button(t("Release"), () => save(() => send("release", null, { id })));
      return [book, `${first || t("first page")} – ${last || t("last page")}`, nameOf(by), release];
    });
    const pages = [t("pages checked"), t("pages confirmed")];
    const heads = [
      t("Book"),
      t("pages"),
      ...pages,
      t("characters checked"),
      t("of the rest, expected right"),
      t("doubtful"),
      "",
    ];
    refill(
      node,
      ...section(t("Books"), heads, byBook),
      ...section(t("People"), [t("name"), t("characters checked"), ...pages], byPerson),
      ...section(t("Taken"), [t("Book"), t("pages"), t("name"), ""], claims),
    );
  }

  await refresh();
  return { node, refresh, help: t("Your doubts come from the pages that you have taken.") };
}

/** @returns {Promise<View>} */
export async function worstView() {
  const node = box("document");

  async function refresh() {
    /** @type {{ pages: Listed[] }} */
    const { pages } = await ask("pages", { book: chosenBook(), order: "worst" });
    const rows = pages.map((page) => [
      element("a", { href: link("page", named(page)) }, `${page.book} ${page.name}`),
      page.label ?? "",
      percent(page.expected),
    ]);
    const listed = section(t("Unchecked pages, worst first"), [t("Page"), t("Leaf"), t("expected accuracy")], rows);
    refill(node, ...(rows.length ? listed : [t("Every page has been checked.")]));
  }

  await refresh();
  return { node, refresh };
}
