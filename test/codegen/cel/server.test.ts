import { expect, test } from "vitest";
import { CONTROL_PLANE, describeWith, useControlPlane } from "../../testbed/suite.ts";
import { CORNERS } from "./corners.ts";
import { DATA, expressions, SCHEMA } from "./expressions.ts";
import {
  type Comparison,
  compareCompiling,
  comparePolicyValues,
  compareRuntimeCosts,
  compareValues,
} from "./oracle.ts";
import { cases } from "./specification.ts";

const COUNT = Number(process.env.AG_CASES ?? 120);
const random = expressions(Number(process.env.AG_SEED ?? 1), COUNT);
const all = [...CORNERS, ...random];
const timeout = 120_000 + COUNT * 100;

function expectAgreement({ compared, disagreements }: Comparison, atLeast: number) {
  expect(disagreements).toEqual([]);
  expect(compared).toBeGreaterThanOrEqual(atLeast);
}

describeWith(CONTROL_PLANE, "CEL against Kubernetes 1.34", () => {
  const cluster = useControlPlane();

  test("rules are refused in the same words, or accepted at the same static cost", { timeout }, async () => {
    expectAgreement(await compareCompiling(cluster.api, "1.34", SCHEMA, all), COUNT);
  });

  test("rules give the same values and errors", { timeout }, async () => {
    expectAgreement(await compareValues(cluster.api, SCHEMA, DATA, all), COUNT * 0.8);
  });

  test("the specification's cases give the same values and errors", async () => {
    const sources = cases.map(({ original }) => `${original.expr}\n`);
    expectAgreement(await compareValues(cluster.api, SCHEMA, DATA, sources), 900);
  });

  test("rules reach the runtime cost limit at the same unit", { timeout }, async () => {
    expectAgreement(await compareRuntimeCosts(cluster.api, SCHEMA, DATA, all), COUNT * 0.8);
  });

  test("policies give the same values and errors over untyped objects", { timeout }, async () => {
    expectAgreement(await comparePolicyValues(cluster.api, "1.34", DATA, all), COUNT * 0.7);
  });
});

describeWith(["etcd", "kube-apiserver-1.31"], "CEL against Kubernetes 1.31", () => {
  const cluster = useControlPlane({ version: "1.31" });

  test("newer functions are refused, and costs follow the older estimator", { timeout }, async () => {
    expectAgreement(await compareCompiling(cluster.api, "1.31", SCHEMA, random), COUNT * 0.9);
  });
});
