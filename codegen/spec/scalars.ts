import { Field } from "./field.ts";
import { SpecError } from "./origin.ts";

function expectBounds(method: string, lower: number, upper: number): void {
  if (lower <= upper) return;
  const problem = upper === undefined ? "takes two bounds" : "allows no value";
  throw new SpecError(`${method}() ${problem}`, `Write ${method}(min, max), the smaller one first.`);
}

export class StringField<T extends string = string> extends Field<T> {
  minLength(minLength: number): this {
    return this.with({ minLength });
  }

  maxLength(maxLength: number): this {
    return this.with({ maxLength });
  }

  /** Both bounds, inclusive. */
  length(minLength: number, maxLength: number): this {
    expectBounds("length", minLength, maxLength);
    return this.with({ minLength, maxLength });
  }

  /** An RE2 pattern, which matches anywhere unless anchored. */
  pattern(pattern: RegExp | string): this {
    if (typeof pattern === "string") return this.with({ pattern });
    const flags = pattern.flags.replace("u", "");
    if (/[^ims]/.test(flags)) throw new SpecError(`RE2 has no flags "${flags}"`, "Keep only i, m and s.");
    // A regular expression literal must escape its slashes; RE2 need not.
    const source = pattern.source.replace(/\\./g, (pair) => (pair === "\\/" ? "/" : pair));
    return this.with({ pattern: flags ? `(?${flags})${source}` : source });
  }
}

export class NumberField extends Field<number> {
  min(minimum: number): this {
    return this.with({ minimum });
  }

  max(maximum: number): this {
    return this.with({ maximum });
  }

  /** Both bounds, inclusive. */
  range(minimum: number, maximum: number): this {
    expectBounds("range", minimum, maximum);
    return this.with({ minimum, maximum });
  }

  above(minimum: number): this {
    return this.with({ minimum, exclusiveMinimum: true });
  }

  below(maximum: number): this {
    return this.with({ maximum, exclusiveMaximum: true });
  }

  multipleOf(multipleOf: number): this {
    return this.with({ multipleOf });
  }
}
