import { OPERATORS, type Operator } from "../../chart/portable/render.ts";
import type { Value } from "../../chart/portable/values.ts";
import type { Json } from "../../json/value.ts";
import { Deferred, type Late } from "../deferred.ts";
import { preview, type Template } from "../policy.ts";

export class Operation<T extends Json = Json> extends Deferred<T> {
  readonly operator: Operator;
  readonly operands: readonly Template[];

  constructor(operator: Operator, operands: readonly Template[]) {
    super();
    this.operator = operator;
    this.operands = operands;
  }

  preview(): T {
    return OPERATORS[this.operator](this.operands.map((operand) => preview(operand) as Value)) as T;
  }
}

/** Any chart value: `false`, 0, and empty text, lists and maps do not hold. */
export type Condition = Deferred;

export const not = (condition: Condition): Deferred<boolean> => new Operation("not", [condition]);

export const and = (...conditions: [Condition, ...Condition[]]): Deferred<boolean> => new Operation("and", conditions);

export const or = (...conditions: [Condition, ...Condition[]]): Deferred<boolean> => new Operation("or", conditions);

export const equals = <T extends Json>(left: Deferred<T>, right: Late<NoInfer<T>>): Deferred<boolean> =>
  new Operation("equals", [left, right]);

/** The first that is not empty, or else the last. */
export const first = <T extends Json>(...choices: [Late<T>, ...Late<T>[]]): Deferred<T> =>
  new Operation("first", choices);

export const choose = <T extends Json>(condition: Condition, yes: Late<T>, no: Late<T>): Deferred<T> =>
  new Operation("choose", [condition, yes, no]);

export const join = (items: Deferred<string[]>, separator: string): Deferred<string> =>
  new Operation("join", [items, separator]);

export class Conditional<T> {
  readonly condition: Condition;
  readonly content: T;

  constructor(condition: Condition, content: T) {
    this.condition = condition;
    this.content = content;
  }
}

/** A field, a list item or whole objects that are there only while the condition holds. */
export function when<T extends Deferred>(value: T): Conditional<T>;
export function when<T>(condition: Condition, content: T): Conditional<T>;
export function when(condition: Condition, content: unknown = condition): Conditional<unknown> {
  return new Conditional(condition, content);
}

export class Spread {
  readonly list: Deferred;

  constructor(list: Deferred) {
    this.list = list;
  }
}

/** In a list: all the items of a chart value. */
export const each = (list: Deferred<Json[]>): Spread => new Spread(list);
