import type { JsonObject } from "../../json/value.ts";
import { type FieldPath, invalid } from "../../schema/field-error.ts";
import type { Schema } from "../../schema/types.ts";
import { type Problem, Report } from "../problem.ts";
import { checkDefaults } from "./defaults.ts";
import { checkRootKeywords } from "./keywords.ts";
import { checkRules, type RuleOptions } from "./rules.ts";
import { type Surveyed, surveySchema } from "./survey.ts";

export interface SchemaOptions extends RuleOptions {
  hasStatus: boolean;
  /** The schema before decoding. At the root, the server counts an empty list as set. */
  given: JsonObject;
}

/**
 * The server works in stages: it checks defaults only in a structural schema, and rules only once the defaults pass.
 * A thorough check goes on to the later stages wherever the part of the schema they read is sound.
 */
export function checkSchema(report: Report, schema: Schema, at: FieldPath, options: SchemaOptions): void {
  const { thorough } = options;
  const start = report.problems.length;
  const { keywords, structure, warnings, unreadable, defaults, rules } = surveySchema(schema, at);
  const { enum: values, allOf, anyOf, oneOf } = options.given;
  const lists = Object.entries({ enum: values, allOf, anyOf, oneOf }).filter(([, list]) => list);
  checkRootKeywords(report, { ...Object.fromEntries(lists), ...schema }, at, options.hasStatus);
  if (!unreadable || thorough) report.add(structure.problems);
  const isStructural = !unreadable && structure.problems.length === 0;
  const isSound = ({ soundKeywords, soundStructure }: Surveyed) => soundKeywords && soundStructure;
  const [inDefaults, inRules] = [new Report(), new Report()];
  const defaultsPass = checkDefaults(inDefaults, isStructural ? defaults : thorough ? defaults.filter(isSound) : []);
  if (thorough || (isStructural && defaultsPass)) checkRules(inRules, rules.filter(isSound), at, options);
  // A rule that does not compile also fails every default under it. Once is enough.
  const isEcho = ({ message }: Problem) => inRules.problems.length > 0 && message.includes(": rule compile error: ");
  report.add(inDefaults.problems.filter((problem) => !isEcho(problem)));
  report.add(keywords.problems);
  report.add(inRules.problems);
  if (unreadable && (thorough ? unreadable.includes("'schema'") : report.problems.length === start)) {
    report.error("keyword", invalid(at, "", unreadable), "Remove $schema.");
  }
  report.add(warnings.problems);
}
