// Undo and redo. A step whose glyphs are out of sight is shown first.

import { enqueue, save } from "./actions.js";
import { box, button, element, find, isInSight } from "./dom.js";
import { around } from "./geometry.js";
import { t } from "./language.js";
import { tell } from "./notices.js";
import { picture } from "./pictures.js";
import { keyOf } from "./selection.js";
import { ask, send } from "./server.js";

const MOST_PICTURES = 8;
const KINDS = {
  glyphs: () => t("a correction"),
  lines: () => t("a change to the lines"),
  check: () => t("the check of the page"),
  confirm: () => t("the confirmation of the page"),
  edition: () => t("punctuation or structure"),
  label: () => t("the label of the leaf"),
  sample: () => t("an answer in the sample"),
  dismiss: () => t("keeping the scan's text"),
};
/** The direction and the id of the step that is being shown. */
let offered = "";

export function withdrawOffer() {
  offered = "";
  find("#step").hidden = true;
}

/** @param {Step} step */
function describe({ kind, places }) {
  const [{ was, now, where }] = places;
  const what = kind === "glyphs" ? `${was || "∅"} → ${now || "∅"}` : KINDS[/** @type {keyof KINDS} */ (kind)]();
  return `${what}${places.length > 1 ? ` ×${places.length}` : ""} (${where})`;
}

/** @param {Step["places"][number]} place */
function isShown(place) {
  const isOpen = find("#view > *")?.dataset.page === `${place.book}/${place.name}`;
  if (!place.boxes.length) return isOpen;
  const keys = place.boxes.map((each) => keyOf({ ...place, box: each }));
  const nodes = [...document.querySelectorAll("#view [data-key]")];
  // A glyph that was deleted is shown nowhere, so its page must do.
  if (!nodes.some((node) => node.getAttribute("data-key") === keys[0])) return isOpen;
  const inSight = new Set(nodes.filter(isInSight).map((node) => node.getAttribute("data-key")));
  return keys.every((key) => inSight.has(key));
}

/** @param {Step} step @param {"undo" | "redo"} direction */
function offer(step, direction) {
  offered = direction + step.id;
  const glyphs = step.places.flatMap((place) => place.boxes.map((each) => picture(place, around(each, 0.3))));
  const question = direction === "undo" ? t("Undo {0}?", describe(step)) : t("Redo {0}?", describe(step));
  const yes = button(direction === "undo" ? t("Undo (Ctrl Z)") : t("Redo (Ctrl Y)"), () => retrace(direction));
  const buttons = box("tools", yes, button(t("Leave it (Esc)"), withdrawOffer));
  find("#step").replaceChildren(element("p", {}, question), box("tools", ...glyphs.slice(0, MOST_PICTURES)), buttons);
  find("#step").hidden = false;
}

/** @param {"undo" | "redo"} direction */
export async function retrace(direction) {
  const seen = offered;
  /** @type {{ step: Step | null } | undefined} */
  const found = await enqueue(() => ask("step", { direction }));
  const step = found?.step;
  if (found && !step) tell(direction === "undo" ? t("Nothing to undo") : t("Nothing to redo"));
  if (!step) return;
  if (seen !== direction + step.id && !step.places.every(isShown)) return offer(step, direction);
  withdrawOffer();
  const told = direction === "undo" ? t("Undone: {0}", describe(step)) : t("Redone: {0}", describe(step));
  await save(() => send("step", null, { direction, id: step.id }), told);
}
