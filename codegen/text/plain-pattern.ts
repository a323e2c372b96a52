/**
 * Reads the everyday part of Go's pattern syntax, which means the same to JavaScript, and decides whether a
 * backtracking matcher is safe on it. It is when no two ways through the pattern reach one place on one text: then each
 * place is tried at most once per character.
 */

/** Bits 0 to 127 are ASCII, and bit 128 is everything else. */
type Characters = bigint;

const span = (from: number, to: number): Characters => (1n << BigInt(to + 1)) - (1n << BigInt(from));
const only = (char: string): Characters => 1n << BigInt(char.charCodeAt(0));

const ANY = span(0, 128);
const DIGITS = span(48, 57);
const SHORTHANDS = new Map<string, [Characters, string]>([
  ["\\d", [DIGITS, "\\d"]],
  ["\\w", [DIGITS | span(65, 90) | span(97, 122) | only("_"), "\\w"]],
  ["\\s", [span(9, 10) | span(12, 13) | only(" "), "\\t\\n\\f\\r "]],
]);

const CHARACTER = String.raw`\\[!-/:-@[-\x60{-~]|[ -Z^-~]`;
const CLASS_ITEM = new RegExp(String.raw`(\\[dws])(?!-[^\]])|(${CHARACTER})(?:-(${CHARACTER}))?`, "y");
const LITERAL = /\\[!-/:-@[-`{-~]|(?![$()*+.?^{|}])[ -Z^-~]/y;
const REPEAT = /[*+?]|\{(0|[1-9]\d{0,3})(?:(,)(0|[1-9]\d{0,3})?)?\}/y;

const LONGEST = 1000;
const MOST_REPEATS = 1000;
const LONGEST_RUN = 64;
const MOST_COMPARISONS = 20_000;

/** A part of a pattern: the places where it can start and end, and its JavaScript spelling. */
interface Part {
  first: number[];
  last: number[];
  optional: boolean;
  /** The largest product of nested repeat counts, which Go limits. */
  repeats: number;
  text: string;
}

const empty = (text: string): Part => ({ first: [], last: [], optional: true, repeats: 1, text });
const spelt = (char: string): string => `\\x${char.charCodeAt(char.length - 1).toString(16)}`;

class Reader {
  /** What each place matches, and the places that can come next. Place 0 is before the match. */
  private readonly accepts: Characters[] = [ANY];
  private readonly follows: number[][] = [[]];
  private at = 0;
  private plain = true;
  private ambiguous = false;
  private readonly source: string;

  constructor(source: string) {
    this.source = source;
  }

  read(): { text: string; safe: boolean } | undefined {
    const branches = this.branches();
    if (!this.plain || this.at < this.source.length) return undefined;
    const whole = this.either(branches);
    const anchored = branches.every(({ text }) => text.startsWith("^"));
    this.link([0], anchored ? whole.first : [0, ...whole.first]);
    return { text: whole.text, safe: !this.ambiguous && !this.pathsMeet() };
  }

  private take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    const match = pattern.exec(this.source);
    if (match) this.at = pattern.lastIndex;
    return match;
  }

  private skip(text: string): boolean {
    const found = this.source.startsWith(text, this.at);
    if (found) this.at += text.length;
    return found;
  }

  private link(from: number[], to: number[]): void {
    for (const place of from) {
      const next = this.follows[place]!;
      this.ambiguous ||= to.some((each) => next.includes(each));
      if (!this.ambiguous) next.push(...to);
    }
  }

  private place(characters: Characters, text: string): Part {
    const place = this.accepts.push(characters) - 1;
    this.follows.push([]);
    return { first: [place], last: [place], optional: false, repeats: 1, text };
  }

  private branches(): Part[] {
    const branches = [this.sequence()];
    while (this.plain && this.skip("|")) branches.push(this.sequence());
    return branches;
  }

  private either(branches: Part[]): Part {
    return branches.reduce((a, b) => {
      this.ambiguous ||= a.optional && b.optional;
      const [first, last] = [a.first.concat(b.first), a.last.concat(b.last)];
      const repeats = Math.max(a.repeats, b.repeats);
      return { first, last, optional: a.optional || b.optional, repeats, text: `${a.text}|${b.text}` };
    });
  }

  private sequence(): Part {
    let whole = empty("");
    while (this.plain && this.at < this.source.length && !"|)".includes(this.source.charAt(this.at))) {
      const next = this.skip("^") ? empty("^") : this.skip("$") ? empty("$") : this.repeated(this.atom());
      this.link(whole.last, next.first);
      whole = {
        first: whole.optional ? whole.first.concat(next.first) : whole.first,
        last: next.optional ? whole.last.concat(next.last) : next.last,
        optional: whole.optional && next.optional,
        repeats: Math.max(whole.repeats, next.repeats),
        text: whole.text + next.text,
      };
    }
    return whole;
  }

  /** A counted repeat is judged as an endless one, which has every path that it has, unless it is short and exact. */
  private repeated(part: Part): Part {
    const [text, from, comma, to] = this.take(REPEAT) ?? [];
    if (text === undefined) return part;
    const least = Number(from ?? text === "+");
    const most = text === "?" ? 1 : from !== undefined && !comma ? least : Number(to ?? Infinity);
    const repeats = part.repeats * Math.max(1, most === Infinity ? least : most);
    this.plain &&= least <= most && repeats <= MOST_REPEATS;
    this.ambiguous ||= part.optional;
    if (least === most && most <= LONGEST_RUN && !part.text.startsWith("(")) {
      let { last } = part;
      for (let count = 1; count < most; count++) {
        const { first } = this.place(this.accepts.at(-1) ?? ANY, "");
        this.link(last, first);
        last = first;
      }
      return { ...part, last, optional: least === 0, repeats, text: part.text + text };
    }
    if (most > 1) this.link(part.last, part.first);
    return { ...part, optional: part.optional || least === 0, repeats, text: part.text + text };
  }

  private atom(): Part {
    if (this.skip("(")) {
      this.skip("?:");
      const inner = this.either(this.branches());
      this.plain &&= this.skip(")");
      return { ...inner, text: `(?:${inner.text})` };
    }
    if (this.skip("[")) return this.characterClass();
    if (this.skip(".")) return this.place(ANY ^ only("\n"), "[^\\n]");
    for (const [name, [characters, text]] of SHORTHANDS)
      if (this.skip(name)) return this.place(characters, `[${text}]`);
    const literal = this.take(LITERAL)?.[0];
    this.plain &&= literal !== undefined;
    return literal === undefined ? empty("") : this.place(only(literal.slice(-1)), spelt(literal));
  }

  private characterClass(): Part {
    const negated = this.skip("^");
    let characters = 0n;
    let text = "";
    for (let item = this.take(CLASS_ITEM); item; item = this.take(CLASS_ITEM)) {
      const [, shorthand = "", from = "", to = from] = item;
      const [low, high] = [from.charCodeAt(from.length - 1), to.charCodeAt(to.length - 1)];
      this.plain &&= !(low > high);
      const [more, spelling] = SHORTHANDS.get(shorthand) ?? [span(low, high), `${spelt(from)}-${spelt(to)}`];
      characters |= more;
      text += spelling;
    }
    this.plain &&= text !== "" && this.skip("]");
    return this.place(negated ? ANY ^ characters : characters, `[${negated ? "^" : ""}${text}]`);
  }

  /** Follows every two paths that part on one character, to see whether they come together again. */
  private pathsMeet(): boolean {
    const { accepts, follows } = this;
    const count = accepts.length;
    const pairs = new Set(accepts.map((_, place) => place * count + place));
    let comparisons = 0;
    for (const pair of pairs) {
      const [a, b] = [Math.floor(pair / count), pair % count];
      for (const nextA of follows[a]!) {
        for (const nextB of follows[b]!) {
          if (++comparisons > MOST_COMPARISONS) return true;
          if ((a === b && nextA >= nextB) || (accepts[nextA]! & accepts[nextB]!) === 0n) continue;
          if (nextA === nextB) return true;
          pairs.add(Math.min(nextA, nextB) * count + Math.max(nextA, nextB));
        }
      }
    }
    return false;
  }
}

/** Undefined unless the pattern is plain, and so certainly valid. `native` is there when it matches in linear time. */
export function readPlainPattern(source: string): { native?: RegExp } | undefined {
  const pattern = source.length <= LONGEST ? new Reader(source).read() : undefined;
  return pattern && (pattern.safe ? { native: new RegExp(pattern.text, "u") } : {});
}
