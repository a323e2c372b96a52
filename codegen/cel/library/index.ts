import {
  BOOL,
  BYTES,
  DOUBLE,
  DURATION,
  DYN,
  INT,
  listOf,
  makeType,
  mapOf,
  NULL,
  STRING,
  TIMESTAMP,
  type Type,
  UINT,
} from "../types.ts";
import { AUTHORIZATION } from "./authorizer.ts";
import { CONVERSION_OVERLOADS } from "./conversions.ts";
import { FORMAT_FUNCTIONS } from "./formats.ts";
import { LIST_FUNCTIONS } from "./lists.ts";
import { CIDR, IP, NETWORK } from "./network.ts";
import { OPERATORS } from "./operators.ts";
import { OPTIONALS } from "./optionals.ts";
import type { Overload } from "./overload.ts";
import { QUANTITIES } from "./quantity.ts";
import { SEMVERS } from "./semver.ts";
import { STRING_FUNCTIONS } from "./strings.ts";
import { TIME } from "./time.ts";

const LIBRARIES = [
  OPERATORS,
  CONVERSION_OVERLOADS,
  TIME,
  LIST_FUNCTIONS,
  STRING_FUNCTIONS,
  OPTIONALS,
  NETWORK,
  QUANTITIES,
  SEMVERS,
  FORMAT_FUNCTIONS,
  AUTHORIZATION,
];

const functions = new Map<string, Overload[]>();
for (const overload of LIBRARIES.flat()) {
  const known = functions.get(overload.name);
  if (known) known.push(overload);
  else functions.set(overload.name, [overload]);
}

/** Every function and operator, with its overloads in the order that the server tries them. */
export const FUNCTIONS: ReadonlyMap<string, readonly Overload[]> = functions;

const SCALARS = [BOOL, BYTES, DOUBLE, DURATION, INT, NULL, STRING, TIMESTAMP, UINT, IP, CIDR];
const GENERAL = [listOf(DYN), mapOf(DYN, DYN), makeType("type", "type"), makeType("opaque", "optional_type")];

/** The names that stand for types. The short two pass the server's type check and then fail to instantiate. */
export const TYPE_NAMES: ReadonlyMap<string, Type> = new Map([
  ...[...SCALARS, ...GENERAL].map((type) => [type.name, type] as const),
  ["duration", DURATION],
  ["timestamp", TIMESTAMP],
]);
