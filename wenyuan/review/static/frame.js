// The header and the footer.

import { enqueue } from "./actions.js";
import { button, choice, element, find } from "./dom.js";
import { LANGUAGES, language, t } from "./language.js";
import { notice } from "./notices.js";
import { ask, link, send } from "./server.js";
import { chooseBook, chosenBook, loadSession, session } from "./session.js";
import { retrace } from "./undo.js";

/** Each is opened by Alt and its place here. */
export const TABS = ["library", "doubt", "character", "page", "worst", "difference", "team", "edition", "sample"];
export const entry = element("input", { id: "entry", autocomplete: "off" });
export const query = element("input", { id: "query", type: "search" });
export const image = element("input", { id: "image", type: "file", accept: "image/*" });
export const help = element("span", { id: "keys" });
const books = element("select", { id: "book" });
const bar = element("progress", { id: "bar", value: 0 });
const counts = element("span", { id: "counts" });

function tabNames() {
  const names = [t("Library"), t("By doubt"), t("By character"), t("By page"), t("Worst pages")];
  return [...names, t("E-text"), t("Progress"), t("Edition"), t("Sample")];
}

/** @param {{ reopen(): void, changeBook(): void }} app */
export function drawFrame({ reopen, changeBook }) {
  document.documentElement.lang = language();
  const tabs = TABS.map((name, number) =>
    element("a", { href: `#${name}`, title: `Alt ${number}` }, tabNames()[number]),
  );
  Object.assign(books, { ariaLabel: t("Book") });
  books.onchange = () => {
    chooseBook(books.value);
    changeBook();
  };
  Object.assign(query, { placeholder: t("Search ( / )"), ariaLabel: t("Search") });
  const search = element("form", {}, query);
  search.onsubmit = (event) => {
    event.preventDefault();
    location.hash = link("search", { query: query.value });
    entry.focus();
  };
  image.onchange = () => {
    location.hash = link("image", { chosen: Date.now() });
  };
  const shape = element("label", { className: "button", title: t("Find the shape in an image") }, t("Shape…"), image);
  const languages = choice("Language 语言", LANGUAGES, language());
  languages.onchange = () => {
    localStorage.setItem("language", languages.value);
    drawFrame({ reopen, changeBook });
    reopen();
  };
  const title = element("h1", { title: session.name }, "文淵");
  find("header").replaceChildren(title, element("nav", {}, ...tabs), books, search, shape, languages, ...signOut());

  Object.assign(entry, { placeholder: t("Type the reading, then Enter"), ariaLabel: t("Reading") });
  const steps = [
    button(t("Undo"), () => retrace("undo"), "Ctrl Z"),
    button(t("Redo"), () => retrace("redo"), "Ctrl Y"),
  ];
  const tally = element("div", { id: "tally" }, bar, counts);
  find("footer").replaceChildren(entry, element("div", { id: "told" }, notice, help), ...steps, tally);
}

function signOut() {
  const leave = () => enqueue(() => send("logout").then(() => location.reload()));
  return session.user ? [button(t("Sign out"), leave, session.user)] : [];
}

/** The list of books, and the progress of the chosen one. */
export async function refreshFrame() {
  await loadSession();
  const names = ["", ...session.books];
  const options = names.map((value) => element("option", { value }, value || t("All books")));
  if (options.map((each) => each.text).join() !== [...books.options].map((each) => each.text).join()) {
    books.replaceChildren(...options);
  }
  books.value = chosenBook();
  /** @type {Counts} */
  const { glyphs, checked, doubtful } = await ask("progress", { book: chosenBook() });
  Object.assign(bar, { max: glyphs || 1, value: checked });
  counts.textContent = t("{0} checked · {1} doubtful · {2} characters", checked, doubtful, glyphs);
}
