export type { AdmissionError, FieldValidation, UserInfo } from "../../codegen/admission/types.ts";
export { parseManifests } from "../../codegen/manifests/read.ts";
export { describeError, describeObject } from "./describe.ts";
export { dryRun, loadProject } from "./dry-run.ts";
export { type Case, type RuleTests, testRules } from "./testing.ts";
export type { DryRunOptions, Project, Result, Warning } from "./types.ts";
export { impersonate } from "./user.ts";
