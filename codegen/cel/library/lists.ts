import { contains, equal } from "../run/collections.ts";
import { spendEffort } from "../run/effort.ts";
import {
  CelError,
  Duration,
  double,
  type Int,
  isInt,
  isList,
  itemsOf,
  type List,
  NO_OVERLOAD,
  typeNameOf,
  Uint,
  type Value,
} from "../run/values.ts";
import { BOOL, DOUBLE, DURATION, DYN, INT, listOf, type Type, UINT } from "../types.ts";
import { add, compare, isOrdered, ORDERED, unsupported } from "./operators.ts";
import { A, fn, method, type Overload, sharing, since } from "./overload.ts";

const unorderable = (item: Value): CelError => (item instanceof CelError ? item : NO_OVERLOAD);

/** Items that cannot be compared with each other count as being in order. */
function order(a: Value, b: Value): number {
  const result = compare(a, b);
  return result instanceof CelError ? 0 : result;
}

function isSorted(list: List): Value {
  const items = itemsOf(list);
  for (const [i, item] of items.entries()) {
    if (!isOrdered(item)) return unorderable(item);
    if (i > 0 && order(items[i - 1] ?? null, item) > 0) return false;
  }
  return true;
}

function extreme(name: string, sign: number) {
  return (list: List): Value => {
    const items = itemsOf(list);
    const wrong = items.find((item) => !isOrdered(item));
    if (wrong !== undefined) return unorderable(wrong);
    if (items.length === 0) return new CelError(`${name} called on empty list`);
    return items.reduce((best, item) => (order(item, best) * sign > 0 ? item : best));
  };
}

const sumFrom = (zero: Value) => (list: List) =>
  itemsOf(list).reduce(
    (total, item) => (total instanceof CelError ? total : item instanceof CelError ? item : add(total, item)),
    zero,
  );

const ZEROS: [Type, Value][] = [
  [INT, 0],
  [UINT, new Uint(0n)],
  [DOUBLE, double(0)],
  [DURATION, new Duration(0n)],
];

function containsAll(list: List, items: List): Value {
  for (const item of itemsOf(items)) {
    const found = contains(list, item);
    if (found !== true) return found;
  }
  return true;
}

function equivalent(a: List, b: List): Value {
  const forward = containsAll(a, b);
  return forward === true ? containsAll(b, a) : forward;
}

function slice(list: List, start: Int, end: Int): Value {
  const items = itemsOf(list);
  const refuse = (why: string): CelError => new CelError(`cannot slice(${start}, ${end}), ${why}`);
  if (start < 0 || end < 0) return refuse("negative indexes not supported");
  if (start > end) return refuse("start index must be less than or equal to end index");
  return end > items.length ? refuse(`list is length ${items.length}`) : items.slice(Number(start), Number(end));
}

function flattened(list: List, depth: number): readonly Value[] {
  spendEffort();
  return itemsOf(list).flatMap((item): readonly Value[] =>
    depth > 0 && isList(item) ? flattened(item, depth - 1) : [item],
  );
}

function flatten(list: Value, depth: Value = 1): Value {
  if (!isList(list) || !isInt(depth)) return new CelError(`no such overload: ${typeNameOf(list)}.flatten()`);
  return depth < 0 ? new CelError("level must be non-negative") : flattened(list, Number(depth));
}

function sortBy(list: Value, keyList: Value = list): Value {
  if (!isList(list) || !isList(keyList)) return unsupported("sort", list, false);
  const keys = itemsOf(keyList);
  const [first = 0] = keys;
  if (!isOrdered(first)) return new CelError("list elements must be comparable");
  if (keys.some((key) => typeNameOf(key) !== typeNameOf(first)))
    return new CelError("list elements must have the same type");
  const keyed = itemsOf(list).map((item, i) => ({ item, key: keys[i] ?? null }));
  return keyed.sort((a, b) => order(a.key, b.key)).map(({ item }) => item);
}

const indexOf = (list: List, value: Value): number => itemsOf(list).findIndex((item) => equal(item, value) === true);
const distinct = (list: List): Value => itemsOf(list).filter((item, i) => [i, -1].includes(indexOf(list, item)));

const LIST = listOf(A);

export const LIST_FUNCTIONS: Overload[] = [
  ...ORDERED.flatMap((type) => [
    method("isSorted", [listOf(type)], BOOL, isSorted),
    method("min", [listOf(type)], type, extreme("min", -1)),
    method("max", [listOf(type)], type, extreme("max", 1)),
  ]),
  ...ZEROS.map(([type, zero]) => method("sum", [listOf(type)], type, sumFrom(zero))),
  method("indexOf", [LIST, A], INT, indexOf),
  method("lastIndexOf", [LIST, A], INT, (list: List, value: Value) =>
    itemsOf(list).findLastIndex((item) => equal(item, value) === true),
  ),
  fn("sets.contains", [LIST, LIST], BOOL, containsAll),
  fn("sets.equivalent", [LIST, LIST], BOOL, equivalent),
  fn("sets.intersects", [LIST, LIST], BOOL, (a: List, b: List) =>
    itemsOf(a).some((item) => contains(b, item) === true),
  ),
  ...since(35, [
    method("slice", [LIST, INT, INT], LIST, slice),
    ...sharing(flatten, [method("flatten", [listOf(LIST)], LIST), method("flatten", [listOf(DYN), INT], listOf(DYN))]),
    method("reverse", [LIST], LIST, (list: List) => itemsOf(list).toReversed()),
    method("distinct", [LIST], LIST, distinct),
    fn("lists.range", [INT], listOf(INT), (count: Int) => Array.from({ length: Number(count) }, (_, i) => i)),
    ...sharing(
      sortBy,
      ORDERED.map((type) => method("sort", [listOf(type)], listOf(type))),
    ),
    ...sharing(
      sortBy,
      ORDERED.map((type) => method("@sortByAssociatedKeys", [LIST, listOf(type)], LIST)),
    ),
  ]),
];
