import { isObject, type Json, type JsonObject, type JsonPath } from "../json/value.ts";
import { codeFrame, type FrameOptions, type Span } from "../text/code-frame.ts";
import { countKeys } from "./json-scan.ts";
import { LIMITS, mebibytes, ReadError } from "./limits.ts";
import { findNode, findPlace, type Places } from "./locate.ts";
import type { Piece } from "./pieces.ts";
import { readPlainYaml } from "./plain-yaml.ts";
import type { Source } from "./source.ts";
import { parseTree, type YamlNode } from "./yaml-tree.ts";
import { type Parsed, valueOf } from "./yaml-values.ts";

const NONE: readonly JsonPath[] = [];

/** One piece of a file. The slow parse that knows where every node is happens only when it must. */
export class Document {
  readonly source: Source;
  readonly #piece: Piece;
  #tree: YamlNode | null | undefined;
  /** The offset in the file of the tree's offset 0. */
  #origin = 0;
  #plain: { root: Json | undefined; places: Places } | undefined;
  #holdsSecret: boolean | undefined;

  constructor(source: Source, piece: Piece) {
    this.source = source;
    this.#piece = piece;
  }

  #parseTree(): YamlNode | undefined {
    const { start, end, json } = this.#piece;
    // An item of a block list starts in mid-line, and its first key must line up with the rest.
    const margin = json ? 0 : this.source.span(start).column - 1;
    this.#origin = start - margin;
    return (this.#tree = parseTree(" ".repeat(margin) + this.source.text.slice(start, end), json !== undefined));
  }

  #parseQuickly(): Json | undefined {
    const { start, end, json } = this.#piece;
    const { text } = this.source;
    if (!json) return text[end - 1] === "\n" ? readPlainYaml(text, start, end) : undefined;
    if (json.inexact) return undefined;
    try {
      const value = JSON.parse(text.slice(start, end)) as Json;
      return countKeys(value) === json.keys ? value : undefined;
    } catch {
      // kubectl reads faulty JSON as YAML, which also says where the fault is.
      return undefined;
    }
  }

  /** Throws a `ReadError` whose offset is one into the file. */
  parse(): Parsed {
    const { start, end, fault } = this.#piece;
    if (fault) throw new ReadError(fault, start);
    if (end - start > LIMITS.documentLength)
      throw new ReadError(`this document is larger than ${mebibytes(LIMITS.documentLength)}`, start);
    const value = this.#parseQuickly();
    if (value !== undefined) return { value, duplicates: NONE };
    try {
      const tree = this.#parseTree();
      return tree ? valueOf(tree) : { value: null, duplicates: NONE };
    } catch (error) {
      if (!(error instanceof ReadError)) throw error;
      throw new ReadError(error.message, Math.min(Math.max(start, this.#origin + error.offset), end - 1));
    }
  }

  /** Where the first thing that is not a comment starts. */
  head(): Span {
    const { text } = this.source;
    let at = this.#piece.start;
    while (at < this.#piece.end - 1 && /[\s#]/.test(text.charAt(at)))
      at = text[at] === "#" ? text.indexOf("\n", at) : at + 1;
    return this.source.span(at);
  }

  /** The lines around `span`, none of them another document's. Undefined for a Secret, whose data must stay out of logs. */
  frame(span: Span, options?: FrameOptions): string | undefined {
    const { start, end, json } = this.#piece;
    const from = json ? start : start - this.source.span(start).column + 1;
    const text = this.source.text.slice(from, end);
    this.#holdsSecret ??=
      this.#piece.list?.kind === "SecretList" ||
      (/\bkind["']?\s*:\s*["']?Secret/.test(text) && /\b(?:data|stringData)\b/.test(text));
    if (this.#holdsSecret) return undefined;
    const column = Math.min(span.column, span.start - from + 1);
    return codeFrame(text, { start: span.start - from, end: span.end - from, line: span.line, column }, options);
  }

  #locateQuickly(path: JsonPath, part: "key" | "value"): Span | undefined {
    const { start, end, json } = this.#piece;
    const { text } = this.source;
    if (json || text[end - 1] !== "\n") return undefined;
    if (!this.#plain) {
      const places: Places = new Map();
      this.#plain = { root: readPlainYaml(text, start, end, { places }), places };
    }
    const found = this.#plain.root ? findPlace(this.#plain.root, this.#plain.places, path, part) : undefined;
    return found && this.source.span(found.start, found.end);
  }

  locate(path: JsonPath, part: "key" | "value"): Span {
    const span = this.#locateQuickly(path, part);
    if (span) return span;
    try {
      this.#tree ??= this.#parseTree() ?? null;
    } catch (error) {
      // The quick reader has no limit on respellings, so it may have read what the slow one gives up on.
      if (!(error instanceof ReadError)) throw error;
      this.#tree = null;
    }
    const tree = this.#tree;
    if (!tree) return this.head();
    const { start, end } = findNode(tree, path, part);
    return this.source.span(this.#origin + start, this.#origin + end);
  }
}

/** One object from a file: a document, or an item of a List. Its `apiVersion` and `kind` are strings. */
export class Manifest {
  readonly type = "manifest";
  readonly value: JsonObject;
  /** Keys written twice in one mapping. The value holds the last. */
  readonly duplicates: readonly JsonPath[];
  readonly document: Document;
  readonly #prefix: JsonPath;

  constructor(document: Document, prefix: JsonPath, value: JsonObject, duplicates: readonly JsonPath[]) {
    this.value = value;
    this.duplicates = duplicates;
    this.document = document;
    this.#prefix = prefix;
  }

  get file(): string {
    return this.document.source.file;
  }

  get line(): number {
    return (this.#prefix.length === 0 ? this.document.head() : this.locate([])).line;
  }

  /** Where `path` is written, or as much of it as is there. */
  locate(path: JsonPath, part: "key" | "value" = "value"): Span {
    return this.document.locate([...this.#prefix, ...path], part);
  }
}

/** A document that kubectl would refuse to send. */
export interface Unreadable {
  type: "error";
  document: Document;
  file: string;
  line: number;
  span: Span;
  message: string;
  /** It was parsed, and does not resemble a Kubernetes object. */
  foreign: boolean;
}

function unreadable(document: Document, span: Span, message: string, foreign = false): Unreadable {
  return { type: "error", document, file: document.source.file, line: span.line, span, message, foreign };
}

function refuse(document: Document, prefix: JsonPath, message: string, foreign: boolean): Unreadable[] {
  return [unreadable(document, document.locate(prefix, "value"), message, foreign)];
}

const isName = (value: Json | undefined) => typeof value === "string" && value !== "";

function flatten(document: Document, prefix: JsonPath, parsed: Parsed, list?: JsonObject): (Manifest | Unreadable)[] {
  const { value, duplicates } = parsed;
  if (!isObject(value)) {
    const found = Array.isArray(value) ? "a list" : value === null ? "null" : `a ${typeof value}`;
    return refuse(document, prefix, `expected a Kubernetes object, found ${found}`, true);
  }
  // The server leaves the type out of the items of a PodList and the like.
  if (typeof list?.kind === "string" && !value.kind && !value.apiVersion)
    Object.assign(value, { apiVersion: list.apiVersion, kind: list.kind.replace(/List$/, "") });
  if (!isName(value.apiVersion) || !isName(value.kind)) {
    const missing = ["apiVersion", "kind"].filter((key) => !isName(value[key]));
    const message = missing.map((key) => `${key} ${value[key] ? "is not a string" : "not set"}`).join(", ");
    return refuse(document, prefix, message, missing.length + (value.metadata || value.spec ? 0 : 1) > 1);
  }
  const { items } = value;
  if (items !== null && !Array.isArray(items)) return [new Manifest(document, prefix, value, duplicates)];
  const byItem = new Map<unknown, JsonPath[]>();
  for (const [key, index, ...rest] of duplicates)
    if (key === "items" && rest.length > 0) (byItem.get(index) ?? byItem.set(index, []).get(index))?.push(rest);
  return (items ?? []).flatMap((item, i) =>
    flatten(document, [...prefix, "items", i], { value: item, duplicates: byItem.get(i) ?? NONE }, value),
  );
}

/** What comes along with pasted text, and makes a parser complain of something else. */
const STRAYS = [
  [/(?:^ *|[:-])\u00a0/m, "a no-break space (U+00A0)"],
  [/^```/m, "a Markdown code fence"],
  [/^\/\/ /m, "a // comment, which neither YAML nor JSON allows"],
] as const;

/** The objects in one piece: none for an empty document, many for a List. */
export function readPiece(source: Source, piece: Piece): (Manifest | Unreadable)[] {
  const document = new Document(source, piece);
  try {
    const parsed = document.parse();
    if (typeof parsed.value === "string")
      throw new ReadError("expected a Kubernetes object, found a string", document.head().start);
    return parsed.value === null && !piece.list ? [] : flatten(document, [], parsed, piece.list);
  } catch (error) {
    if (!(error instanceof ReadError)) throw error;
    const text = source.text.slice(piece.start, piece.end);
    const foreign = !/\b(?:apiVersion|kind)["']?\s*:/.test(text);
    const hint = STRAYS.map(([pattern, what]) => {
      const at = text.search(pattern);
      return at < 0 ? "" : `; line ${source.span(piece.start + at).line} has ${what}`;
    }).join("");
    return [unreadable(document, source.span(error.offset), error.message + hint, foreign)];
  }
}
