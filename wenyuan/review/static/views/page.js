// By page: the scan beside its text. Glyphs are selected here, and `page-edits.js` changes them.

import { box, button, choice, element, percent, refill } from "../dom.js";
import { centre, upright } from "../geometry.js";
import { t, translated } from "../language.js";
import { standingOf } from "../pictures.js";
import { Selection } from "../selection.js";
import { ask } from "../server.js";
import { session } from "../session.js";
import { columns } from "./columns.js";
import { shapeLink } from "./links.js";
import { PageEdits } from "./page-edits.js";
import { paging } from "./paging.js";
import { Scan } from "./scan.js";

/** @param {Page} page */
function standing({ checked_by, confirmed_by, expected_accuracy, flags }) {
  if (checked_by === null)
    return [t("{0} expected", percent(expected_accuracy, 0)), ...flags.map(translated)].join(" · ");
  const checked = checked_by ? t("checked by {0}", checked_by) : t("checked");
  return confirmed_by === null ? checked : `${checked}, ${t("confirmed by {0}", confirmed_by)}`;
}

/** The glyph nearest to one, a line further to the right or down; or, with a `step` of -1, the other way. @param {Page} page @param {number} index @param {number} step */
function acrossLines(page, index, step) {
  const [axis, away] = page.vertical ? [1, 0] : [0, 1];
  const boxes = page.glyphs.map((glyph) => upright(glyph.box, page));
  const from = centre(boxes[index]);
  const costs = boxes.map((each) => {
    const ahead = (centre(each)[away] - from[away]) * step;
    const aside = Math.abs(centre(each)[axis] - from[axis]);
    return ahead > (each[away + 2] - each[away]) / 2 ? ahead + 3 * aside : Number.POSITIVE_INFINITY;
  });
  return Number.isFinite(Math.min(...costs)) ? costs.indexOf(Math.min(...costs)) : index;
}

/** @param {PageEdits} edits */
function linesMenu(edits) {
  const items = [
    button(t("Mark as body"), () => edits.setRole("body")),
    button(t("Mark as note"), () => edits.setRole("note")),
    button(t("Mark as margin"), () => edits.setRole("margin")),
    button(t("Column earlier"), () => edits.moveLine(-1)),
    button(t("Column later"), () => edits.moveLine(1)),
    button(t("Add a column"), () => edits.begin("column")),
    button(t("Turn left and read again"), () => edits.turn(1)),
    button(t("Turn right and read again"), () => edits.turn(-1)),
  ];
  const menu = element(
    "details",
    { className: "menu" },
    element("summary", { className: "button" }, t("Layout")),
    box("items", ...items),
  );
  for (const item of items) item.addEventListener("click", () => menu.removeAttribute("open"));
  return menu;
}

/** @param {PageEdits} edits @param {Page} page */
function regionForm(edits, page) {
  const direction = choice(
    t("Direction"),
    [
      ["vertical", t("vertical")],
      ["horizontal", t("horizontal")],
    ],
    page.vertical ? "vertical" : "horizontal",
  );
  const lines = [...new Set(page.glyphs.map(({ line }) => line))];
  /** @type {[string, string][]} */
  const before = lines.map((line) => [String(line), t("before line {0}", line + 1)]);
  const place = choice(t("Place in the order"), [
    ["", t("where it lies")],
    ...before,
    [String(Math.max(0, ...lines) + 1), t("last")],
  ]);
  const read = button(t("Read it"), () => edits.readRegion(direction.value, place.value ? Number(place.value) : null));
  return [direction, place, read];
}

/** `select` is a glyph's box. `found` has the boxes of a match on each of its pages. @param {Query} query @returns {Promise<View>} */
export async function pageView(query) {
  const pages = await paging("page", query, { found: query.found });
  /** @type {Selection<PageGlyph & Named>} */
  const selection = new Selection();
  const scan = new Scan();
  const edits = new PageEdits(await ask("page", pages.page), selection, scan);
  const found = new Set(JSON.parse(query.found ?? "{}")[pages.page.name] ?? []);
  const text = box("columns scrolls");
  const status = box("status");
  const hint = box("hint");
  const region = box("tools");
  const vouching = box("tools");

  /** @param {number} index @param {{ shiftKey: boolean }} event */
  function select(index, { shiftKey }) {
    edits.cancel();
    selection.select(index, shiftKey);
  }

  function draw() {
    const { page } = edits;
    const drawn = columns(page, page.vertical ? innerHeight - 190 : innerWidth / 2);
    drawn.letters.forEach((letter, index) => {
      letter.onclick = (event) => select(index, event);
    });
    text.classList.toggle("vertical", page.vertical);
    refill(text, ...drawn.lines);
    const marks = scan.show(
      page,
      page.glyphs.map((glyph) => [glyph.box, standingOf(glyph)]),
    );
    page.glyphs.forEach((glyph, index) => {
      for (const node of [marks[index], drawn.letters[index]])
        node.classList.toggle("found", found.has(String(glyph.box)));
    });
    selection.show(
      page.glyphs.map((glyph) => ({ ...glyph, ...pages.page })),
      marks,
      drawn.letters,
    );
    status.replaceChildren(element("b", {}, page.where), " ", standing(page));
    const mayConfirm = page.checked_by !== null && page.confirmed_by === null && page.changed_by !== session.user;
    const check = page.checked_by === null ? [button(t("Mark as checked"), () => edits.vouch("check"))] : [];
    vouching.replaceChildren(...check, ...(mayConfirm ? [button(t("Confirm"), () => edits.vouch("confirm"))] : []));
  }

  async function refresh() {
    edits.page = await ask("page", pages.page);
    draw();
  }

  /** @param {KeyboardEvent} event */
  function move(event) {
    const { page } = edits;
    const [back, on, less] = page.vertical ? ["Up", "Down", "Left"] : ["Left", "Right", "Up"];
    const step = { [`Arrow${back}`]: -1, [`Arrow${on}`]: 1 }[event.key];
    edits.cancel();
    if (step || !selection.chosen.length) return selection.step(step ?? 0, event.shiftKey);
    return selection.select(acrossLines(page, selection.cursor, event.key === `Arrow${less}` ? -1 : 1));
  }

  /** @param {KeyboardEvent} event */
  function key(event) {
    if (event.key.startsWith("Page")) return pages.turn(event.key === "PageDown" ? 1 : -1);
    if (event.key.startsWith("Arrow")) return selection.items.length && move(event);
    switch (event.key) {
      case "Escape":
        edits.cancel();
        return selection.choose([]);
      case " ": {
        const next = selection.items.findIndex(
          (glyph, index) => index > selection.cursor && standingOf(glyph) === "doubtful",
        );
        return next >= 0 && select(next, { shiftKey: false });
      }
      case "+":
        return edits.insertAfter();
      case "Delete":
        return edits.delete();
      case "Enter":
        return edits.confirmGlyphs();
      case "?":
        return location.assign(shapeLink(selection.targets()));
      default:
        return Number(event.key) > 0 && edits.takeCandidate(Number(event.key) - 1);
    }
  }

  function shown() {
    const chosen = selection.items.findIndex((glyph) => String(glyph.box) === query.select);
    const first = selection.items.findIndex((glyph) => found.has(String(glyph.box)));
    if (chosen >= 0) selection.select(chosen);
    else if (first >= 0) selection.moveTo(first);
  }

  scan.onGlyph = select;
  selection.onChange = () => {
    const [glyph, other] = selection.chosen;
    hint.textContent = glyph && !other ? glyph.candidates.map((char, rank) => `${rank + 1} ${char}`).join("  ") : "";
  };
  edits.onTool = (tool) => region.replaceChildren(...(tool === "region" ? regionForm(edits, edits.page) : []));
  draw();
  const zoom = [
    button("−", () => scan.magnify(1 / 1.4), t("Zoom out")),
    button("+", () => scan.magnify(1.4), t("Zoom in")),
  ];
  const layout = [linesMenu(edits), button(t("Read a region"), () => edits.begin("region")), region];
  const tools = box("tools", ...pages.controls, ...zoom, ...layout, vouching, status, hint);
  const node = box("stack", tools, box("spread", scan.node, text));
  node.dataset.page = `${pages.page.book}/${pages.page.name}`;
  const help = t(
    "Type to relabel, split or merge · drag or + insert · Enter confirm · Space next doubt · Ctrl+wheel zoom",
  );
  return { node, help, refresh, shown, key, enter: (typed) => edits.enter(typed) };
}
