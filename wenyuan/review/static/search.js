// The matches of a phrase.

import { around, ask, chosenBook, element, link, onPage, picture } from "./common.js";
import { moved } from "./grids.js";

const BATCH = 120;
const LAYERS = { all: "Everywhere", main: "Main text", notes: "Notes" };

function hit(found) {
  const text = element("span", {}, found.before, element("b", {}, found.match), found.after);
  if (!found.parts) return element("div", { className: "hit" }, text, element("small", {}, found.where));
  // Each page of a match keeps its marks when it is turned to.
  const marked = JSON.stringify(Object.fromEntries(found.parts.map(({ name, boxes }) => [name, boxes.join(";")])));
  const href = link("page", { ...onPage(found), marked });
  return element("a", { className: "hit", href }, picture(found, around(found.box, 0.1)), text, element("small", {}, found.parts.map(({ where }) => where).join(" – ")));
}

export async function searchView({ query = "", layer = "all", offset = 0 }) {
  if (!query.trim()) return { nodes: [element("div", { className: "hits" }, "Type a phrase. ? stands for any character, and a space divides terms.")] };
  const first = Number(offset);
  const { glyphs, total } = await ask("search", { query, layer, offset, book: chosenBook(), documents: true });
  const hits = glyphs.map(hit);
  const at = (start) => start >= 0 && start < total && link("search", { query, layer, offset: start });
  const steps = { PageUp: at(first - BATCH), PageDown: at(first + BATCH) };
  const layers = Object.entries(LAYERS).map(([name, label]) => element(name === layer ? "b" : "a", { href: link("search", { query, layer: name }) }, label));
  const turns = [["Previous", steps.PageUp], ["Next", steps.PageDown]].flatMap(([label, href]) => (href ? [element("a", { href }, label)] : []));
  const count = `${total.toLocaleString()} found${total > hits.length ? `; ${first + 1} to ${first + hits.length}` : ""}`;
  let cursor = moved(0, hits);

  function key({ key }) {
    if (steps[key]) location.hash = steps[key];
    if (key === "Enter") hits[cursor]?.click();
    cursor = moved(cursor, hits, key);
  }

  const title = element("h2", { className: "tools" }, element("span", {}, count), ...layers, ...turns);
  return { nodes: [element("div", { className: "hits" }, title, ...hits)], help: "↑ ↓ move · Enter show on the scan · PgUp PgDn", key };
}
