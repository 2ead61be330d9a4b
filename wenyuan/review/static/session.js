// Who is here, and which book they have chosen.

import { ask } from "./server.js";

export const session = { name: "", user: "", is_lead: false, largest_file: 0, books: /** @type {string[]} */ ([]) };

export async function loadSession() {
  Object.assign(session, await ask("session"));
}

const choiceKey = () => `book ${location.pathname} ${session.name}`;

/** "" stands for all. A tab keeps its own choice, and a new tab begins with the last that was made. */
export function chosenBook() {
  const book = sessionStorage.getItem(choiceKey()) ?? localStorage.getItem(choiceKey()) ?? "";
  return session.books.includes(book) ? book : "";
}

/** @param {string} book */
export function chooseBook(book) {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(choiceKey(), book);
}
