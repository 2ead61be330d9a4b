// What the server answers, and what a view is.

/** Left, top, right and bottom. */
type Box = number[];
type Named = { book: string; name: string };
type Cited = Named & { label: string; where: string };
type Boxed = Named & { box: Box };

type PageGlyph = {
  char: string;
  box: Box;
  line: number;
  /** 0 in the main text, 1 in the right half of a note, and 2 in the left. */
  half: number;
  region: string;
  confidence: number;
  checked: boolean;
  seen: string;
  candidates: string[];
};
type Glyph = PageGlyph & Cited & { before: string; after: string; rare: Record<string, Box> };
type Glyphs = { glyphs: Glyph[]; total: number };

type Sheet = Cited & {
  width: number;
  height: number;
  turns: number;
  vertical: boolean;
  state: string;
  glyphs: PageGlyph[];
};
type Page = Sheet & {
  unread: Box[];
  flags: string[];
  expected_accuracy: number;
  checked_by: string | null;
  confirmed_by: string | null;
  changed_by: string | null;
};
type Listed = Named & { label: string | null; expected: number };

type Correction = Named & {
  replaces: Box[];
  seen: string[];
  glyphs: [string, Box][];
  state?: string;
  after?: Box;
  before?: Box;
};
type Difference = Glyph & {
  key: string;
  kind: string;
  verdict: string;
  scan: string;
  transcript: string;
  comes_first: boolean;
  boxes: Box[];
  accept: Correction | null;
  refuse: Correction | null;
};
type Hit = Glyph & { match: string; punctuation: string; parts?: (Cited & { boxes: Box[]; chars: string[] })[] };

type Field = "opening" | "mark" | "begins" | "kind";
type Letter = Pick<PageGlyph, "char" | "box" | "seen" | "line" | "confidence"> & {
  kind: string;
  opening: string;
  mark: string;
  space: string;
  is_note?: boolean;
  editing: Record<Field, string | null>;
};
type Passage = { kind: string; level: number; goes_on: boolean; letters: Letter[] };
type RunningText = Cited & {
  own_label: string;
  passages: Passage[];
  asides: Letter[][];
  offered: [Box, string, string][];
};
type Decision = { box: Box; field: Field; value: string | null; was: string | null };

type Step = { id: string; kind: string; places: (Cited & { boxes: Box[]; was: string; now: string })[] };
type Job = {
  id: string;
  kind: string;
  title: string;
  state: string;
  messages: string[];
  progress?: { what: string; done: number; total: number | null };
};
type Counts = Record<"pages" | "glyphs" | "checked" | "doubtful" | "pages_checked" | "pages_confirmed", number>;
type Book = Counts & { book: string; expected_accuracy: number | null; failed: number };
type Estimate = Record<"lines" | "glyphs" | "errors" | "rate" | "low" | "high", number>;

type Query = Record<string, string | undefined>;
type Content = Node | string;

/** `key` and `enter` are called at the key press, so they act on what the user then sees. */
type View = {
  node: HTMLElement;
  help?: string;
  /** Fetch again and redraw, keeping the choice and the scroll position. */
  refresh(): Promise<void>;
  /** Called once it is in the document. */
  shown?(): void;
  key?(event: KeyboardEvent): unknown;
  /** Resolves to whether the text was saved. */
  enter?(typed: string): Promise<boolean>;
  /** For text that needs no Enter. Returns whether it took it. */
  typed?(text: string): boolean;
};
