// What an editor's keys decide. Each function gives the decisions for some letters of a page's running text.

const OPENING = "《〈「『“‘（〔";
const BREAKS = "，。、；：？！";
// These close before a break, and quotation marks after it.
const INNER = "》〉）〕";
const CLOSING = `${BREAKS}${INNER}」』”’·…—`;
/** The keys of a Latin keyboard. @type {Record<string, string>} */
const WIDE = {
  ",": "，",
  ".": "。",
  "\\": "、",
  ";": "；",
  ":": "：",
  "?": "？",
  "!": "！",
  "<": "《",
  ">": "》",
  "[": "「",
  "]": "」",
  "{": "『",
  "}": "』",
  "(": "（",
  ")": "）",
};

/** The marks for which a text stands; "" if it has anything else. @param {string} typed */
export function marksOf(typed) {
  const marks = [...typed].map((char) => WIDE[char] ?? char);
  return marks.every((mark) => (OPENING + CLOSING).includes(mark)) ? marks.join("") : "";
}

/** @param {Letter} letter Whether it is a mark that the page itself has. */
export const isPrinted = ({ char }) => /^\p{P}$/u.test(char);

/** @param {Letter} letter @param {Field} field @param {string | null} value @returns {Decision} */
export const decide = (letter, field, value) => ({ box: letter.box, field, value, was: letter.editing[field] });

/** Unicode puts each closing mark right after its opening one. @param {string} opening */
const closerOf = (opening) => String.fromCodePoint(opening.charCodeAt(0) + 1);

/** A break takes the place of another. @param {string} marks @param {string} added */
function withMark(marks, added) {
  const old = [...marks].find((mark) => BREAKS.includes(mark));
  if (BREAKS.includes(added)) {
    const inner = [...marks].filter((mark) => INNER.includes(mark)).length;
    return old ? marks.replace(old, added) : marks.slice(0, inner) + added + marks.slice(inner);
  }
  if (marks.includes(added)) return marks;
  return INNER.includes(added) ? added + marks : marks + added;
}

/** An opening mark goes before the letters, and any other after them. Around several, a mark closes itself. @param {Letter[]} letters @param {string} typed */
export function punctuating(letters, typed) {
  const first = letters[0];
  const last = letters[letters.length - 1];
  let opening = first.opening;
  let mark = last.mark;
  let opens = false;
  let closes = false;
  for (const added of typed) {
    const isOpening = OPENING.includes(added);
    if (isOpening && !opening.includes(added)) opening = added === "《" ? opening + added : added + opening;
    if (isOpening && first !== last) mark = withMark(mark, closerOf(added));
    if (!isOpening) mark = withMark(mark, added);
    opens ||= isOpening;
    closes ||= !isOpening || first !== last;
  }
  return [...(opens ? [decide(first, "opening", opening)] : []), ...(closes ? [decide(last, "mark", mark)] : [])];
}

/** Of one letter, the marks after it go first. @param {Letter[]} letters */
export function unpunctuating(letters) {
  const marks = letters.filter(({ mark }) => mark).map((letter) => decide(letter, "mark", ""));
  const openings = letters.filter(({ opening }) => opening).map((letter) => decide(letter, "opening", ""));
  return letters.length === 1 && marks.length ? marks : [...marks, ...openings];
}

/** Settle the punctuation of letters: as it is shown, or as an e-text has it. @param {Letter[]} letters @param {RunningText["offered"]} [offered] */
export function settling(letters, offered) {
  const given = new Map(offered?.map(([box, ...marks]) => [String(box), marks]));
  return letters.flatMap((letter) => {
    const [opening, mark] = offered ? (given.get(String(letter.box)) ?? ["", ""]) : [letter.opening, letter.mark];
    const decisions = [
      decide(letter, "mark", mark),
      ...(opening || letter.opening ? [decide(letter, "opening", opening)] : []),
    ];
    return decisions.filter(({ value, was }) => value !== was);
  });
}

/** Begin a paragraph at a letter, or join it to the one before. @param {Passage[]} passages @param {Letter} letter */
export function breaking(passages, letter) {
  const begins = passages.some(({ letters, goes_on }) => letters[0] === letter && !goes_on);
  return [decide(letter, "begins", begins ? "nothing" : "paragraph")];
}

/** Several letters become a passage of their own. One stands for its whole passage. @param {Passage[]} passages @param {Letter[]} letters @param {string} kind */
export function setting(passages, letters, kind) {
  const first = letters[0];
  const last = letters[letters.length - 1];
  if (first === last) {
    const own = passages.find((passage) => passage.letters.includes(first));
    return [decide(own?.letters[0] ?? first, "begins", kind)];
  }
  const starts = passages.map((passage) => passage.letters[0]);
  const every = passages.flatMap((passage) => passage.letters);
  const next = every[every.indexOf(last) + 1];
  const inside = letters.slice(1).filter((letter) => starts.includes(letter));
  const after = next && !starts.includes(next) ? [decide(next, "begins", "paragraph")] : [];
  return [decide(first, "begins", kind), ...inside.map((letter) => decide(letter, "begins", "nothing")), ...after];
}

/** Every line that holds one of the letters. @param {Letter[]} letters @param {string} kind */
export function classing(letters, kind) {
  const firsts = letters.filter((letter, index) => letter.line !== letters[index - 1]?.line);
  return firsts.map((letter) => decide(letter, "kind", kind));
}
