// Making elements. Text reaches the page only as text nodes, never as markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<Omit<HTMLElementTagNameMap[Tag], "style">> & { style?: Partial<CSSStyleDeclaration> }} properties
 * @param {Content[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const node = document.createElement(tag);
  Object.assign(node, rest);
  Object.assign(node.style, style);
  node.append(...children);
  return node;
}

/** @param {string} className @param {Content[]} children */
export const box = (className, ...children) => element("div", { className }, ...children);

/** @param {string} selector */
export const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** A double click presses it once. @param {Content} label @param {() => unknown} action */
export function button(label, action, title = "") {
  const onclick = (/** @type {MouseEvent} */ event) => event.detail < 2 && action();
  return element("button", { type: "button", title, onclick }, label);
}

/** @param {string} label @param {[string, string][]} options each one's value and text @param {string} value */
export function choice(label, options, value = options[0][0]) {
  const listed = options.map(([each, text]) => element("option", { value: each, selected: each === value }, text));
  return element("select", { ariaLabel: label, title: label }, ...listed);
}

/** @param {string[]} heads @param {(Content | number)[][]} rows */
export function table(heads, rows) {
  /** @param {Content | number} value */
  const cell = (value) => element("td", {}, typeof value === "number" ? value.toLocaleString() : value);
  const head = element("tr", {}, ...heads.map((text) => element("th", {}, text)));
  return element("table", {}, head, ...rows.map((row) => element("tr", {}, ...row.map(cell))));
}

/** Whether an element's middle can be seen in the pane that scrolls it. @param {Element} node */
export function isInSight(node) {
  const { left, top, width, height } = node.getBoundingClientRect();
  const frame = (node.closest(".scrolls") ?? document.body).getBoundingClientRect();
  const x = left + width / 2;
  const y = top + height / 2;
  return node.isConnected && width > 0 && frame.left <= x && x <= frame.right && frame.top <= y && y <= frame.bottom;
}

/** Redraw a pane where it is scrolled to. @param {HTMLElement} pane @param {Content[]} children */
export function refill(pane, ...children) {
  const { scrollLeft, scrollTop } = pane;
  pane.replaceChildren(...children);
  pane.scrollTo(scrollLeft, scrollTop);
}

/** Never rounded up to what it has not reached. @param {number} share */
export const percent = (share, digits = 1) =>
  `${(Math.floor(share * 10 ** (digits + 2) + 1e-6) / 10 ** digits).toFixed(digits)}%`;
