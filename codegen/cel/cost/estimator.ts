import { ACCUMULATOR, type Node, type NodeOf } from "../check/node.ts";
import { codePointCount } from "../run/values.ts";
import { optionalValue, type Type } from "../types.ts";
import { either, exactly, larger, product, type Size, sum, upTo } from "./amounts.ts";
import { extend, NO_PATH, namesIn, type Path } from "./bounds.ts";
import { estimateCall, type Operands } from "./calls.ts";
import { LIST_COST, MAP_COST, MESSAGE_COST } from "./units.ts";

/** Where sizes come from when the expression itself does not tell. */
export interface SizeSource {
  /** By the names after the variable's own. */
  atPath(names: string[]): Size | undefined;
  /** The last resort. */
  unknown(node: Node): Size;
}

/** The sizes of what a list or map literal holds. */
interface Contents {
  isList: boolean;
  key: Size;
  value: Size;
}

interface Local {
  name: string;
  path: Path;
  size?: Size;
  contents?: Contents;
}

/** From this minor version, sizes also follow loop variables, literals' contents, bound names and `dyn()`. */
const TRACKS_CONTENTS_SINCE = 33;

const ONE = exactly(1n);
const SCALARS = ["bool", "int", "uint", "double", "duration", "timestamp"];

function writtenSize(node: Node): Size | undefined {
  if (node.kind === "list") return exactly(BigInt(node.items.length));
  if (node.kind === "map") return exactly(BigInt(node.entries.length));
  if (node.kind !== "literal") return undefined;
  const { type, value } = node.literal;
  return exactly(BigInt(type === "string" ? codePointCount(value) : type === "bytes" ? value.length : 1));
}

function merged(a: Contents | undefined, b: Contents | undefined): Contents | undefined {
  return a && b && { isList: a.isList, key: either(a.key, b.key), value: either(a.value, b.value) };
}

/** One pass over an expression, giving the most that the server reckons it can cost. */
export class Estimator {
  private readonly tracksContents: boolean;
  private readonly paths = new Map<Node, Path>();
  private readonly sizes = new Map<Node, Size>();
  private readonly contents = new Map<Node, Contents>();
  private readonly locals: Local[] = [];
  private readonly minor: number;
  private readonly source: SizeSource;

  constructor(minor: number, source: SizeSource) {
    this.minor = minor;
    this.source = source;
    this.tracksContents = minor >= TRACKS_CONTENTS_SINCE;
  }

  cost(node: Node): bigint {
    switch (node.kind) {
      case "ident":
        this.reference(node);
        return 1n;
      case "select": {
        const cost = this.cost(node.operand);
        if (node.mode !== "value") return node.mode === "optional" ? sum(cost, 1n) : cost;
        this.paths.set(node, extend(this.pathOf(node.operand), node.field));
        return sum(cost, node.operand.type.kind === "map" || node.operand.type.kind === "object" ? 1n : 0n);
      }
      case "call":
        return this.call(node);
      case "list":
        return sum(BigInt(LIST_COST), this.literal(node, true, node.items));
      case "map":
        return sum(BigInt(MAP_COST), this.literal(node, false, node.entries));
      case "message":
        return node.fields.reduce((all, { value }) => sum(all, this.cost(value)), BigInt(MESSAGE_COST));
      case "fold":
        return this.fold(node);
      case "bind":
        return this.bind(node);
      case "literal":
        return node.named ? 1n : 0n;
    }
  }

  private pathOf(node: Node): Path {
    return this.paths.get(node) ?? NO_PATH;
  }

  private sizeAt(path: Path): Size | undefined {
    return path.length === 0 ? undefined : this.source.atPath(namesIn(path).slice(1));
  }

  private scalarSize(type: Type): Size | undefined {
    const inner = this.tracksContents ? optionalValue(type) : undefined;
    return inner ? this.scalarSize(inner) : SCALARS.includes(type.kind) ? ONE : undefined;
  }

  /** Newer servers fix a size when they first work it out; older ones look at the path each time. */
  private knownSize(node: Node): Size | undefined {
    const size = this.sizes.get(node) ?? writtenSize(node) ?? this.sizeAt(this.pathOf(node));
    if (size && this.tracksContents) this.sizes.set(node, size);
    return size ?? this.scalarSize(node.type) ?? (node.kind === "ident" ? this.local(node.name)?.size : undefined);
  }

  private size(node: Node): Size {
    return this.knownSize(node) ?? this.source.unknown(node);
  }

  private local(name: string): Local | undefined {
    return this.locals.findLast((each) => each.name === name);
  }

  private remember(node: Node, size: Size | undefined, contents?: Contents): void {
    if (size) this.sizes.set(node, size);
    if (contents && this.tracksContents) this.contents.set(node, contents);
  }

  private reference(node: NodeOf<"ident">): void {
    const local = this.local(node.name);
    this.remember(node, undefined, local?.contents);
    if (local) this.paths.set(node, local.path);
    else if (node.name !== ACCUMULATOR) this.paths.set(node, extend(NO_PATH, node.name));
  }

  private literal(node: Node, isList: boolean, entries: { key?: Node; value: Node }[]): bigint {
    let cost = 0n;
    let contents: Contents | undefined;
    for (const { key, value } of entries) {
      cost = sum(cost, key ? this.cost(key) : 0n, this.cost(value));
      if (!this.tracksContents) continue;
      const entry = { isList, key: key ? this.size(key) : ONE, value: this.size(value) };
      contents = merged(contents, entry) ?? entry;
    }
    this.remember(node, undefined, contents ?? { isList, key: isList ? ONE : upTo(0n), value: upTo(0n) });
    return cost;
  }

  private operands(args: Node[]): Operands {
    const itemSize = (): Size => {
      const path = this.pathOf(args[0]!);
      const known = path.length > 0 ? this.source.atPath([...namesIn(path).slice(1), "@items"]) : undefined;
      return known ?? this.source.unknown(args[0]!);
    };
    const derivedSize = (index: number): Size | undefined =>
      this.tracksContents ? this.knownSize(args[index]!) : this.sizes.get(args[index]!);
    return { minor: this.minor, size: (index) => this.size(args[index]!), derivedSize, itemSize };
  }

  private call(node: NodeOf<"call">): bigint {
    const { name, args } = node;
    const costs = (node.member ? [...args.slice(1), args[0]!] : args).map((argument) => {
      const cost = this.cost(argument);
      if (this.tracksContents) this.knownSize(argument);
      return cost;
    });
    const [first, second, third] = args;
    if (name === "_?_:_" && second && third) {
      const contents = merged(this.contents.get(second), this.contents.get(third));
      this.remember(node, either(this.size(second), this.size(third)), contents);
      return sum(costs[0]!, larger(costs[1]!, costs[2]!));
    }
    if (name === "dyn" && first && this.tracksContents)
      this.remember(node, this.knownSize(first), this.contents.get(first));
    const operands = this.operands(args);
    let most = 0n;
    let size: Size | undefined;
    for (const overload of node.overloads) {
      const estimate = estimateCall(node, overload, operands);
      most = larger(most, estimate.cost);
      if (estimate.size) size = size ? either(size, estimate.size) : estimate.size;
      const container = overload.parameters[0]?.kind;
      if (name === "_[_]" && first && (container === "list" || container === "map")) {
        size = this.contents.get(first)?.value;
        this.paths.set(node, extend(this.pathOf(first), container === "list" ? "@items" : "@values"));
      }
      if (name === "_+_" && estimate.size && first && second) {
        this.remember(node, undefined, merged(this.contents.get(first), this.contents.get(second)));
      }
      if (this.tracksContents) size ??= this.knownSize(node);
    }
    this.remember(node, size);
    return sum(most, ...costs);
  }

  private loopVariables({ range, variables }: NodeOf<"fold">): Local[] {
    const contents = this.contents.get(range);
    const isList = contents?.isList ?? range.type.kind === "list";
    const path = this.pathOf(range);
    const [first = "", second] = variables;
    if (!this.tracksContents) {
      const isKnown = isList || range.type.kind === "map";
      // Older servers extend the range's path anew at each use of the variable.
      const fresh = (): Path => (isKnown ? extend(path, isList ? "@items" : "@keys") : NO_PATH);
      return [Object.defineProperty({ name: first, path }, "path", { get: fresh })];
    }
    const local = (name: string, step: string, size?: Size): Local => ({ name, path: extend(path, step), size });
    if (second === undefined)
      return [isList ? local(first, "@items", contents?.value) : local(first, "@keys", contents?.key)];
    return [
      local(first, isList ? "@indices" : "@keys", contents?.key),
      local(second, isList ? "@items" : "@values", contents?.value),
    ];
  }

  private named(name: string, value: Node): Local[] {
    if (!this.tracksContents) return [];
    return [{ name, path: this.pathOf(value), size: this.knownSize(value), contents: this.contents.get(value) }];
  }

  private fold(node: NodeOf<"fold">): bigint {
    const outer = this.locals.length;
    const setUp = sum(this.cost(node.range), this.cost(node.init));
    this.locals.push(...this.named(ACCUMULATOR, node.init), ...this.loopVariables(node));
    const round = sum(this.cost(node.condition), this.cost(node.step));
    const result = this.cost(node.result);
    this.locals.length = outer;
    const rounds = this.size(node.range);
    if (this.tracksContents && node.init.kind === "literal") this.remember(node, ONE);
    else this.remember(node, rounds, this.contents.get(node.step));
    return sum(setUp, result, product(rounds.max, round));
  }

  /** To the server this is a loop over an empty list. */
  private bind(node: NodeOf<"bind">): bigint {
    const outer = this.locals.length;
    const init = this.cost(node.init);
    this.locals.push(...this.named(node.name, node.init));
    const result = this.cost(node.result);
    this.locals.length = outer;
    this.remember(node, this.tracksContents ? this.knownSize(node.result) : upTo(0n), this.contents.get(node.result));
    return sum(BigInt(LIST_COST), init, result);
  }
}
