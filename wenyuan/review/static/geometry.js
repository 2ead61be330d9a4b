// Boxes. The server's lie on the scan as it is; what the app shows is upright.

/** @param {Box[]} boxes */
export function union(boxes) {
  return [0, 1, 2, 3].map((side) => (side < 2 ? Math.min : Math.max)(...boxes.map((box) => box[side])));
}

/** @param {Box} box */
export const centre = (box) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];

/** @param {Box} box */
export const longerSide = (box) => Math.max(box[2] - box[0], box[3] - box[1]);

/** The box grown to a square, with a margin of so many of its sides. @param {Box} box @param {number} across */
export function around(box, across, down = across) {
  const side = Math.max(longerSide(box), 24);
  const [x, y] = centre(box);
  const width = side * (0.5 + across);
  const height = side * (0.5 + down);
  return [Math.max(0, x - width), Math.max(0, y - height), x + width, y + height].map(Math.round);
}

/**
 * A box of a scan after so many quarter turns anticlockwise.
 * @param {Box} box @param {number[]} size @param {number} turns @returns {Box}
 */
function turned(box, [width, height], turns) {
  if (turns % 4 === 0) return box;
  return turned([box[1], width - box[2], box[3], width - box[0]], [height, width], turns - 1);
}

/** @param {Sheet} page */
export const uprightSize = ({ width, height, turns }) => (turns % 2 ? [height, width] : [width, height]);

/** @param {Box} box @param {Sheet} page */
export const upright = (box, page) => turned(box, [page.width, page.height], page.turns);

/** @param {Box} box @param {Sheet} page */
export const onScan = (box, page) => turned(box, uprightSize(page), 4 - page.turns);

/** @param {Box} box @param {Sheet} page */
export const within = (box, { width, height }) =>
  box.map((side, index) => Math.max(0, Math.min(side, index % 2 ? height : width)));

/** An even share of an upright box for each character, along the line. @param {Box} box @param {string[]} chars @param {Sheet} page */
export function divided(box, chars, page) {
  const axis = Number(page.vertical);
  const edge = (/** @type {number} */ index) =>
    Math.floor(box[axis] + ((box[axis + 2] - box[axis]) * index) / chars.length);
  return chars.map((char, index) => {
    const share = box.with(axis, edge(index)).with(axis + 2, Math.max(edge(index) + 1, edge(index + 1)));
    return /** @type {[string, Box]} */ ([char, onScan(share, page)]);
  });
}
