import {
  COLLECTION_STYLE,
  EVENT_ID,
  type Event,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  YAMLException,
} from "js-yaml";
import { LIMITS, ReadError, tooDeep } from "./limits.ts";

// js-yaml reads YAML 1.2, and kubectl an older dialect that is laxer in some places and stricter in others.
// What only kubectl takes is respelt and parsed again. What only js-yaml takes is refused.

interface Edit {
  at: number;
  removed: number;
  inserted: string;
}

export interface EventStream {
  events: Event[];
  /** The respelt text that the events point into. */
  text: string;
  /** The offset in the text as it was written. */
  original(this: void, offset: number): number;
}

/** Each edit costs another parse, so this bounds the characters parsed for one document. */
const RESPELLING_BUDGET = 32_000_000;
const FORBIDDEN = /[^\t\n\r -~\u0085\u00a0-\ufffd]/;
const STRAY = "this does not fit what comes before it: check the indentation, and for a missing colon or ---";
const TABS = "tab characters must not be used in indentation";
const UNDER_INDENTED = "deficient indentation";

const insert = (at: number, inserted: string): Edit => ({ at, removed: 0, inserted });
const lineStart = (text: string, at: number) => (at === 0 ? 0 : text.lastIndexOf("\n", at - 1) + 1);

/** The edit that gets js-yaml past something that kubectl takes. */
function editFor(reason: string, text: string, at: number): Edit | undefined {
  if (at >= text.length) return undefined;
  const start = lineStart(text, at);
  const before = text.slice(start, at);
  const opensLine = before.trim() === "";
  if (reason === UNDER_INDENTED) {
    if (opensLine) return insert(start, " ".repeat(before.length + 32));
    // In mid-line, the complaint is about a tab between tokens.
    const tab = /\t(?= *$)/.exec(before) ?? /(?<=: *)\t/.exec(before);
    return tab ? { at: start + tab.index, removed: 1, inserted: " " } : undefined;
  }
  if (text[at] === "#" && opensLine && at > start) return { at: start, removed: before.length, inserted: "" };
  if (reason.startsWith("missed comma") && /^-[,\]}]/.test(text.slice(at, at + 2)))
    return { at, removed: 1, inserted: "'-'" };
  if (text[at] === "#" && /["'[\]{},|>+\-\d]/.test(text.charAt(at - 1))) return insert(at, " ");
  if (reason === "unknown escape sequence" && text[at] === "'") return { at: at - 1, removed: 1, inserted: "" };
  const aliasKey = /\*[\w-]+(?=:\s+$)/.exec(before);
  return aliasKey ? insert(start + aliasKey.index + aliasKey[0].length, " ") : undefined;
}

function checkScalar(text: string, event: ScalarEvent, inFlow: boolean): Edit | undefined {
  const { style, valueStart, valueEnd, tagEnd } = event;
  if (inFlow && tagEnd >= 0 && /\S/.test(text.charAt(tagEnd)))
    throw new ReadError("a space must follow this tag", tagEnd);
  if (valueStart < 0) return undefined;
  const written = text.slice(valueStart, valueEnd);
  const isPlain = style === SCALAR_STYLE.PLAIN;
  const isQuoted = style === SCALAR_STYLE.DOUBLE_QUOTED || style === SCALAR_STYLE.SINGLE_QUOTED;
  // kubectl takes Unicode's line and paragraph separators for line breaks.
  const separator = written.search(isPlain ? /[\u2028\u2029]/ : /[ \t][\u2028\u2029]|(?<=[\u2028\u2029])[ \t]/);
  if (separator >= 0 && (isPlain || isQuoted))
    return { at: valueStart + separator, removed: 1, inserted: isPlain ? "\n" : "" };
  if (style === SCALAR_STYLE.DOUBLE_QUOTED) {
    for (const { 0: escape, index } of written.matchAll(/\\(?:(?:u|U0000)[dD][89a-fA-F]..|.)/gs))
      if (escape === "\\/" || escape.length > 2)
        throw new ReadError(`kubectl takes the escape ${escape} only in JSON`, valueStart + index);
  }
  if (!isPlain && !isQuoted && /^[ \n]*\t/.test(written)) {
    const header = text.slice(lineStart(text, valueStart - 1), valueStart);
    if (!/[|>][-+]?\d/.test(header))
      throw new ReadError(
        "a block that starts with a tab needs its indentation stated, as in |2",
        valueStart + written.indexOf("\t"),
      );
  }
  if (!isPlain || !inFlow) return undefined;
  if (written.startsWith("?")) return insert(valueStart + 1, " ");
  const indicator = written.search(/^:|\?/);
  if (indicator >= 0)
    throw new ReadError(
      `inside [ ] or { }, text with this "${written[indicator]}" needs quotes`,
      valueStart + indicator,
    );
  if (!/^:[,[\]{}]/.test(text.slice(valueEnd, valueEnd + 2))) return undefined;
  return { at: valueStart, removed: written.length + 1, inserted: `'${written.replaceAll("'", "''")}:'` };
}

/** Between the tokens of block YAML, kubectl takes no tab where a key could start, unless plain text may continue there. */
function checkTabs(text: string, from: number, to: number, afterPlain: number | undefined): void {
  const gap = text.slice(from, to);
  for (const { 0: found, index } of gap.matchAll(/^ *(?:[-?] +)*[-?]?\t/gm)) {
    if (index === 0 && from !== lineStart(text, from)) continue;
    const continues =
      afterPlain !== undefined && found.length > afterPlain + 1 && !/\S/.test(gap.slice(0, index + found.length));
    if (!continues) throw new ReadError(TABS, from + index + found.length - 1);
  }
}

function checkEvents(text: string, events: Event[]): Edit | undefined {
  const hasTabs = text.includes("\t");
  /** The column of each open block collection; -1 for a flow collection. */
  const columns: number[] = [];
  let gapStart = 0;
  let afterPlain: number | undefined;
  const reach = (start: number, end: number, plainIn?: number) => {
    if (!hasTabs || start < 0) return;
    if (columns.at(-1) !== -1 && gapStart >= 0) checkTabs(text, gapStart, start, afterPlain);
    [gapStart, afterPlain] = [end, plainIn];
  };
  for (const event of events) {
    if (event.type === EVENT_ID.DOCUMENT) continue;
    if (event.type === EVENT_ID.POP) {
      // The parser does not say where a flow collection closes, so the gap after one is not checked.
      if (columns.pop() === -1) gapStart = -1;
      continue;
    }
    if (event.anchorStart >= 0 && /[^\w-]/.test(text.slice(event.anchorStart, event.anchorEnd)))
      throw new ReadError("an anchor's name may hold only letters, digits, - and _", event.anchorStart);
    if (event.type === EVENT_ID.ALIAS) reach(event.anchorStart, event.anchorEnd);
    else if (event.type === EVENT_ID.SCALAR) {
      const edit = checkScalar(text, event, columns.at(-1) === -1);
      if (edit) return edit;
      reach(event.valueStart, event.valueEnd, event.style === SCALAR_STYLE.PLAIN ? columns.at(-1) : undefined);
    } else if (event.style === COLLECTION_STYLE.FLOW) {
      reach(event.start, event.start);
      columns.push(-1);
    } else columns.push(event.start - lineStart(text, event.start));
  }
  reach(text.length, text.length);
  return undefined;
}

/** The events of one document as kubectl reads it. JSON needs none of the dialect's corrections. */
export function readEvents(written: string, isJson: boolean): EventStream {
  const edits: Edit[] = [];
  const original = (offset: number) =>
    edits.reduceRight(
      (at, edit) => (at <= edit.at ? at : Math.max(edit.at, at - edit.inserted.length + edit.removed)),
      offset,
    );
  // kubectl stops reading a document at `...`.
  const end = isJson ? -1 : written.search(/(?<=\n)\.\.\.\s/);
  let text = isJson ? written : written.slice(0, end < 0 ? undefined : end).replaceAll("\u0085", "\n");
  const forbidden = isJson ? -1 : text.search(FORBIDDEN);
  if (forbidden >= 0) {
    const code = text.charCodeAt(forbidden).toString(16).toUpperCase().padStart(4, "0");
    throw new ReadError(`the control character U+${code} is not allowed`, forbidden);
  }
  for (let spent = 0; ; spent += text.length + 1000) {
    let edit: Edit | undefined;
    try {
      // js-yaml counts the scalars at the bottom, and a block mapping's first key, as levels.
      const events = parseEvents(text, { maxDepth: LIMITS.depth + 3 });
      edit = isJson ? undefined : checkEvents(text, events);
      if (!edit) return { events, text, original };
    } catch (error) {
      if (error instanceof ReadError) throw new ReadError(error.message, original(error.offset));
      if (!(error instanceof YAMLException)) throw error;
      const at = error.mark?.position ?? 0;
      if (error.reason.includes("maxDepth")) throw tooDeep(original(at));
      edit = editFor(error.reason, text, at);
      const unclosed = error.reason === UNDER_INDENTED || error.reason.startsWith("unexpected end");
      if (!edit && error.reason === UNDER_INDENTED && at < text.length) throw new ReadError(TABS, original(at));
      if (!edit && unclosed)
        throw new ReadError("a quote or bracket is not closed before this", original(edits[0]?.at ?? at));
      if (!edit && error.reason.startsWith("end of the stream")) throw new ReadError(STRAY, original(at));
      if (!edit) throw new ReadError(error.reason, original(at));
    }
    if (spent > RESPELLING_BUDGET)
      throw new ReadError(
        "too many lines like this one break the rules of YAML 1.2; indent or quote them",
        original(edit.at),
      );
    text = text.slice(0, edit.at) + edit.inserted + text.slice(edit.at + edit.removed);
    edits.push(edit);
  }
}
