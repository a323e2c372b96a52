import type { Step } from "../conversion/steps.ts";
import type { JsonObject } from "../json/value.ts";
import type { ScaleSubresource } from "../kubernetes/definitions.ts";
import { s } from "./builders.ts";
import type { Column } from "./column.ts";
import { expectField, type Field } from "./field.ts";
import { type Change, keysOf, ObjectField } from "./object.ts";
import { checkOptions, choices } from "./options.ts";
import { here, type Site, SpecError } from "./origin.ts";

export interface VersionSettings {
  served?: boolean;
  /** `true`, or the warning that clients of this version get. */
  deprecated?: boolean | string;
  columns?: Column[];
  /** Paths that field selectors may use, such as `.spec.owner`. */
  selectableFields?: string[];
  /** On by default when there is a `status` field. */
  statusSubresource?: boolean;
  scale?: ScaleSubresource;
  /** A JSON merge patch of the emitted version, for whatever no option sets. */
  override?: JsonObject;
}

export interface VersionOptions extends VersionSettings {
  spec?: Field<unknown>;
  status?: Field<unknown>;
  /** Changes the whole object: rules across `spec`, `status` and the name, or more top-level fields. */
  root?: Change<ObjectField>;
  /** The whole schema as it is to be emitted, in place of `spec` and `status`. */
  schema?: Field<unknown>;
}

const SETTINGS = [
  "served",
  "deprecated",
  "columns",
  "selectableFields",
  "statusSubresource",
  "scale",
  "override",
] as const;

interface State {
  name: string;
  root: ObjectField;
  settings: VersionSettings;
  site: Site;
  /** The conversions that lead here from the version that this one was first derived from. */
  steps: Step[];
  isDerived: boolean;
}

/** One version of a kind. Every method returns a new version. */
export class Version {
  readonly state: State;

  constructor(state: State) {
    this.state = state;
  }

  /** A new version that starts as a copy of this one, though not deprecated. */
  derive(name: string, settings: VersionSettings = {}): Version {
    const { deprecated: _, served: __, ...inherited } = this.state.settings;
    return new Version({ ...this.state, name, settings: inherited, site: here(), isDerived: true }).with(settings);
  }

  with(settings: VersionSettings): Version {
    checkOptions("a version", settings, [], SETTINGS);
    return new Version({ ...this.state, settings: { ...this.state.settings, ...settings } });
  }

  /** Changes a field, such as `spec` or `spec.labels`, in ways that need no conversion: rules, bounds, text. */
  edit<F extends Field<unknown> = ObjectField>(path: string | string[], change: Change<F>): Version {
    return new Version({ ...this.state, root: this.state.root.edit(path, change) });
  }

  withoutColumn(name: string): Version {
    const { columns = [] } = this.state.settings;
    const names = columns.map((column) => column.name);
    if (!names.includes(name)) throw new SpecError(`there is no column "${name}"`, choices(name, names));
    return this.with({ columns: columns.filter((column) => column.name !== name) });
  }

  /** Removes a field from this version. Conversion keeps its value in an annotation, so nothing is lost. */
  moveToAnnotation(path: string, annotation: string): Version {
    const keys = fieldPath(path);
    return converting(this.without(keys), annotationStep("stash", keys, annotation, this.fieldAt(keys)));
  }

  /** Adds a field that the version this one derives from lacks. There, conversion keeps it in an annotation. */
  addField(path: string, field: Field<unknown>, annotation: string): Version {
    const keys = fieldPath(path);
    return converting(this.adding(keys, expectField(field, path)), annotationStep("restore", keys, annotation, field));
  }

  /** Renames a field, or moves it to another object. */
  rename(from: string, to: string): Version {
    const step = { op: "move", from: fieldPath(from), to: fieldPath(to) } as const;
    return converting(this.without(step.from).adding(step.to, this.fieldAt(step.from)), step);
  }

  private fieldAt(keys: string[]): Field<unknown> {
    return keys.reduce<Field<unknown>>((field, key) => new ObjectField(field.schema).field(key), this.state.root);
  }

  private without(keys: string[]): Version {
    return this.edit(keys.slice(0, -1), (parent) => parent.omit(...keys.slice(-1)));
  }

  private adding(keys: string[], field: Field<unknown>): Version {
    const name = keys.at(-1) ?? "";
    return this.edit(keys.slice(0, -1), (parent) => {
      if (!Object.hasOwn(parent.schema.properties ?? {}, name)) return parent.extend({ [name]: field });
      throw new SpecError(`there is a field "${keys.join(".")}" already`, "Choose another name.");
    });
  }
}

function converting({ state }: Version, step: Step): Version {
  if (!state.isDerived) throw new SpecError("only a derived version has conversions", "Call .derive(name) first.");
  return new Version({ ...state, steps: [...state.steps, step] });
}

function fieldPath(path: string): string[] {
  const keys = keysOf(path);
  if (!keys.includes("*")) return keys;
  throw new SpecError("a conversion cannot reach into a list or map", "Convert the whole list or map instead.");
}

function annotationStep(op: "stash" | "restore", path: string[], annotation: string, field: Field<unknown>): Step {
  if (typeof annotation !== "string") {
    throw new SpecError(
      `the version without ${path.join(".")} needs an annotation to keep it in`,
      'End the call with a key such as "example.com/field". A field that every version has needs no conversion.',
    );
  }
  const { type, nullable, default: fallback } = field.schema;
  return { op, path, annotation, type: (!nullable && type) || "any", ...(fallback !== undefined && { fallback }) };
}

/** A version of a kind. Its schema gets `apiVersion`, `kind` and `metadata` beside `spec` and `status`. */
export function version(name: string, options: VersionOptions): Version {
  checkOptions("a version", options, [], ["spec", "status", "root", "schema", ...SETTINGS]);
  const { spec, status, root, schema, ...settings } = options;
  if (schema && (spec ?? status)) throw new SpecError('"schema" replaces "spec" and "status"', "Give only one form.");
  const standard = s.object({
    apiVersion: s.string().doc("The group and version that this object is written in."),
    kind: s.string().doc("The kind of this object."),
    metadata: s.object(),
    ...(spec && { spec }),
    ...(status && { status }),
  });
  const base = new ObjectField(expectField(schema ?? standard, '"schema"').schema);
  return new Version({
    name,
    root: root ? base.edit([], root) : base,
    settings,
    site: here(),
    steps: [],
    isDerived: false,
  });
}
