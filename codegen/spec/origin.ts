import type { Cel } from "./cel.ts";

/** Where a builder was called. The stack is only formatted if a diagnostic needs it. */
export type Site = Pick<Error, "stack">;

export const here = (): Site => new Error();

/** What ties an emitted object back to the spec: where it was made, and where each of its keys was set. */
export interface Origin {
  site: Site;
  keys?: Record<string, Site | Cel | undefined>;
}

// A symbol survives spreading and is invisible to JSON and YAML.
const ORIGIN = Symbol("origin");

export function withOrigin<T extends object>(value: T, origin: Origin): T {
  return { ...value, [ORIGIN]: origin };
}

export function originOf(value: object): Origin | undefined {
  return (value as { [ORIGIN]?: Origin })[ORIGIN];
}

/** A builder was used wrongly. The compiler shows it at the line of the spec that made the call. */
export class SpecError extends Error {
  readonly fix: string;

  constructor(message: string, fix: string) {
    super(message);
    this.fix = fix;
  }
}
