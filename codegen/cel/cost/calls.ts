import type { Node, NodeOf } from "../check/node.ts";
import type { Overload } from "../library/overload.ts";
import { exactly, plus, product, type Size, scaled, smaller, sum, times, UNLIMITED, upTo } from "./amounts.ts";
import {
  AUTHORIZATION_COST,
  LIST_COST,
  PER_CHARACTER,
  PER_PATTERN_CHARACTER,
  priceGroup,
  REQUIREMENT_COST,
} from "./units.ts";

/** The sizes of a call's arguments, by index, with a member call's target first. */
export interface Operands {
  minor: number;
  size(this: void, index: number): Size;
  /** Undefined where `size` would have to assume the worst. */
  derivedSize(this: void, index: number): Size | undefined;
  /** Of the items of the first argument. */
  itemSize(this: void): Size;
}

/** What a call adds to the cost of its arguments, and the size of its result where that is known. */
export interface CallEstimate {
  cost: bigint;
  size?: Size;
}

const PATTERN_OF_A_FORMAT = 128;
/** From this minor version, `==` on Kubernetes' own types has a price, and a URL has a size. */
const PRICED_EQUALITY_SINCE = 32;

const scan = (size: Size, passes = 1): bigint => scaled(size.max, passes * PER_CHARACTER);
const search = (text: Size, pattern: Size): bigint =>
  product(scan(plus(text, exactly(1n))), scaled(pattern.max, PER_PATTERN_CHARACTER));
const wrapped = (value: bigint): bigint => BigInt.asUintN(64, value);

function intLiteral(node: Node | undefined): bigint | undefined {
  return node?.kind === "literal" && node.literal.type === "int" ? node.literal.value : undefined;
}

function replacedSize(text: Size, old: Size, replacement: Size): Size {
  const bound = (length: bigint, oldLength: bigint, newLength: bigint, unchanged: boolean): bigint => {
    if (oldLength === 0n) return sum(product(sum(length, 1n), newLength), length);
    return unchanged ? length : product(scaled(BigInt(Math.ceil(Number(length) / Number(oldLength))), 1), newLength);
  };
  return {
    min: bound(text.min, old.max, replacement.min, old.max <= replacement.min),
    max: bound(text.max, old.min, replacement.max, replacement.max <= old.min),
  };
}

function ownEquality([left, right]: Node[], { minor, derivedSize }: Operands): CallEstimate | undefined {
  const name = left?.type.name ?? "";
  if (minor < PRICED_EQUALITY_SINCE || name !== right?.type.name) return undefined;
  if (name === "kubernetes.NamedFormat") return { cost: scan(exactly(64n)) };
  if (name === "kubernetes.URL") return { cost: scan(derivedSize(1) ?? exactly(1n)) };
  return /^(net\.|kubernetes\.(Quantity|Semver|authorization\.))/.test(name) ? { cost: 1n } : undefined;
}

function kubernetesCall(
  { name, args }: NodeOf<"call">,
  takesText: boolean,
  operands: Operands,
): CallEstimate | undefined {
  const { size, itemSize } = operands;
  const itemKind = args[0]?.type.parameters[0]?.kind;
  switch (priceGroup(name)) {
    case "check":
      return { cost: BigInt(AUTHORIZATION_COST) };
    case "fieldSelector":
    case "labelSelector":
      return { cost: sum(BigInt(LIST_COST), scan(size(1)), scaled(scaled(size(1).max, 0.5), REQUIREMENT_COST)) };
    case "@walk":
      if (!itemKind) return { cost: scan(size(0)) };
      return {
        cost: product(size(0).max, sum(1n, itemKind === "string" || itemKind === "bytes" ? scan(itemSize()) : 0n)),
      };
    case "url":
      return { cost: scan(size(0)), size: operands.minor < PRICED_EQUALITY_SINCE ? undefined : size(0) };
    case "@copy":
      return { cost: scan(size(0)), size: size(0) };
    case "replace":
      return { cost: scan(size(0), 2), size: replacedSize(size(0), size(1), size(2)) };
    case "split":
      return { cost: scan(size(0), 2), size: upTo(wrapped(intLiteral(args[2]) ?? size(0).max)) };
    case "join": {
      const { min, max } = size(0);
      const gaps = { min: min > 0n ? min - 1n : 0n, max: max > 0n ? max - 1n : 0n };
      const items = itemKind ? times(size(0), itemSize()) : exactly(0n);
      const joined = args.length > 1 ? plus(items, times(size(1), gaps)) : items;
      return { cost: scan(joined), size: joined };
    }
    case "find":
    case "findAll":
      return { cost: search(size(0), size(1)), size: upTo(size(0).max) };
    case "ip":
    case "@parse":
      return { cost: name === "ip" && !takesText ? 1n : scan(size(0)) };
    case "ip.isCanonical":
      return { cost: scan(size(0), 2) };
    case "containsIP":
    case "containsCIDR":
      // Two 16-byte addresses are compared; for a range, one is masked first.
      return { cost: sum(name === "containsIP" ? 4n : 7n, takesText ? scan(size(1)) : 0n) };
    case "validate":
      return { cost: scaled(scan(size(1)), PATTERN_OF_A_FORMAT * PER_PATTERN_CHARACTER) };
    case "_==_":
      return ownEquality(args, operands);
    default:
      return undefined;
  }
}

function listCall({ name, args }: NodeOf<"call">, overload: Overload, { size }: Operands): CallEstimate | undefined {
  const newList = (result: Size, factor = 1): CallEstimate => ({
    cost: sum(scaled(result.max, factor), 1n, BigInt(LIST_COST)),
    size: result,
  });
  const count = (index: number, otherwise: bigint): bigint => {
    const value = intLiteral(args[index]) ?? otherwise;
    return value < 0n ? 0n : value;
  };
  switch (name) {
    case "sets.contains":
    case "sets.intersects":
    case "sets.equivalent":
      return { cost: sum(scaled(product(size(0).max, size(1).max), name === "sets.equivalent" ? 2 : 1), 1n) };
    case "slice":
      return newList(exactly(wrapped(count(2, size(0).max) - count(1, 0n))));
    case "lists.range":
      return newList(exactly(count(0, UNLIMITED)));
    case "reverse":
      return newList(size(0));
    case "flatten":
      return newList(size(0), args.length > 1 ? Number(count(1, UNLIMITED)) : 1);
    case "distinct":
    case "sort":
    case "@sortByAssociatedKeys": {
      const keys = size(args.length - 1);
      const kind = overload.parameters.at(-1)?.parameters[0]?.kind;
      return newList(times(keys, keys), kind === "string" || kind === "bytes" ? 2 + PER_CHARACTER : 2);
    }
    default:
      return undefined;
  }
}

function coreCall(
  { name, member }: NodeOf<"call">,
  last: string | undefined,
  { size }: Operands,
): CallEstimate | undefined {
  const isText = last === "string" || last === "bytes";
  const comparison = (): CallEstimate => ({ cost: scaled(smaller(size(0).max, size(1).max), PER_CHARACTER) });
  const scanInto = (min: bigint, max: bigint): CallEstimate => ({
    cost: scan(size(0)),
    size: { min, max: wrapped(max) },
  });
  switch (name) {
    case "format":
      return { cost: scan(size(0)) };
    case "bytes":
      return last === "string" ? scanInto(size(0).min, size(0).max * 4n) : undefined;
    case "string":
      return last === "bytes" ? scanInto(size(0).min / 4n, size(0).max) : undefined;
    case "strings.quote":
      return scanInto(size(0).min + 2n, size(0).max * 2n + 2n);
    case "startsWith":
    case "endsWith":
      return { cost: scan(size(1)) };
    case "@in":
      return last === "list" ? { cost: scaled(size(1).max, 1) } : undefined;
    case "matches":
      return member ? { cost: search(size(0), size(1)) } : undefined;
    case "contains":
      return { cost: product(scan(size(0)), scan(size(1))) };
    case "_&&_":
    case "_||_":
      return { cost: 0n };
    case "_+_": {
      if (!isText && last !== "list") return undefined;
      const joined = plus(size(0), size(1));
      return { cost: isText ? scan(joined) : 1n, size: joined };
    }
    case "_==_":
    case "_!=_":
      return comparison();
    case "_<_":
    case "_<=_":
    case "_>_":
    case "_>=_":
      return isText ? comparison() : undefined;
    default:
      return undefined;
  }
}

export function estimateCall(node: NodeOf<"call">, overload: Overload, operands: Operands): CallEstimate {
  const last = overload.parameters.at(-1)?.kind;
  const estimate = kubernetesCall(node, last === "string", operands) ?? listCall(node, overload, operands);
  return estimate ?? coreCall(node, last, operands) ?? { cost: 1n };
}
