import type { Json, JsonObject } from "../json/value.ts";
import { Document, type Manifest, readPiece, type Unreadable } from "./documents.ts";
import { loadFile, loadPaths, type Skipped } from "./files.ts";
import { ReadError } from "./limits.ts";
import { type Piece, splitPieces } from "./pieces.ts";
import { Source } from "./source.ts";

export type Entry = Manifest | Unreadable | Skipped;

const split = new WeakMap<Source, Piece[]>();
const kept = new WeakMap<Piece, (Manifest | Unreadable)[]>();

function piecesOf(source: Source): Piece[] {
  const pieces = split.get(source) ?? splitPieces(source.text);
  split.set(source, pieces);
  return pieces;
}

/** About how many objects these files hold, without parsing them. */
export const countDocuments = (sources: readonly Source[]) =>
  sources.reduce((sum, source) => sum + piecesOf(source).length, 0);

/** The objects in one file, parsed one at a time. A file from a folder is skipped when none of it resembles one. */
export function* readSource(source: Source): Generator<Entry> {
  let held: Unreadable[] | undefined = source.incidental ? [] : undefined;
  for (const piece of piecesOf(source)) {
    for (const entry of kept.get(piece) ?? readPiece(source, piece)) {
      if (held && entry.type === "error" && entry.foreign) held.push(entry);
      else {
        if (held) yield* held;
        held = undefined;
        yield entry;
      }
    }
  }
  if (held) yield { type: "skipped", file: source.file, reason: "no manifests in it" };
}

/**
 * The objects of these kinds, found without parsing documents whose text cannot spell one.
 * With `keep` they stay in memory, and `readSource` gives the same objects again.
 */
export function* readKinds(sources: readonly Source[], kinds: readonly string[], keep = false): Generator<Manifest> {
  if (kinds.length === 0) return;
  // An escape or a binary scalar can spell any word.
  const spellings = [...kinds.map((kind) => kind.replace(/\W/g, "\\$&")), String.raw`\\[xuU\n]`, "[!:]binary"];
  const pattern = new RegExp(spellings.join("|"), "g");
  for (const source of sources) {
    let found = -1;
    for (const piece of piecesOf(source)) {
      if (found <= piece.start) {
        pattern.lastIndex = piece.start;
        found = pattern.test(source.text) ? pattern.lastIndex : Infinity;
      }
      if (found > piece.end && !(piece.list && kinds.some((kind) => piece.list?.kind === `${kind}List`))) continue;
      const entries = kept.get(piece) ?? readPiece(source, piece);
      for (const entry of entries) {
        if (entry.type === "error" || !kinds.some((kind) => entry.value.kind === kind)) continue;
        if (keep) kept.set(piece, entries);
        yield entry;
      }
    }
  }
}

/** Everything in these files and folders, in order; `-` is standard input. Throws only if a file cannot be opened. */
export function* readManifests(paths: readonly string[]): Generator<Entry> {
  for (const file of loadPaths(paths)) {
    if (file instanceof Source) yield* readSource(file);
    else yield file;
  }
}

const describeUnreadable = ({ file, span, message }: Pick<Unreadable, "file" | "span" | "message">) =>
  `${file}:${span.line}:${span.column}: ${message}`;

/** The manifests among these entries. Throws, naming every document that could not be read. */
export function requireManifests(entries: Iterable<Entry>): Manifest[] {
  const all = [...entries];
  const faults = all.filter((entry) => entry.type === "error").map(describeUnreadable);
  if (faults.length > 0) throw new Error(faults.join("\n"));
  return all.filter((entry) => entry.type === "manifest");
}

/** The objects in a YAML or JSON text, with Lists flattened. Throws if one cannot be read. */
export function parseManifests(text: string, file = "<text>"): JsonObject[] {
  return requireManifests(readSource(new Source(file, text.replace(/^\ufeff/, "")))).map(({ value }) => value);
}

function onlyValue(source: Source): Json {
  const refuse = (offset: number, message: string) =>
    new Error(describeUnreadable({ file: source.file, span: source.span(offset), message }));
  let only: Json = null;
  for (const piece of splitPieces(source.text, { lists: false })) {
    try {
      const { value } = new Document(source, piece).parse();
      if (value !== null && only !== null) throw new ReadError("expected one document, found another", piece.start);
      only ??= value;
    } catch (error) {
      throw error instanceof ReadError ? refuse(error.offset, error.message) : error;
    }
  }
  return only;
}

/** The one YAML or JSON value in a text, such as chart values; null when it is empty. Integers stay exact. */
export const parseYaml = (text: string, file = "<text>"): Json =>
  onlyValue(new Source(file, text.replace(/^\ufeff/, "")));

/** `parseYaml` of a file, or of standard input for `-`. */
export const readYaml = (path: string): Json => onlyValue(loadFile(path));
