// Links from glyphs to their page, and to others of their shape.

import { t } from "../language.js";
import { link, named, send } from "../server.js";
import { chosenBook } from "../session.js";

/** @param {Boxed[]} glyphs */
export const examplesOf = (glyphs) => glyphs.map((glyph) => ({ ...named(glyph), box: glyph.box }));

/** @param {Boxed[]} glyphs @param {string} [otherThan] */
export const shapeLink = (glyphs, otherThan) => link("shape", { like: JSON.stringify(examplesOf(glyphs)), otherThan });

/** @param {Boxed} glyph */
export const pageLink = (glyph) => link("page", { ...named(glyph), select: glyph.box });

/** Says how many glyphs look like these and are not read as `char`; "" if none. @param {Boxed[]} corrected @param {string} char */
export async function lookAlikesNotice(corrected, char) {
  const { total } = await send("similar", { examples: examplesOf(corrected), other_than: char, within: chosenBook() });
  return total ? t("{0} look-alikes of {1} are read otherwise: press =", total, char) : "";
}
