import { BuiltMap, findIn, isMap, keysOf } from "../run/collections.ts";
import {
  CelError,
  Duration,
  double,
  doubleValue,
  INT_OVERFLOW,
  isList,
  itemsOf,
  numberIn,
  Opaque,
  Timestamp,
  typeNameOf,
  UINT_OVERFLOW,
  Uint,
  type Value,
} from "../run/values.ts";
import {
  BOOL,
  BYTES,
  DOUBLE,
  DURATION,
  DYN,
  INT,
  listOf,
  mapOf,
  objectType,
  STRING,
  TIMESTAMP,
  type Type,
  UINT,
} from "../types.ts";
import { toText } from "./conversions.ts";

/** One of protobuf's well-known types, whose literal becomes the CEL value that it stands for. */
export interface Message {
  type: Type;
  fields: ReadonlyMap<string, Field>;
  build(given: ReadonlyMap<string, Value>): Value;
}

interface Field {
  type: Type;
  /** The value as the field holds it, or why it cannot. */
  take(value: Value): Value;
}

function field(type: Type, narrow: Field["take"] = (value) => value): Field {
  const refused = (value: Value) =>
    new CelError(`unsupported type conversion from '${typeNameOf(value)}' to ${type.name}`);
  return { type, take: (value) => (typeNameOf(value) === type.name ? narrow(value) : refused(value)) };
}

const whole = (value: Value | undefined): bigint => BigInt(numberIn(value ?? 0) ?? 0);
const INT32 = field(INT, (value) => (BigInt.asIntN(32, whole(value)) === whole(value) ? value : INT_OVERFLOW));
const UINT32 = field(UINT, (value) => (whole(value) < 2n ** 32n ? value : UINT_OVERFLOW));
const FLOAT = field(DOUBLE, (value) => double(Math.fround(doubleValue(value) ?? 0)));

/** By protobuf's JSON mapping, in which every number is a double and a large one is text. */
function asJson(value: Value): Value {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (doubleValue(value) !== undefined) return value;
  const number = numberIn(value);
  if (number !== undefined) return Number.isSafeInteger(Number(number)) ? double(Number(number)) : String(number);
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (value instanceof Duration || value instanceof Timestamp) return toText(value);
  if (isList(value)) {
    const items = itemsOf(value).map(asJson);
    return items.find((item) => item instanceof CelError) ?? items;
  }
  if (!isMap(value)) return new CelError(`type conversion error from '${typeNameOf(value)}' to JSON`);
  const map = new BuiltMap();
  for (const key of keysOf(value)) {
    const member = typeof key === "string" ? asJson(findIn(value, key) ?? null) : field(STRING).take(key);
    if (member instanceof CelError) return member;
    map.set(key, member);
  }
  return map;
}

const STRUCT = field(mapOf(STRING, DYN), asJson);
const LIST = field(listOf(DYN), asJson);
const EMPTY = objectType("google.protobuf.Empty");

const message = (type: Type, fields: Record<string, Field>, build: Message["build"]): Message => ({
  type,
  fields: new Map(Object.entries(fields)),
  build,
});

const wrapper = (value: Field, zero: Value): Message =>
  message({ ...value.type, nullable: true }, { value }, (given) => given.get("value") ?? zero);

const TIME_FIELDS = { seconds: field(INT), nanos: INT32 };
const nanosIn: (given: ReadonlyMap<string, Value>) => bigint = (given) =>
  whole(given.get("seconds")) * 1_000_000_000n + whole(given.get("nanos"));
const LONGEST = 2n ** 63n;
const saturated = (nanos: bigint): bigint => (nanos >= LONGEST ? LONGEST - 1n : nanos < -LONGEST ? -LONGEST : nanos);

const VALUE_FIELDS = {
  null_value: field(INT, () => null),
  number_value: field(DOUBLE),
  string_value: field(STRING),
  bool_value: field(BOOL),
  struct_value: STRUCT,
  list_value: LIST,
};

export const NULL_VALUE = "google.protobuf.NullValue.NULL_VALUE";

export const MESSAGES: ReadonlyMap<string, Message> = new Map(
  Object.entries({
    BoolValue: wrapper(field(BOOL), false),
    BytesValue: wrapper(field(BYTES), new Uint8Array()),
    DoubleValue: wrapper(field(DOUBLE), double(0)),
    FloatValue: wrapper(FLOAT, double(0)),
    Int32Value: wrapper(INT32, 0),
    Int64Value: wrapper(field(INT), 0),
    StringValue: wrapper(field(STRING), ""),
    UInt32Value: wrapper(UINT32, new Uint(0n)),
    UInt64Value: wrapper(field(UINT), new Uint(0n)),
    Duration: message(DURATION, TIME_FIELDS, (given) => new Duration(saturated(nanosIn(given)))),
    Timestamp: message(TIMESTAMP, TIME_FIELDS, (given) => new Timestamp(nanosIn(given), 0)),
    Struct: message(STRUCT.type, { fields: STRUCT }, (given) => given.get("fields") ?? {}),
    ListValue: message(LIST.type, { values: LIST }, (given) => given.get("values") ?? []),
    Value: message(DYN, VALUE_FIELDS, (given) => [...given.values()].at(-1) ?? null),
    Empty: message(EMPTY, {}, () => new Opaque(EMPTY, null, () => true)),
  }).map(([name, each]) => [`google.protobuf.${name}`, each]),
);
