// How far the work has come, who has taken what, and which pages need it most.

import { ask, chosenBook, element, link, onPage, percent, save } from "./common.js";

function table(title, heads, rows) {
  const row = (tag) => (cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell.toLocaleString && !cell.nodeType ? cell.toLocaleString() : cell)));
  return rows.length ? [element("h2", {}, title), element("table", {}, row("th")(heads), ...rows.map(row("td")))] : [];
}

export async function teamView(_, { act, show }) {
  const { books, people, taken } = await ask("team");
  const button = (label, action) => element("button", { onclick: () => act(() => action().then(show)) }, label);
  const named = (name) => name || "not logged in";

  function taker(book) {
    const [first, last] = ["first page", "last page"].map((placeholder) => element("input", { placeholder, ariaLabel: placeholder, size: 10 }));
    async function take() {
      const { pages } = await ask("pages", { book });
      const name = ({ value }) => pages.find((page) => page.label && page.label === value.trim())?.name ?? value.trim();
      await save("take", { book, first: name(first), last: name(last) });
    }
    return element("span", { className: "tools" }, first, last, button("Take", take));
  }

  const byBook = books.map((each) => [
    element("a", { href: link("page", { book: each.book }) }, each.book),
    each.pages,
    each.pages_checked,
    each.pages_confirmed,
    percent(each.checked, each.glyphs),
    percent(each.expected_right, each.glyphs - each.checked),
    each.doubtful,
    taker(each.book),
  ]);
  const byPerson = people.map((each) => [named(each.name), each.glyphs, each.pages_checked, each.pages_confirmed]);
  const claims = taken.map(({ id, by, pages: [book, first, last] }) => [book, `${first || "first"} to ${last || "last"}`, named(by), button("Release", () => save("release", null, { id }))]);
  const tables = [
    ...table("Books", ["book", "pages", "checked", "confirmed", "glyphs checked", "of the rest, expected right", "doubts", ""], byBook),
    ...table("People", ["name", "glyphs answered", "pages checked", "pages confirmed"], byPerson),
    ...table("Taken", ["book", "pages", "by", ""], claims),
  ];
  return { nodes: [element("div", { className: "hits" }, ...tables)], help: "Your doubts come from the pages that you have taken" };
}

export async function worstView() {
  const { pages } = await ask("pages", { book: chosenBook(), order: "worst" });
  const rows = pages.map((page) => [element("a", { href: link("page", onPage(page)) }, `${page.book} ${page.name}`), page.label ?? "", percent(page.expected, 1)]);
  const listed = table("Unchecked pages, worst first", ["page", "leaf", "expected right"], rows);
  return { nodes: [element("div", { className: "hits" }, ...(rows.length ? listed : ["Every page has been checked."]))] };
}
