import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { dryRun } from "../../../cli/admission/index.ts";
import { cloneJson, getPath } from "../../../codegen/json/index.ts";
import { readManifests, requireManifests } from "../../../codegen/manifests/index.ts";
import { ROOT } from "../../support/cli.ts";
import { SIZED, widget, widgetCrd, widgetPolicy } from "./fixtures.ts";

const applied = { annotations: { "kubectl.kubernetes.io/last-applied-configuration": '{"spec": {"size": 1}}' } };
const request = { operation: "UPDATE", object: widget("w"), oldObject: widget("w"), userInfo: { groups: ["a"] } };
const objects = [
  ...requireManifests(readManifests([join(ROOT, "examples/shared-proxy")])).map(({ value }) => value),
  widgetCrd(SIZED),
  ...widgetPolicy(
    "true",
    { paramKind: { apiVersion: "example.com/v1", kind: "Widget" } },
    { paramRef: { name: "w", parameterNotFoundAction: "Allow" } },
  ),
  widget("w", { size: 2 }, applied),
  { apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", request },
];

const pathsIn = (value: unknown, path: unknown[]) =>
  typeof value === "object" && value !== null
    ? Object.entries(value).flatMap(([key, item]) => {
        const here = [...path, Array.isArray(value) ? Number(key) : key];
        return [here, ...pathsIn(item, here)];
      })
    : [];

test("an input with a value of the wrong type anywhere still gets a verdict, and so do the others", async () => {
  const places = fc.constantFrom(...pathsIn(objects, []).filter((path) => path.length > 1));
  const junk = fc.constantFrom(null, 1, "", "x", true, [], [null], {}, { constructor: 1 });
  await fc.assert(
    fc.property(places, junk, fc.boolean(), async (path, value, updating) => {
      const inputs = cloneJson(objects);
      getPath(inputs, path.slice(0, -1))[path.at(-1)] = value;
      expect(await dryRun(inputs, { state: updating ? objects : [] })).toHaveLength(inputs.length);
    }),
    { seed: Number(process.env.AG_SEED ?? 1), numRuns: Number(process.env.AG_CASES ?? 15) },
  );
});
