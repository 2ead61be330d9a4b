// From what was typed to readings, one for each glyph.

const LEFT_BY_AN_INPUT_METHOD = /[\p{Script=Latin}\p{Script=Bopomofo}\p{Nd}']/u;
// A description in brackets, or a character with its variation selector.
const PART = /\[[^\]]+\]|.[\ufe00-\ufe0f\u{e0100}-\u{e01ef}]*/gu;
const parts = (sign) => (/^[⿲⿳]/.test(sign) ? 3 : /^[⿰-⿻]/.test(sign) ? 2 : 0);

export function readings(typed) {
  const text = typed.replace(/\s/g, "");
  const isLiteral = text.startsWith("\\");
  if (!isLiteral && LEFT_BY_AN_INPUT_METHOD.test(text)) {
    throw new Error(`Nothing was saved: “${text}” has letters or digits. If the page has them, begin with \\`);
  }
  const found = [];
  let awaited = 0; // the parts that a sequence such as ⿰木目 still lacks
  for (const part of text.slice(isLiteral ? 1 : 0).match(PART) ?? []) {
    found.push(awaited ? found.pop() + part : part);
    awaited = Math.max(0, awaited - 1) + parts(part);
  }
  if (awaited) throw new Error(`Nothing was saved: ${found.at(-1)} lacks a part`);
  if (!found.length) throw new Error("Nothing was typed. Delete removes a glyph");
  return found;
}
