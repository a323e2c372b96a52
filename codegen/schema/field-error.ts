import type { Json, JsonPath } from "../json/value.ts";
import { goJson, goQuote, goValue } from "./go-format.ts";

const TITLES = {
  Required: "Required value",
  Duplicate: "Duplicate value",
  Invalid: "Invalid value",
  TypeInvalid: "Invalid value",
  NotSupported: "Unsupported value",
  Forbidden: "Forbidden",
  TooLong: "Too long",
  TooMany: "Too many",
  Internal: "Internal error",
} as const;

export type FieldErrorType = keyof typeof TITLES;

/** One cause of a 422 answer. */
export interface FieldError {
  type: FieldErrorType;
  /** As the API server spells it; `<nil>` for the root. */
  field: string;
  /** As the API server renders it, without the field: `Invalid value: 3: must be even`. */
  message: string;
  path?: JsonPath;
  knownValues?: readonly string[];
}

/** A place in a document, which knows both its JSON path and the API server's spelling of it. */
export class FieldPath {
  static readonly root = new FieldPath(undefined, "", false);
  private readonly parent: FieldPath | undefined;
  private readonly step: string | number;
  private readonly bracketed: boolean;

  private constructor(parent: FieldPath | undefined, step: string | number, bracketed: boolean) {
    this.parent = parent;
    this.step = step;
    this.bracketed = bracketed;
  }

  static of(...names: string[]): FieldPath {
    return names.reduce((path, name) => path.child(name), FieldPath.root);
  }

  /** A declared field: `a.name`. */
  child(name: string): FieldPath {
    return new FieldPath(this, name, name === "");
  }

  /** A map entry: `a[key]`. */
  key(key: string): FieldPath {
    return new FieldPath(this, key, true);
  }

  index(index: number): FieldPath {
    return new FieldPath(this, index, true);
  }

  get steps(): JsonPath {
    return this.parent ? [...this.parent.steps, this.step] : [];
  }

  toString(): string {
    if (!this.parent) return "<nil>";
    const before = this.parent.parent ? this.parent.toString() : undefined;
    if (this.bracketed) return `${before ?? ""}[${this.step}]`;
    return before === undefined ? `${this.step}` : `${before}.${this.step}`;
  }
}

/** A path, or a field already spelt. */
export type Place = FieldPath | string | { field: string; path: JsonPath };

/** `shown` is the bad value as the server prints it. */
export function fieldError(type: FieldErrorType, at: Place, shown?: string, detail?: string): FieldError {
  const message = `${TITLES[type]}${shown === undefined ? "" : `: ${shown}`}${detail ? `: ${detail}` : ""}`;
  if (typeof at === "string") return { type, field: at, message };
  if (at instanceof FieldPath) return { type, field: at.toString(), message, path: at.steps };
  return { type, field: at.field, message, path: at.path };
}

const show = (value: Json | undefined): string | undefined =>
  value === undefined ? undefined : typeof value === "object" ? goJson(value) : goValue(value);

/** An `undefined` value is left out of the message. */
export const invalid = (at: Place, value: Json | undefined, detail: string): FieldError =>
  fieldError("Invalid", at, show(value), detail);

export const typeInvalid = (at: Place, value: Json, detail: string): FieldError =>
  fieldError("TypeInvalid", at, show(value), detail);

export const required = (at: Place, detail?: string): FieldError => fieldError("Required", at, undefined, detail);

export const forbidden = (at: Place, detail: string): FieldError => fieldError("Forbidden", at, undefined, detail);

export const duplicate = (at: Place, value: Json): FieldError => fieldError("Duplicate", at, show(value));

export const internal = (at: Place, detail: string): FieldError => fieldError("Internal", at, undefined, detail);

export function notSupported(at: Place, value: Json, knownValues: readonly string[]): FieldError {
  const detail = knownValues.length > 0 ? `supported values: ${knownValues.map(goQuote).join(", ")}` : undefined;
  return { ...fieldError("NotSupported", at, show(value), detail), knownValues };
}

export const tooLong = (at: Place, max: number): FieldError =>
  fieldError("TooLong", at, undefined, `may not be more than ${max} ${max === 1 ? "byte" : "bytes"}`);

export const tooMany = (at: Place, actual: number, max: number): FieldError =>
  fieldError("TooMany", at, String(actual), `must have at most ${max} ${max === 1 ? "item" : "items"}`);

/** The error as kubectl prints it. */
export const describeError = (error: { field: string; message: string }): string => `${error.field}: ${error.message}`;
