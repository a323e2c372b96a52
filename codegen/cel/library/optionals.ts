import { sizeOf } from "../run/collections.ts";
import {
  CelError,
  Duration,
  itemsOf,
  type List,
  NONE,
  numberIn,
  Optional,
  show,
  Timestamp,
  type Value,
} from "../run/values.ts";
import { unwrapped } from "../run/views.ts";
import { BOOL, INT, listOf, mapOf, optionalOf } from "../types.ts";
import { YEAR_1 } from "./conversions.ts";
import { A, B, fn, method, type Overload, since } from "./overload.ts";

function isZero(value: Value): boolean {
  // The server does not ask a list or object under a schema whether it is empty.
  if (unwrapped(value) !== value) return false;
  if (value instanceof Duration || value instanceof Timestamp)
    return value.nanos === (value instanceof Duration ? 0n : YEAR_1);
  return value === null || value === false || Number(numberIn(value) ?? sizeOf(value)) === 0;
}

function presentValues(list: List): Value {
  const values: Value[] = [];
  for (const item of itemsOf(list)) {
    if (!(item instanceof Optional)) return new CelError(`value ${show(item)} is not optional`);
    if (item.value !== undefined) values.push(item.value);
  }
  return values;
}

const OPTIONAL = optionalOf(A);
const LIST = listOf(A);
const MAP = mapOf(B, A);

export const OPTIONALS: Overload[] = [
  fn("optional.of", [A], OPTIONAL, (value: Value) => new Optional(value)),
  fn("optional.ofNonZeroValue", [A], OPTIONAL, (value: Value) => (isZero(value) ? NONE : new Optional(value))),
  fn("optional.none", [], OPTIONAL, () => NONE),
  method("value", [OPTIONAL], A, ({ value }: Optional) =>
    value === undefined ? new CelError("optional.none() dereference") : value,
  ),
  method("hasValue", [OPTIONAL], BOOL, ({ value }: Optional) => value !== undefined),
  method("or", [OPTIONAL, OPTIONAL], OPTIONAL),
  method("orValue", [OPTIONAL, A], A),
  fn("_[?_]", [LIST, INT], OPTIONAL),
  fn("_[?_]", [optionalOf(LIST), INT], OPTIONAL),
  fn("_[?_]", [MAP, B], OPTIONAL),
  fn("_[?_]", [optionalOf(MAP), B], OPTIONAL),
  fn("_[_]", [optionalOf(LIST), INT], OPTIONAL),
  fn("_[_]", [optionalOf(MAP), B], OPTIONAL),
  ...since(33, [
    method("first", [LIST], OPTIONAL, (list: List) => new Optional(itemsOf(list)[0])),
    method("last", [LIST], OPTIONAL, (list: List) => new Optional(itemsOf(list).at(-1))),
    fn("optional.unwrap", [listOf(OPTIONAL)], LIST, presentValues),
    method("unwrapOpt", [listOf(OPTIONAL)], LIST, presentValues),
  ]),
];
