import type { Json, JsonObject } from "../json/value.ts";
import { Document, type Manifest, readPiece, type Unreadable } from "./documents.ts";
import { loadFile, loadPaths, type Skipped } from "./files.ts";
import { ReadError } from "./limits.ts";
import { type Piece, splitPieces } from "./pieces.ts";
import { Source } from "./source.ts";

export type Entry = Manifest | Unreadable | Skipped;

const split = new WeakMap<Source, Piece[]>();

export function piecesOf(source: Source): Piece[] {
  const pieces = split.get(source) ?? splitPieces(source.text);
  split.set(source, pieces);
  return pieces;
}

/** The objects in one file, parsed one at a time. A file from a folder is skipped when none of it resembles one. */
export function* readSource(source: Source): Generator<Entry> {
  let held: Unreadable[] | undefined = source.incidental ? [] : undefined;
  for (const piece of piecesOf(source)) {
    for (const entry of readPiece(source, piece)) {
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
 * The objects whose text may hold one of these words, found without parsing the others.
 * An escape or a tag can spell any word, so documents that have one are included.
 */
export function* readMentioning(source: Source, words: Iterable<string>): Generator<Manifest> {
  const names = Array.from(words, (word) => word.replace(/\W/g, "\\$&"));
  const pattern = new RegExp([...names, String.raw`\\[xuU\n]`, "binary>? "].join("|"), "g");
  let found = -1;
  for (const piece of piecesOf(source)) {
    if (found <= piece.start) {
      pattern.lastIndex = piece.start;
      found = pattern.test(source.text) ? pattern.lastIndex : Infinity;
    }
    const typedByList = typeof piece.list?.kind === "string" && piece.list.kind !== "List";
    if (found > piece.end && !typedByList) continue;
    for (const entry of readPiece(source, piece)) if (entry.type === "manifest") yield entry;
  }
}

/** Everything in these files and folders, in order; `-` is standard input. Throws only if a file cannot be opened. */
export function* readManifests(paths: readonly string[]): Generator<Entry> {
  for (const file of loadPaths(paths)) {
    if (file instanceof Source) yield* readSource(file);
    else yield file;
  }
}

export const describeUnreadable = ({ file, span, message }: Pick<Unreadable, "file" | "span" | "message">) =>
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
