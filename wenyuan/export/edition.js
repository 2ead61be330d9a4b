// The reading edition: scrolling in columns, searching, and copying with the citation.

/** @param {string} id */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const query = byId("query");
const isVertical = () => !document.body.classList.contains("no-vertical");
const leaves = /** @type {HTMLElement[]} */ ([...main.querySelectorAll(".leaf")]);
const MOST_HIGHLIGHTS = 2000;

// Scrolling

/** @param {number} distance towards the end of the book */
function advance(distance) {
  main.scrollBy(isVertical() ? { left: -distance } : { top: distance });
}

main.addEventListener(
  "wheel",
  (event) => {
    if (isVertical() && !event.ctrlKey && Math.abs(event.deltaY) > Math.abs(event.deltaX)) {
      event.preventDefault();
      advance(event.deltaMode ? 40 * event.deltaY : event.deltaY);
    }
  },
  { passive: false },
);

document.addEventListener("keydown", (event) => {
  const isCommand = event.ctrlKey || event.metaKey;
  if ((isCommand && event.key === "f") || (event.key === "/" && event.target !== query)) {
    event.preventDefault();
    return query.select();
  }
  const screenful = 0.9 * (isVertical() ? main.clientWidth : main.clientHeight);
  const whole = main.scrollWidth + main.scrollHeight;
  const distances = new Map([
    ["PageDown", screenful],
    ["PageUp", -screenful],
  ]);
  if (event.target !== query) distances.set("Home", -whole).set("End", whole);
  if (event.target === main) distances.set(" ", event.shiftKey ? -screenful : screenful);
  const distance = distances.get(event.key);
  if (distance) {
    event.preventDefault();
    advance(distance);
  }
});

/** @param {Range} range How far it lies past the edge at which reading begins. */
function distanceOf(range) {
  const box = range.getBoundingClientRect();
  const frame = main.getBoundingClientRect();
  return isVertical() ? frame.right - box.right : box.top - frame.top;
}

/** The first character in sight, which stays in sight when a switch changes the layout. */
function firstInSight() {
  const { characters } = streams()[1];
  let low = 0;
  let high = characters.length - 1;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (distanceOf(rangeOf(characters[middle])) < 0) low = middle + 1;
    else high = middle;
  }
  return characters.length ? rangeOf(characters[low]) : undefined;
}

for (const box of /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll(".switches input"))) {
  // The layout follows a class, so that the place can be noted before it changes.
  const apply = () => document.body.classList.toggle(`no-${box.id}`, !box.checked);
  apply();
  box.addEventListener("change", () => {
    const place = firstInSight();
    apply();
    if (place) advance(distanceOf(place) - 20);
  });
}
document.querySelector("nav")?.addEventListener("click", (event) => {
  if (event.target instanceof HTMLAnchorElement) byId("menu").checked = false;
});

// Searching

/** @typedef {{ node: Text, start: number, end: number }} Character */
/** @typedef {{ text: string, characters: Character[] }} Stream `characters` has one for each code unit of `text`. */

/** @type {Map<string, string>} */
const heads = new Map();
for (const [head, ...forms] of JSON.parse(byId("forms").textContent ?? "[]")) {
  for (const form of forms) heads.set(form, head);
}

/** @param {string} char As it is searched: "" for punctuation and spaces. */
function folded(char) {
  if (!/[\p{L}\p{N}\p{Co}⿰-⿻〓○]/u.test(char)) return "";
  return heads.get(char) ?? char.normalize("NFKC").toLowerCase();
}

/** @type {Stream[] | undefined} */
let indexed;

/** The whole text, and the main text alone, in which a phrase runs across a note. */
function streams() {
  if (indexed) return indexed;
  /** @type {Stream[]} */
  const [whole, body] = [
    { text: "", characters: [] },
    { text: "", characters: [] },
  ];
  const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = /** @type {Text} */ (walker.currentNode);
    const own = node.parentElement?.closest(".note") ? [whole] : [whole, body];
    let start = 0;
    for (const char of node.data) {
      const form = folded(char);
      const character = { node, start, end: start + char.length };
      for (const stream of own) {
        stream.text += form;
        for (let unit = 0; unit < form.length; unit++) stream.characters.push(character);
      }
      start = character.end;
    }
  }
  indexed = [whole, body];
  return indexed;
}

/** @param {Character} first @param {Character} last */
function rangeOf(first, last = first) {
  const range = new Range();
  range.setStart(first.node, first.start);
  range.setEnd(last.node, last.end);
  return range;
}

/** @param {string} typed */
function find(typed) {
  /** @type {Map<Character, Range>} */
  const found = new Map();
  for (const phrase of typed
    .split(/[|｜]/)
    .map((each) => [...each].map(folded).join(""))
    .filter(Boolean)) {
    for (const { text, characters } of streams()) {
      for (let at = text.indexOf(phrase); at >= 0; at = text.indexOf(phrase, at + 1)) {
        found.set(characters[at], rangeOf(characters[at], characters[at + phrase.length - 1]));
      }
    }
  }
  return [...found.values()].sort((first, second) => first.compareBoundaryPoints(Range.START_TO_START, second));
}

let searched = { typed: "", matches: /** @type {Range[]} */ ([]), current: -1 };

/** @param {number} step */
function showMatch(step) {
  if (searched.typed !== query.value)
    searched = { typed: query.value, matches: find(query.value), current: Math.min(0, -step) };
  const { matches } = searched;
  searched.current = (searched.current + step + matches.length) % matches.length;
  const match = matches[searched.current];
  byId("count").value = query.value && `${match ? searched.current + 1 : 0} / ${matches.length}`;
  CSS.highlights?.set("found", new Highlight(...matches.slice(0, MOST_HIGHLIGHTS)));
  CSS.highlights?.set("current", new Highlight(...(match ? [match] : [])));
  if (!match) return;
  if (match.startContainer.parentElement?.closest(".note") && !byId("notes").checked) byId("notes").click();
  advance(distanceOf(match) - (isVertical() ? main.clientWidth : main.clientHeight) / 3);
}

byId("find").addEventListener("submit", (event) => {
  event.preventDefault();
  showMatch(1);
});
byId("previous").addEventListener("click", () => showMatch(-1));

// Copying

/** @param {Range} range The labels of the leaves on which it begins and ends. */
function citationOf(range) {
  /** @param {HTMLElement} leaf Whether none of the range's text comes before it. */
  function precedes(leaf) {
    const between = range.cloneRange();
    if (range.comparePoint(leaf, 0) === 0) between.setEnd(leaf, 0);
    return range.comparePoint(leaf, 0) < 0 || !between.toString().trim();
  }
  const before = leaves.findLast(precedes);
  const last = leaves.findLast((leaf) => range.comparePoint(leaf, 0) <= 0);
  const labels = new Set([before ?? leaves[0], last].map((leaf) => leaf?.dataset.label).filter(Boolean));
  return `《${document.title}》${[...labels].join("–")}`;
}

/** @param {Range} range What is shown of it, with notes in brackets. */
function shownText(range) {
  const copy = range.cloneContents();
  const hidden = [byId("notes").checked ? "" : ".note", byId("marks")?.checked === false ? "i" : ""];
  for (const selector of hidden.filter(Boolean)) {
    for (const node of copy.querySelectorAll(selector)) node.remove();
  }
  for (const note of copy.querySelectorAll(".note")) note.replaceWith(`（${note.textContent}）`);
  for (const cell of copy.querySelectorAll("td")) cell.append("\t");
  return (copy.textContent ?? "").replaceAll("）（", "").trim();
}

document.addEventListener("copy", (event) => {
  const selection = getSelection();
  const range = selection?.rangeCount ? selection.getRangeAt(0) : null;
  if (!range || range.collapsed || !main.contains(range.commonAncestorContainer)) return;
  event.clipboardData?.setData("text/plain", `${shownText(range)}\n——${citationOf(range)}`);
  event.preventDefault();
});

main.focus();
