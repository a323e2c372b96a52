import { expect, test } from "vitest";
import { render } from "../../generated/charts/actions-gateway/index.ts";
import { render as renderV2Crds } from "../../generated/charts/actions-gateway-crds-v2/index.ts";
import { GMC_USER } from "../testbed/install.ts";
import type { Case } from "./cases/case.ts";
import { cases } from "./cases/index.ts";

const objects = [...render(), ...renderV2Crds()];
const ofKind = (...kinds: string[]) => objects.filter(({ kind }) => kinds.includes(kind));
const goBothWays = (found: Case[]) =>
  found.some(({ admitted }) => admitted.length > 0) && found.some(({ refused }) => refused.length > 0);

function* rulesIn(schema, path: string) {
  for (const { message, fieldPath = "" } of schema["x-kubernetes-validations"] ?? []) {
    yield { field: (path + fieldPath).slice(1), message };
  }
  for (const [key, child] of Object.entries(schema.properties ?? {})) yield* rulesIn(child, `${path}.${key}`);
  for (const child of [schema.items, schema.additionalProperties]) if (child) yield* rulesIn(child, `${path}[0]`);
}

test("every rule of every version has an admitted and a refused case", () => {
  const rules = ofKind("CustomResourceDefinition").flatMap(({ spec }) =>
    spec.versions.flatMap(({ name, schema }) =>
      [...rulesIn(schema.openAPIV3Schema, "")].map((rule) => ({
        apiVersion: `${spec.group}/${name}`,
        kind: spec.names.kind,
        ...rule,
      })),
    ),
  );
  const casesOf = ({ apiVersion, kind, field, message }) =>
    cases.filter(
      ({ object, by, says }) =>
        object.apiVersion === apiVersion && object.kind === kind && by.field === field && message.includes(says),
    );
  expect(rules).toContainEqual(expect.objectContaining({ field: "spec.runnerGroups[0].completedPodTTL" }));
  expect(rules.filter((rule) => !goBothWays(casesOf(rule)))).toEqual([]);
});

test("every check of every policy has an admitted and a refused case", () => {
  const checks = ofKind("ValidatingAdmissionPolicy").flatMap(({ metadata, spec }) =>
    spec.validations.map(({ message }) => ({ policy: metadata.name, message })),
  );
  const isAbout = ({ by, says }: Case, { policy, message }) => policy === `gmc-${by.policy}` && message.includes(says);
  expect(checks.filter((check) => !goBothWays(cases.filter((each) => isAbout(each, check))))).toEqual([]);
  const vague = cases.filter((each) => each.by.policy && checks.filter((check) => isAbout(each, check)).length !== 1);
  expect(vague.map(({ says }) => says)).toEqual([]);
});

test("the GMC is refused somewhere for every kind that its roles let it write", () => {
  // It reports through status and Events wherever a gateway is, and reviews store nothing.
  const isUnguarded = (resource: string) => /\/(status|finalizers)$|^events$|reviews$/.test(resource);
  const writable = ofKind("Role", "ClusterRole")
    .filter(({ metadata }) => metadata.name.startsWith("gmc-"))
    .flatMap(({ rules }) => rules)
    // RBAC alone confines a rule that only deletes objects that it names.
    .filter(({ verbs, resourceNames }) => !(resourceNames && verbs.join() === "get,delete"))
    .filter(({ verbs }) => verbs.some((verb) => !["get", "list", "watch", "bind"].includes(verb)))
    .flatMap(({ apiGroups, resources }) =>
      resources.filter((name) => !isUnguarded(name)).map((name) => `${apiGroups[0]}/${name}`),
    );
  const refused = cases
    .filter(({ as, refused }) => as === GMC_USER && refused.length > 0)
    .map(({ object }) =>
      `${object.apiVersion.replace(/\/?v\d\w*$/, "")}/${object.kind.toLowerCase().replace(/y$/, "ie")}s`.replace(
        "gatewaies",
        "gateways",
      ),
    );
  expect(writable.filter((resource) => !refused.includes(resource))).toEqual([]);
});
