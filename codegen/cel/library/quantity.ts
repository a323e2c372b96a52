import {
  addQuantities,
  compareQuantities,
  parseQuantity,
  type Quantity,
  quantityAsInteger,
} from "../../text/quantity.ts";
import { CelError, double, type Int, NO_OVERLOAD, narrowed, Opaque, type Value } from "../run/values.ts";
import { BOOL, DOUBLE, INT, makeType, STRING } from "../types.ts";
import { fn, method, type Overload, ordering } from "./overload.ts";

const QUANTITY = makeType("object", "kubernetes.Quantity");

type Amount = Quantity & { computed?: true };

/** The server cannot compare with the result of `add` or `sub` on the right of `==`. */
const same = (a: Amount, b: Amount): boolean | CelError => (b.computed ? NO_OVERLOAD : compareQuantities(a, b) === 0);

function toQuantity(text: string): Value {
  const quantity = parseQuantity(text);
  return typeof quantity === "string" ? new CelError(quantity) : new Opaque(QUANTITY, quantity, same);
}

function arithmetic(name: string, sign: bigint): Overload[] {
  const run = ({ data }: Opaque<Amount>, other: Opaque<Amount> | Int): Value => {
    const term = other instanceof Opaque ? other.data : { ...data, digits: BigInt(other), exponent: 0, big: false };
    const digits = term.big || data.big ? sign * term.digits : BigInt.asIntN(64, sign * term.digits);
    const total: Amount = { ...addQuantities(data, { ...term, digits }), computed: true };
    return new Opaque(QUANTITY, total, same);
  };
  return [method(name, [QUANTITY, QUANTITY], QUANTITY, run), method(name, [QUANTITY, INT], QUANTITY, run)];
}

function asInteger({ data }: Opaque<Amount>): Value {
  const value = quantityAsInteger(data);
  return value === undefined ? new CelError("cannot convert value to integer") : narrowed(value);
}

const asFloat = ({ data }: Opaque<Amount>): Value => double(Number(data.digits) * Number(`1e${data.exponent}`));

export const QUANTITIES: Overload[] = [
  fn("quantity", [STRING], QUANTITY, toQuantity),
  fn("isQuantity", [STRING], BOOL, (text: string) => typeof parseQuantity(text) !== "string"),
  fn("sign", [QUANTITY], INT, ({ data }: Opaque<Amount>) => Math.sign(Number(data.digits))),
  method("asApproximateFloat", [QUANTITY], DOUBLE, asFloat),
  method("asInteger", [QUANTITY], INT, asInteger),
  method("isInteger", [QUANTITY], BOOL, ({ data }: Opaque<Amount>) => quantityAsInteger(data) !== undefined),
  ...arithmetic("add", 1n),
  ...arithmetic("sub", -1n),
  ...ordering(QUANTITY, compareQuantities),
];
