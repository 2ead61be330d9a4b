// What the views share. Text reaches the page only as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);
const DOUBTFUL = 0.9;
// Undo belongs to a tab, and outlasts a reload. A copy of a tab inherits its storage, and so takes a new name.
const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
if (!isReload || !sessionStorage.tab) sessionStorage.tab = crypto.getRandomValues(new Uint32Array(2)).join("");

export function element(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const node = Object.assign(document.createElement(tag), rest);
  Object.assign(node.style, style);
  node.append(...children);
  return node;
}

// Parameters without a value are left out, and a list is repeated.
export function parameters(query) {
  const pairs = Object.entries(query).flatMap(([name, value]) => (name === "also" ? [value].flat() : [value]).map((each) => [name, each]));
  return new URLSearchParams(pairs.filter(([, value]) => value !== undefined && value !== null && value !== ""));
}

async function answer(address, options) {
  const response = await fetch(address, { ...options, headers: { "X-Tab": sessionStorage.tab } }).catch(() => {
    throw new Error("The server does not answer. Check your last step when `wenyuan review` runs again.");
  });
  const body = await response.json().catch(() => ({ error: "The server could not answer this." }));
  if (!response.ok) throw Object.assign(new Error(body.error), { isStale: response.status === 409 });
  return body;
}

export const ask = (name, query = {}) => answer(`/api/${name}?${parameters(query)}`);
export const send = (name, body, query = {}) => answer(`/api/${name}?${parameters(query)}`, { method: "POST", body });
export const chosenBook = () => byId("book").value;

export function notify(text, isError = false) {
  Object.assign(byId("notice"), { textContent: text, className: isError ? "error" : "" });
}

export const percent = (part, whole) => `${whole ? (Math.floor((1000 * part) / whole) / 10).toFixed(1) : 0}%`;

export function showProgress({ glyphs, checked, doubtful, expected_right }) {
  Object.assign(byId("bar"), { max: glyphs || 1, value: checked });
  const counts = [checked, doubtful, glyphs].map((count) => count.toLocaleString());
  byId("counts").textContent = `${counts[0]} checked · ${counts[1]} doubtful · ${counts[2]} glyphs`;
  byId("counts").title = `Of the others, ${percent(expected_right, glyphs - checked)} are expected to be right`;
}

export async function save(route, body, query) {
  showProgress(await send(route, JSON.stringify(body), query));
  notify(body?.length > 1 ? `Saved ${body.length} corrections` : "Saved");
}

export const correct = (edits) => save("correct", edits);
export const onPage = ({ book, name }) => ({ book, name });

// No reading deletes the glyph.
export const relabel = (glyph, char) => ({
  ...onPage(glyph),
  replaces: [glyph.box],
  seen: [glyph.seen],
  glyphs: char ? [[char, glyph.box]] : [],
});

export const link = (view, query) => `#${view}?${parameters(query)}`;
export const placeOf = (glyph) => link("page", { ...onPage(glyph), boxes: (glyph.boxes ?? [glyph.box]).join(";") });
export const stateOf = (glyph) => (glyph.checked ? "checked" : glyph.confidence < DOUBTFUL ? "doubtful" : "");
export const shapeQuery = ([first, ...others]) => ({ ...onPage(first), box: first.box, also: others.map(({ page, box }) => `${page}:${box}`) });

// The box grown to a square, with a margin of so many of its sides.
export function around([left, top, right, bottom], across, down = across) {
  const side = Math.max(right - left, bottom - top, 24);
  const [x, y] = [(left + right) / 2, (top + bottom) / 2];
  const [width, height] = [side * (0.5 + across), side * (0.5 + down)];
  return [Math.max(0, x - width), Math.max(0, y - height), x + width, y + height].map(Math.round);
}

// A box of a scan [width, height] after so many quarter turns anticlockwise.
export function turned(box, [width, height], turns) {
  if (turns % 4 === 0) return box;
  return turned([box[1], width - box[2], box[3], width - box[0]], [height, width], turns - 1);
}

export const pictureAddress = (page, box) => `/picture?${parameters({ ...onPage(page), box, upright: true })}`;

export function picture(page, box) {
  const src = pictureAddress(page, box);
  const onerror = () => answer(src).catch((error) => notify(error.message, true));
  return element("img", { loading: "lazy", alt: "", src, onerror });
}

export function mark(box, [left, top, right, bottom], className) {
  const [x, y] = [(pixels) => `${(100 * pixels) / (right - left)}%`, (pixels) => `${(100 * pixels) / (bottom - top)}%`];
  const style = { left: x(box[0] - left), top: y(box[1] - top), width: x(box[2] - box[0]), height: y(box[3] - box[1]) };
  return element("div", { className: `mark ${className}`, style });
}
