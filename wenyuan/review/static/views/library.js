// The books of the archive, and adding more.

import { save } from "../actions.js";
import { box, button, element, percent, refill } from "../dom.js";
import { t } from "../language.js";
import { ask, link, send } from "../server.js";
import { session } from "../session.js";
import { following, jobNodes } from "./jobs.js";
import { section } from "./team.js";
import { dropped, picked, upload } from "./uploads.js";

/** @param {string} label @param {Partial<Omit<HTMLInputElement, "style">>} properties */
function picker(label, properties) {
  const input = element("input", { type: "file", multiple: true, ...properties });
  input.onchange = () => {
    const given = picked(input.files);
    input.value = "";
    return upload(given);
  };
  return element("label", { className: "button" }, label, input);
}

function intake() {
  const address = element("input", {
    type: "url",
    required: true,
    size: 44,
    placeholder: t("A IIIF address"),
    ariaLabel: t("A IIIF address"),
  });
  const form = element("form", { className: "tools" }, address, element("button", {}, t("Add")));
  form.onsubmit = async (event) => {
    event.preventDefault();
    const { value } = address;
    address.value = "";
    if (!(await save(() => send("address", { address: value }), ""))) address.value = value;
  };
  const pickers = [
    picker(t("Choose files…"), { id: "files" }),
    picker(t("Choose a folder…"), { id: "folder", webkitdirectory: true }),
  ];
  const limit = element(
    "small",
    {},
    t("A file may have up to {0} GB. It is kept inside the archive.", session.largest_file / 2 ** 30),
  );
  return box(
    "intake",
    element("p", {}, t("Drop PDFs, ZIPs or a folder of scans here")),
    box("tools", ...pickers, form),
    limit,
  );
}

/** @param {Book} book */
function bookRow(book) {
  const name = element("a", { href: link("book", { book: book.book }) }, book.book);
  const failed = element("span", { className: book.failed ? "error" : "" }, String(book.failed));
  const checked = element("progress", {
    max: book.glyphs || 1,
    value: book.checked,
    title: percent(book.checked / (book.glyphs || 1)),
  });
  return [
    name,
    book.pages,
    failed,
    book.glyphs,
    book.expected_accuracy === null ? "" : percent(book.expected_accuracy),
    checked,
  ];
}

/** @returns {Promise<View>} */
export async function libraryView() {
  const lists = box("lists");
  const node = box(
    "document",
    session.is_lead ? intake() : element("p", {}, t("only a lead may add, read again or remove books")),
    lists,
  );
  node.ondragover = (event) => event.preventDefault();
  node.ondrop = async (event) => {
    event.preventDefault();
    if (session.is_lead && event.dataTransfer) await upload(await dropped(event.dataTransfer));
  };

  /** @param {{ books: Book[], jobs: Job[], removed: { step: number, book: string, pages: number }[] }} library */
  function draw({ books, jobs, removed }) {
    const heads = [t("Book"), t("pages"), t("failed"), t("characters"), t("expected accuracy"), t("checked")];
    const gone = removed.map(({ step, book, pages }) => {
      const restore = button(t("Restore"), () => save(() => send("restore", null, { step }), ""));
      return [book, pages, session.is_lead ? restore : ""];
    });
    refill(
      lists,
      ...jobNodes(jobs.filter(({ kind, state }) => kind === "digitize" || state !== "done")),
      ...section(t("Books"), heads, books.map(bookRow)),
      ...section(t("Removed"), [t("Book"), t("pages"), ""], gone),
    );
  }

  return { node, ...(await following(node, () => ask("library"), draw)) };
}
