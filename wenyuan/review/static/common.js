// What the views share. Text reaches the page only as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);
export const DOUBTFUL = 0.9;

export function element(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const node = Object.assign(document.createElement(tag), rest);
  Object.assign(node.style, style);
  node.append(...children);
  return node;
}

async function answer(request) {
  const response = await request;
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

export const ask = (name, query = {}) => answer(fetch(`/api/${name}?${new URLSearchParams(query)}`));
export const send = (name, body) => answer(fetch(`/api/${name}`, { method: "POST", body }));

export function notify(text, isError = false) {
  Object.assign(byId("notice"), { textContent: text, className: isError ? "error" : "" });
}

export function showProgress({ glyphs, checked, doubtful }) {
  Object.assign(byId("bar"), { max: checked + doubtful || 1, value: checked });
  const counts = [checked, doubtful, glyphs].map((count) => count.toLocaleString());
  byId("counts").textContent = `${counts[0]} checked · ${counts[1]} doubtful · ${counts[2]} glyphs`;
}

export async function correct(edits) {
  showProgress(await send("correct", JSON.stringify(edits)));
  notify(edits.length > 1 ? `Saved ${edits.length} corrections` : "Saved");
}

// No reading deletes the glyph.
export const relabel = (glyph, char) => ({
  page: glyph.page,
  replaces: [glyph.box],
  glyphs: char ? [[char, glyph.box]] : [],
});

export const link = (view, query) => `#${view}?${new URLSearchParams(query)}`;
export const placeOf = (glyph) => link("page", { page: glyph.page, boxes: (glyph.boxes ?? [glyph.box]).join(";") });
export const shapeOf = (glyph, more) => link("shape", { page: glyph.page, box: glyph.box, ...more });
export const stateOf = (glyph) => (glyph.checked ? "checked" : glyph.confidence < DOUBTFUL ? "doubtful" : "");

// The box grown to a square, with a margin of so many of its sides.
export function around([left, top, right, bottom], across, down = across) {
  const side = Math.max(right - left, bottom - top, 24);
  const [x, y] = [(left + right) / 2, (top + bottom) / 2];
  const [width, height] = [side * (0.5 + across), side * (0.5 + down)];
  return [Math.max(0, x - width), Math.max(0, y - height), x + width, y + height].map(Math.round);
}

export function picture(page, box) {
  return element("img", { loading: "lazy", alt: "", src: `/picture?page=${page}${box ? `&box=${box}` : ""}` });
}

export function mark(box, [left, top, right, bottom], className) {
  const [x, y] = [(pixels) => `${(100 * pixels) / (right - left)}%`, (pixels) => `${(100 * pixels) / (bottom - top)}%`];
  const style = { left: x(box[0] - left), top: y(box[1] - top), width: x(box[2] - box[0]), height: y(box[3] - box[1]) };
  return element("div", { className: `mark ${className}`, style });
}
