import { NO_OVERLOAD, type Opaque, type Value } from "../run/values.ts";
import { BOOL, INT, isGeneric, parameter, type Type } from "../types.ts";

/** Called only with values of the overload's parameter types. */
export type Run = (...args: never[]) => Value;

export interface Overload {
  name: string;
  /** Called on its first argument, as in `text.size()`. */
  member: boolean;
  parameters: Type[];
  result: Type;
  generic: boolean;
  /** The oldest minor version of Kubernetes that takes it in a new expression. */
  since: number;
  run: Run;
  /** Set when `run` takes any values and serves every overload of the function. */
  checksOperands: boolean;
}

export const A = parameter("A");
export const B = parameter("B");

/** `run` is left out where the planner evaluates the call itself. */
export function fn(name: string, parameters: Type[], result: Type, run: Run = () => NO_OVERLOAD): Overload {
  const generic = parameters.some(isGeneric) || isGeneric(result);
  return { name, member: false, parameters, result, generic, since: 0, run, checksOperands: false };
}

export function method(name: string, parameters: Type[], result: Type, run?: Run): Overload {
  const overload = fn(name, parameters, result, run);
  overload.member = true;
  return overload;
}

/** Overloads with one implementation, which checks its operands itself. */
export function sharing(run: (...args: Value[]) => Value, overloads: Overload[]): Overload[] {
  return overloads.map((overload) => Object.assign(overload, { run, checksOperands: true }));
}

export const since = (minor: number, overloads: Overload[]): Overload[] =>
  overloads.map((overload) => Object.assign(overload, { since: minor }));

/** `isGreaterThan`, `isLessThan` and `compareTo` for one of Kubernetes' own types. */
export function ordering<T>(type: Type, compare: (a: T, b: T) => number): Overload[] {
  const order = (a: Opaque<T>, b: Opaque<T>): number => Math.sign(compare(a.data, b.data));
  return [
    method("isGreaterThan", [type, type], BOOL, (a: Opaque<T>, b: Opaque<T>) => order(a, b) > 0),
    method("isLessThan", [type, type], BOOL, (a: Opaque<T>, b: Opaque<T>) => order(a, b) < 0),
    method("compareTo", [type, type], INT, order),
  ];
}
