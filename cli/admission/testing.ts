import type { JsonObject } from "../../codegen/json/value.ts";
import { parseManifests } from "../../codegen/manifests/read.ts";
import { describeError, describeObject } from "./describe.ts";
import { dryRun, loadProject } from "./dry-run.ts";
import { identityOf } from "./identity.ts";
import type { DryRunOptions, Result } from "./types.ts";
import { impersonate } from "./user.ts";

/** An object, or the YAML of one. */
type Subject = object | string;

export interface Case extends DryRunOptions {
  /** The stored object, which makes this an update. */
  old?: Subject;
  /** A user name, as for `kubectl --as`. */
  as?: string;
  /** Writes the status of `old`, and nothing else. */
  status?: boolean;
}

/** Each gives the result, or rejects with the verdict when it is not the expected one. */
export interface RuleTests {
  allows(this: void, object: Subject, options?: Case): Promise<Result>;
  /** `expected` is looked for in each `field: message`. */
  refuses(this: void, object: Subject, expected: string | RegExp, options?: Case): Promise<Result>;
  warns(this: void, object: Subject, expected: string | RegExp, options?: Case): Promise<Result>;
}

function objectOf(subject: Subject): JsonObject {
  if (typeof subject !== "string") return subject as JsonObject;
  const [object, ...others] = parseManifests(subject);
  if (!object || others.length > 0) throw new Error("a case takes exactly one object");
  return object;
}

async function judge(subject: Subject, { old, as, status, ...options }: Case): Promise<Result> {
  const object = objectOf(subject);
  const stored = old === undefined ? undefined : objectOf(old);
  const user = as === undefined ? options.user : impersonate(as);
  const request = {
    operation: "UPDATE",
    subResource: "status",
    object,
    oldObject: stored,
    userInfo: user,
    namespace: options.namespace,
  };
  const input = status ? { apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", request } : object;
  const [result] = await dryRun([input], {
    ...options,
    user,
    state: [...(options.state ?? []), ...(stored ? [stored] : [])],
  });
  if (!result) throw new Error("there is no verdict");
  if (stored && result.operation !== "UPDATE")
    throw new Error(`old is ${describeObject(identityOf(stored))}, so ${describeObject(result)} is no update of it`);
  return result;
}

function expect(holds: boolean, expectation: string, result: Result): Result {
  if (holds) return result;
  const lines = [...result.errors.map(describeError), ...result.warnings.map(({ message }) => `warning: ${message}`)];
  const verdict = `it was ${result.allowed ? "allowed" : "refused"}${lines.map((line) => `\n  ${line}`).join("")}`;
  throw new Error(`expected ${describeObject(result)} to be ${expectation}, but ${verdict}`);
}

const mentions = (lines: string[], expected: string | RegExp) =>
  lines.some((line) => (typeof expected === "string" ? line.includes(expected) : line.search(expected) >= 0));

const shown = (expected: string | RegExp) =>
  typeof expected === "string" ? JSON.stringify(expected) : String(expected);

/** Assertions about a project's rules and policies, for any test runner. The options hold for every case. */
export async function testRules(shared: Case = {}): Promise<RuleTests> {
  const base = { ...shared, project: shared.project ?? (await loadProject()), state: [...(shared.state ?? [])] };
  const run = (subject: Subject, options: Case = {}) =>
    judge(subject, { ...base, ...options, state: [...base.state, ...(options.state ?? [])] });
  return {
    async allows(object, options) {
      const result = await run(object, options);
      return expect(result.allowed, "allowed", result);
    },
    async refuses(object, expected, options) {
      const result = await run(object, options);
      return expect(mentions(result.errors.map(describeError), expected), `refused with ${shown(expected)}`, result);
    },
    async warns(object, expected, options) {
      const result = await run(object, options);
      const messages = result.warnings.map(({ message }) => message);
      return expect(
        result.allowed && mentions(messages, expected),
        `allowed with the warning ${shown(expected)}`,
        result,
      );
    },
  };
}
