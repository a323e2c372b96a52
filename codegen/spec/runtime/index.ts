import type { Field } from "../field.ts";
import type { Component } from "./component.ts";
import type { ConstantGroup } from "./constants.ts";
import type { Monitoring } from "./monitoring.ts";
import type { NameTemplate } from "./names.ts";
import type { StatusVocabulary } from "./status.ts";

export { type Component, component, env, flag, type Metric, metricsNamed, type Setting } from "./component.ts";
export { type ConstantGroup, constants } from "./constants.ts";
export { type Alert, type Monitoring, monitoring } from "./monitoring.ts";
export { derivedName, type NameTemplate, type Slug } from "./names.ts";
export { type Reports, type StatusVocabulary, statusVocabulary } from "./status.ts";

/** What a project's programs share with its API besides types. */
export interface RuntimeSpec {
  /** Each group is exported under its key. */
  constants?: Readonly<Record<string, ConstantGroup>>;
  names?: Readonly<Record<string, NameTemplate>>;
  status?: StatusVocabulary;
  /** JSON that the programs pass to one another. Each `.named()` shape in them becomes a type in `api/shapes.ts`. */
  documents?: Readonly<Record<string, Field>>;
  components?: readonly Component[];
  monitoring?: Monitoring;
  /** Where the page about all these goes: `generated/runtime.md` by default. */
  reference?: string;
}
