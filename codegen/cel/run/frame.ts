import type { Node } from "../check/node.ts";
import type { Issue } from "../issue.ts";
import { Abort, type Value } from "./values.ts";

/** The state of one evaluation. */
export interface Frame {
  /** Variables, by the index that each got while planning. */
  readonly slots: (Value | undefined)[];
  readonly limit: number;
  cost: number;
  value: Value;
}

export type Step = (frame: Frame) => Value;

/** A step, and its value when the server works that out in advance, which makes it free. */
export interface Planned {
  step: Step;
  constant?: Value;
}

export interface Planner {
  plan(node: Node): Planned;
  /** Where a variable lives. With `fill`, its slot stays empty until it is first used. */
  variable(name: string): { slot: number; fill?: Step };
  /** Plans `body` with these names in new slots. */
  within<T>(names: readonly string[], body: (slots: number[]) => T, fill?: Step): T;
}

export const constant = (value: Value): Planned => ({ step: () => value, constant: value });

export const OVER_LIMIT = "operation cancelled: actual cost limit exceeded";

export function charge(frame: Frame, cost: number): void {
  frame.cost += cost;
  if (frame.cost > frame.limit) throw new Abort(OVER_LIMIT);
}

/** A part of the expression that fails whatever the input. */
export class ConstantError extends Error {
  readonly issue: Issue;

  constructor({ at, start, end }: Node, message: string) {
    super(message);
    this.issue = { at, start, end, message };
  }
}
