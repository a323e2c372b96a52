import { readFileSync } from "node:fs";
import { SourceMap, type SourceMapping } from "node:module";
import { dirname, relative, resolve } from "node:path";
import type { TemplatePlace } from "../spec/cel.ts";
import type { Site } from "../spec/origin.ts";
import { spanAt } from "../text/code-frame.ts";
import type { Bundle } from "./bundle.ts";
import type { Diagnostic, Finding, Pointer, SourceRange } from "./diagnostic.ts";
import { SCRIPT_NAME } from "./script.ts";

/** A source file as template literals and editors see it: no byte order mark, and LF line ends. */
export const readSource = (file: string): string =>
  new TextDecoder().decode(readFileSync(file)).replace(/\r\n?/g, "\n");

interface Place {
  file: string;
  text: string;
  offset: number;
}

const FRAME = new RegExp(`${SCRIPT_NAME}:(\\d+):(\\d+)`);

function rangeOf({ file, text, offset }: Place, length: number): SourceRange {
  const before = text.slice(0, offset);
  return {
    file: relative(".", file),
    line: before.split("\n").length,
    column: offset - before.lastIndexOf("\n"),
    length,
  };
}

/** Where the bracket that opens first after `from` closes. Brackets in strings can only make the answer wider. */
function callEnd(text: string, from: number): number {
  let depth = 0;
  for (const { 0: bracket, index } of text.slice(from).matchAll(/[()]/g)) {
    depth += bracket === "(" ? 1 : -1;
    if (depth <= 0) return from + index;
  }
  return text.length;
}

/** Turns the builders' pointers into places in the author's files. */
export function locate(bundle: Bundle, findings: readonly Finding[]): Diagnostic[] {
  if (findings.length === 0) return [];
  const map = new SourceMap(bundle.sourceMap);
  const texts = new Map<string, string>();

  function ofSite(site: Site): Place {
    const [, line, column] = FRAME.exec(site.stack ?? "") ?? [];
    const entry = line === undefined ? {} : map.findEntry(Number(line) - 1, Number(column) - 1);
    const found = "originalSource" in entry ? (entry as SourceMapping) : undefined;
    const file = found ? resolve(dirname(bundle.config), decodeURIComponent(found.originalSource)) : bundle.config;
    const text = texts.get(file) ?? readSource(file);
    texts.set(file, text);
    return { file, text, offset: found ? spanAt(text, found.originalLine + 1, found.originalColumn + 1).start : 0 };
  }

  function ofTemplate({ site, chunks, chunk, offset }: TemplatePlace): Place | undefined {
    const place = ofSite(site);
    let start = place.offset;
    for (const [i, literal] of chunks.slice(0, chunk + 1).entries()) {
      const from = i === 0 ? start : start + (chunks[i - 1]?.length ?? 0);
      const found = place.text.indexOf(`${i === 0 ? "`" : "}"}${literal}${i === chunks.length - 1 ? "`" : "${"}`, from);
      // The template is one of the builders' own, so only the call that used it is in the author's file.
      if (found < 0 || (i === 0 && !/^(?:[\w$.]*\s*)$/.test(place.text.slice(from, found)))) return undefined;
      start = found + 1;
    }
    return { ...place, offset: start + offset };
  }

  function ofPointer(pointer: Pointer): SourceRange {
    if ("start" in pointer) {
      const start = ofTemplate(pointer.start);
      if (!start) return ofPointer({ site: pointer.start.site });
      const end = pointer.end && ofTemplate(pointer.end);
      return rangeOf(start, end?.file === start.file ? Math.max(1, end.offset + 1 - start.offset) : 1);
    }
    const place = ofSite(pointer.site);
    const call = place.text.slice(place.offset, callEnd(place.text, place.offset));
    const { literal } = pointer;
    const written = literal === undefined ? -1 : call.replaceAll("'", '"').indexOf(`"${literal.replaceAll("'", '"')}"`);
    if (literal !== undefined && written >= 0)
      return rangeOf({ ...place, offset: place.offset + written }, literal.length + 2);
    return rangeOf(place, /^[\w$]+/.exec(call)?.[0].length ?? 1);
  }

  const diagnostics = new Map<string, Diagnostic>();
  for (const { at, related, ...finding } of findings) {
    const range = ofPointer(at);
    // A shape that several versions or kinds share is one mistake.
    const key = JSON.stringify([range, finding.code, finding.fix]);
    if (diagnostics.has(key)) continue;
    const notes = related?.map(({ message, at: other }) => ({ message, ...ofPointer(other) }));
    diagnostics.set(key, { ...finding, ...range, ...(notes?.length && { related: notes }) });
  }
  return [...diagnostics.values()].sort(
    (a, b) => a.file.localeCompare(b.file, "en") || a.line - b.line || a.column - b.column,
  );
}
