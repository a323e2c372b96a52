import { s } from "../spec/builders.ts";
import { ListField } from "../spec/collections.ts";
import { Field } from "../spec/field.ts";
import { ObjectField } from "../spec/object.ts";
import { choices } from "../spec/options.ts";
import { NumberField, StringField } from "../spec/scalars.ts";
import { Version } from "../spec/version.ts";
import { suggest } from "../text/suggest.ts";

/** What other schema libraries call the builders of `s`. */
const BUILDERS = new Map(
  Object.entries({ array: "list", record: "map", bool: "boolean", int: "int32", float: "number" }),
);

/** What to say of a method that other schema libraries have, or that only some fields have. */
const METHODS: [names: RegExp, advice: string][] = [
  [/^(?:describe|description)$/, 'Did you mean "doc"?'],
  [/^(?:refine|validate)$/, 'Did you mean "rule"?'],
  [/^(?:regex|matches)$/, 'Did you mean "pattern"?'],
  [
    /^(?:min|max)(?:imum|Length|Items|Properties)?$/,
    "Numbers have min and max; strings minLength and maxLength; lists minItems and maxItems; maps minProperties and maxProperties.",
  ],
];

/** Advice for the TypeError of a call to a builder or method that does not exist. */
export function missingMethodAdvice(message: string): string | undefined {
  const [, receiver, name] = /^(.*)\.(\w+) is not a function$/s.exec(message) ?? [];
  if (name === undefined) return undefined;
  if (receiver === "s") {
    return BUILDERS.has(name) ? `Did you mean "${BUILDERS.get(name)}"?` : choices(name, Object.keys(s));
  }
  const known = [Field, StringField, NumberField, ListField, ObjectField, Version].flatMap(({ prototype }) =>
    Object.getOwnPropertyNames(prototype),
  );
  const close = known.includes(name) ? undefined : suggest(name, known);
  return METHODS.find(([names]) => names.test(name))?.[1] ?? (close && `Did you mean "${close}"?`);
}
