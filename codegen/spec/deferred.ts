import type { Json } from "../json/value.ts";

/** A value that is settled only when a chart is rendered, such as a chart value or the release's namespace. */
export abstract class Deferred<T extends Json = Json> {
  /** The value under the chart's defaults. Checks and the plain manifests use it. */
  abstract preview(): T;
}

/** A value, or a deferred one of the same type. */
export type Late<T extends Json> = T | Deferred<T>;

/** Text joined from fixed and deferred parts. */
export class DeferredText extends Deferred<string> {
  readonly parts: readonly Late<string | number>[];

  constructor(parts: readonly Late<string | number>[]) {
    super();
    this.parts = parts.flatMap((part) => (part instanceof DeferredText ? part.parts : [part]));
  }

  preview(): string {
    return this.parts.map((part) => (part instanceof Deferred ? part.preview() : part)).join("");
  }
}

/** A template literal that may hold deferred values. Without any, it is a plain string. */
export function text(strings: TemplateStringsArray, ...values: Late<string | number>[]): Late<string> {
  const parts = strings.flatMap((fixed, i) => [fixed, values[i] ?? ""]).filter((part) => part !== "");
  const joined = new DeferredText(parts);
  return parts.some((part) => part instanceof Deferred) ? joined : joined.preview();
}
