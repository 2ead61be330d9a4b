// Going from page to page of a book.

import { button, element } from "../dom.js";
import { t } from "../language.js";
import { Refusal } from "../notices.js";
import { ask, link, named } from "../server.js";
import { chosenBook } from "../session.js";

/** @type {Named | undefined} A view that names no page opens the one that was last open. */
let last;

/** @param {string} view @param {Query} query @param {Query} kept what the other pages' addresses get too */
export async function paging(view, { book, name }, kept = {}) {
  const isLast = !book && last && [last.book, ""].includes(chosenBook());
  /** @type {{ pages: Listed[] }} */
  const { pages } = await ask("pages", { book: book ?? (isLast ? last?.book : chosenBook()) }).catch(() =>
    ask("pages"),
  );
  const wanted = isLast ? last?.name : name;
  const place = pages.findIndex((each) => each.name === wanted);
  if (name && place < 0) throw new Refusal(t("there is no such page"));
  const own = pages[Math.max(0, place)];
  last = named(own);

  /** @param {Named | undefined} page */
  const goTo = (page) => page && location.assign(link(view, { ...named(page), ...kept }));
  const turn = (/** @type {number} */ step) => goTo(pages[pages.indexOf(own) + step]);

  const labels = element(
    "datalist",
    { id: "labels" },
    ...pages.map((each) => element("option", { value: each.label || each.name })),
  );
  const chooser = element("input", { ariaLabel: t("Page"), size: 12, placeholder: own.label || own.name });
  chooser.setAttribute("list", labels.id);
  chooser.onchange = () => {
    const plain = (/** @type {string | null} */ label) => (label ?? "").replace(/[\s[\]]/g, "");
    const typed = plain(chooser.value);
    const exact = pages.find((each) => [each.name, each.label].map(plain).includes(typed));
    const found = exact ?? pages.find((each) => plain(each.label).includes(typed));
    if (!found) throw new Refusal(t("No page is labelled {0}.", chooser.value));
    goTo(found);
  };
  const controls = [button("‹", () => turn(-1), t("Previous")), chooser, labels, button("›", () => turn(1), t("Next"))];
  return { page: named(own), controls, turn };
}
