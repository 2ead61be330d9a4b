// Glyphs of the same shape as some others, or as an image.

import { image } from "../frame.js";
import { t } from "../language.js";
import { Refusal } from "../notices.js";
import { send } from "../server.js";
import { chosenBook } from "../session.js";
import { grid } from "./grid.js";

/** @param {Query} query */
export async function shapeView({ like = "[]", otherThan }) {
  /** @type {Glyphs} */
  const { glyphs } = await send("similar", { examples: JSON.parse(like), other_than: otherThan, within: chosenBook() });
  if (!glyphs.length) return grid(t("No other glyph has this shape."), []);
  if (!otherThan) return grid(t("The same shape, most alike first"), glyphs);
  return grid(
    t("These look like the {0} just corrected. Select those that are. Esc goes back.", otherThan),
    glyphs,
    otherThan,
  );
}

export async function imageView() {
  const file = image.files?.[0];
  if (!file) throw new Refusal(t("Choose an image of one character."));
  /** @type {Glyphs} */
  const { glyphs } = await send("image", file, { book: chosenBook() });
  const none = t("No glyph looks like the image. It should show one whole character, upright.");
  return grid(glyphs.length ? t("The same shape, most alike first") : none, glyphs);
}
