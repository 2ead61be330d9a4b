// Routing and the keyboard.
// The entry field keeps the focus, so that an input method can start at any time. Keys are commands while it is empty.

import { enqueue, fail, stage } from "./actions.js";
import { box, find } from "./dom.js";
import { drawFrame, entry, help, query, refreshFrame, TABS } from "./frame.js";
import { t } from "./language.js";
import { clearOldNotice, Refusal, tellError } from "./notices.js";
import { loadSession, session } from "./session.js";
import { retrace, withdrawOffer } from "./undo.js";
import { bookView } from "./views/book.js";
import { characterView } from "./views/character.js";
import { differenceView } from "./views/difference.js";
import { doubtView } from "./views/doubt.js";
import { editionView } from "./views/edition.js";
import { libraryView } from "./views/library.js";
import { pageView } from "./views/page.js";
import { sampleView } from "./views/sample.js";
import { searchView } from "./views/search.js";
import { imageView, shapeView } from "./views/shape.js";
import { teamView, worstView } from "./views/team.js";

/** @type {Map<string, (query: Query) => Promise<View>>} */
const VIEWS = new Map(
  Object.entries({
    library: libraryView,
    book: bookView,
    doubt: doubtView,
    character: characterView,
    page: pageView,
    worst: worstView,
    difference: differenceView,
    team: teamView,
    edition: editionView,
    sample: sampleView,
    search: searchView,
    shape: shapeView,
    image: imageView,
  }),
);
const NEED_NO_BOOK = ["library", "book", "search"];
const COMMANDS = /^(Arrow.*|Page.*|Enter|Delete|Backspace|Escape|[ \d*+=?@])$/;
let opening = 0;

function route() {
  const [name, given] = location.hash.slice(1).split("?");
  return { name: VIEWS.has(name) ? name : "library", given: Object.fromEntries(new URLSearchParams(given)) };
}

/** @param {string} text @returns {View} */
const message = (text) => ({ node: box("document", text), refresh: async () => {} });

function open() {
  const { name, given } = route();
  const own = ++opening;
  stage.view = null;
  withdrawOffer();
  clearOldNotice();
  return enqueue(async () => {
    if (own !== opening) return;
    await refreshFrame();
    const hasWork = session.books.length || NEED_NO_BOOK.includes(name);
    const make = hasWork ? VIEWS.get(name) : undefined;
    const view = await make?.(given).catch((error) => {
      fail(error);
      return message(error.message);
    });
    if (own === opening) show(name, view ?? message(t("There is no book yet. Add one in the Library.")));
  });
}

/** @param {string} name @param {View} view */
function show(name, view) {
  find("#view").replaceChildren(view.node);
  help.textContent = view.help ?? "";
  entry.classList.toggle("unused", !(view.enter || view.typed));
  for (const tab of document.querySelectorAll("nav a")) {
    tab.classList.toggle("current", tab.getAttribute("href") === `#${name}`);
  }
  stage.view = view;
  view.shown?.();
  // A view that arrives late must not take the keys from someone who has begun a search.
  if (document.activeElement !== query) entry.focus();
}

/** A view of one page or book gives way to the chosen book's. */
function changeBook() {
  const { name, given } = route();
  if (given.book || given.offset) history.replaceState(null, "", `#${name === "book" ? "library" : name}`);
  open();
}

/** The text stays in the field unless it is saved. */
async function submit() {
  const typed = entry.value;
  const saving = stage.view?.enter?.(typed);
  if (!saving) return;
  entry.value = "";
  if (!(await saving)) entry.value = typed + entry.value;
}

/** @param {KeyboardEvent} event @returns {(() => unknown) | undefined} */
function commandOf(event) {
  const { key, target } = event;
  const control = (event.ctrlKey || event.metaKey) && key.toLowerCase();
  const tab = event.altKey && TABS[Number(event.code.replace("Digit", ""))];
  if (tab) return () => location.assign(`#${tab}`);
  if (target === entry && entry.value) {
    if (key === "Escape") return () => entry.setRangeText("", 0, entry.value.length);
    return key === "Enter" ? submit : undefined;
  }
  if (target !== entry && target !== document.body) return undefined;
  if (control === "z" || control === "y") {
    return () => event.repeat || retrace(event.shiftKey || control === "y" ? "redo" : "undo");
  }
  if (key === "/") return () => query.select();
  if (key === "Escape" && !find("#step").hidden) return withdrawOffer;
  if (control || event.altKey || !COMMANDS.test(key)) return undefined;
  return () => {
    withdrawOffer();
    // A key that is held down moves on, but changes nothing twice.
    return event.repeat && !/^(Arrow|Page)/.test(key) ? undefined : stage.view?.key?.(event);
  };
}

document.addEventListener("keydown", (event) => {
  const command = event.isComposing || event.keyCode === 229 ? undefined : commandOf(event);
  if (command) {
    event.preventDefault();
    clearOldNotice();
    command();
  }
});

function offerTyped() {
  if (entry.value && stage.view?.typed?.(entry.value)) entry.value = "";
}
entry.addEventListener("input", (event) => (event instanceof InputEvent && event.isComposing) || offerTyped());
entry.addEventListener("compositionend", offerTyped);

document.addEventListener("click", (event) => {
  const isField = event.target instanceof Element && event.target.closest("select, input, textarea, label, .document");
  if (!isField) entry.focus();
});
document.addEventListener("change", (event) => event.target instanceof HTMLSelectElement && entry.focus());
document.addEventListener("pointerdown", clearOldNotice);

/** A handler refuses by throwing, wherever it is called from. @param {Event} event @param {unknown} error */
function tellRefusal(event, error) {
  tellError(error);
  if (error instanceof Refusal) event.preventDefault();
}
window.addEventListener("error", (event) => event.error && tellRefusal(event, event.error));
window.addEventListener("unhandledrejection", (event) => tellRefusal(event, event.reason));
window.addEventListener("hashchange", open);

stage.refreshFrame = refreshFrame;
await enqueue(loadSession);
drawFrame({ reopen: open, changeBook });
open();
