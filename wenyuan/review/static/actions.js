// Saving. Steps reach the server in the order in which they were made, and the view is redrawn after each.

import { t } from "./language.js";
import { tell, tellError } from "./notices.js";
import { named, ServerError, send } from "./server.js";

/** `view` is null while the next one loads, so that no key acts on what is about to go. */
export const stage = { view: /** @type {View | null} */ (null), refreshFrame: async () => {} };
/** @type {Promise<unknown>} */
let queue = Promise.resolve();
let pending = 0;

/** @template Result @param {() => Promise<Result>} action @returns {Promise<Result | undefined>} */
export function enqueue(action) {
  pending++;
  document.body.ariaBusy = "true";
  const result = queue.then(action).catch((error) => void fail(error));
  queue = result.finally(() => {
    pending--;
    document.body.ariaBusy = String(pending > 0);
  });
  return result;
}

/** @param {unknown} error */
export function fail(error) {
  // The page that then loads asks for the personal link.
  if (error instanceof ServerError && error.status === 401) location.reload();
  tellError(error);
}

/** Resolves to whether it was saved. @param {() => Promise<unknown>} request */
export async function save(request, told = t("Saved")) {
  const begunAt = performance.now();
  const redraw = () => Promise.all([stage.view?.refresh(), stage.refreshFrame()]);
  const isSaved = await enqueue(async () => {
    try {
      await request();
    } catch (error) {
      if (error instanceof ServerError && error.status === 409) await redraw().catch(() => {});
      throw error;
    }
    await redraw().then(() => tell(told, begunAt), fail);
    return true;
  });
  return Boolean(isSaved);
}

/** @param {Correction[]} corrections */
export function correct(corrections) {
  const told = corrections.length > 1 ? t("Saved {0} corrections", corrections.length) : t("Saved");
  return save(() => send("correct", corrections), told);
}

/** No reading deletes the glyph. @param {Boxed & { seen: string }} glyph @param {string} char @returns {Correction} */
export function relabelled(glyph, char) {
  return { ...named(glyph), replaces: [glyph.box], seen: [glyph.seen], glyphs: char ? [[char, glyph.box]] : [] };
}
