import type { Schema } from "../schema/types.ts";
import { expectField, type Field } from "./field.ts";
import { checkOptions, choices } from "./options.ts";
import { here, type Site, SpecError } from "./origin.ts";

export interface FormatOptions {
  /** Kebab-case. It names the files, and in PascalCase the type. */
  name: string;
  /** Objects refuse unknown fields unless they have `.preserveUnknown()`. A string's `.title()` explains its pattern. */
  schema: Field<unknown>;
  /** Lets a variable override each scalar field: this prefix, then the field's path in upper case with `_` for `.`. */
  envPrefix?: string;
  /** Flags that override fields, by the field's path. */
  flags?: Readonly<Record<string, string>>;
}

/** A field that something outside the document can set. */
export interface Override {
  path: string;
  schema: Schema;
  env?: string;
  flag?: string;
}

function* leaves(schema: Schema, prefix = ""): Generator<[string, Schema]> {
  for (const [key, field] of Object.entries(schema.properties ?? {})) {
    if (field.properties) yield* leaves(field, `${prefix}${key}.`);
    else yield [prefix + key, field];
  }
}

export class Format {
  readonly site: Site = here();
  readonly name: string;
  readonly schema: Schema;
  readonly overrides: Override[] = [];

  constructor({ name, schema, envPrefix, flags = {} }: FormatOptions) {
    this.name = name;
    this.schema = schema.schema;
    const fields = new Map(leaves(this.schema));
    for (const path of Object.keys(flags)) {
      if (!fields.has(path)) throw new SpecError(`a flag names no field: "${path}"`, choices(path, [...fields.keys()]));
    }
    for (const [path, field] of fields) {
      const isScalar = field.type === "string" || field.type === "integer" || field.type === "boolean";
      const flag = Object.hasOwn(flags, path) ? flags[path] : undefined;
      if (flag && !isScalar && field.items?.type !== "string") {
        throw new SpecError(`a flag cannot set "${path}"`, "Use a string, integer, boolean or list of strings.");
      }
      const env = envPrefix && isScalar ? envPrefix + path.toUpperCase().replace(/\W/g, "_") : undefined;
      if (env && this.overrides.some((other) => other.env === env)) {
        throw new SpecError(`two fields would both be set by ${env}`, `Rename "${path}".`);
      }
      if (flag || env) this.overrides.push({ path, schema: field, env, flag });
    }
  }
}

/** A JSON or YAML document that a program reads or writes outside Kubernetes, such as its configuration file. */
export function format(options: FormatOptions): Format {
  checkOptions("a format", options, ["name", "schema"], ["envPrefix", "flags"]);
  if (!/^[a-z][a-z0-9]*(-[a-z0-9]+)*$/.test(options.name) || options.name === "support") {
    throw new SpecError(`"${options.name}" cannot name a format`, "Use kebab-case, such as server-config.");
  }
  expectField(options.schema, "a format's schema");
  return new Format(options);
}
