import { beforeAll, describe, expect, it } from "vitest";
import { coreSchema } from "../../codegen/kubernetes/core.ts";
import { definitionNames } from "../../codegen/kubernetes/structures.ts";
import { eventually } from "../testbed/process.ts";
import { describeWith, useControlPlane } from "../testbed/suite.ts";
import { crd, object, string, version, withSpec } from "./builders.ts";
import { bothAnswers, check, rows } from "./compare.ts";
import { CRD_CASES, CRD_UPDATES } from "./crd-cases.ts";
import { generator } from "./generator.ts";
import { GADGETS, POLICY_CASES, TYPE_CASES } from "./policy-cases.ts";

const RUNS = Number(process.env.AG_CASES ?? 250);
const SEED = Number(process.env.AG_SEED ?? 1);

const SERVERS = [
  ["1.34", "kube-apiserver"],
  ["1.31", "kube-apiserver-1.31"],
] as const;

for (const [release, program] of SERVERS) {
  describeWith(["etcd", program], `against Kubernetes ${release}`, () => {
    const cluster = useControlPlane({ version: release });

    async function install(definition) {
      await cluster.api.apply(definition);
      return eventually(async () => {
        const { body } = await cluster.api.get(definition);
        return body.status.conditions?.some(({ type, status }) => type === "Established" && status === "True")
          ? body
          : false;
      });
    }

    async function expectAgreement(object, outcome, old?) {
      const { errors, ours, theirs } = await bothAnswers(cluster.api, release, object, old);
      expect(ours).toEqual(theirs);
      expect(errors[0]?.code ?? "accepted").toBe(outcome);
    }

    it.each([...rows(CRD_CASES), ...rows(POLICY_CASES)])("agrees on $name", ({ object, outcome }) =>
      expectAgreement(object, outcome),
    );

    it("names the same fields for generated definitions", { timeout: 120_000 + RUNS * 100 }, async () => {
      const next = generator(SEED);
      let accepted = 0;
      for (let i = 0; i < RUNS; i++) {
        const object = next();
        const { ours, theirs } = await bothAnswers(cluster.api, release, object, undefined, false);
        expect.soft(ours, JSON.stringify(object)).toEqual(theirs);
        if (theirs.length === 0) accepted++;
      }
      expect(accepted / RUNS).toBeGreaterThan(0.2);
      expect(accepted / RUNS).toBeLessThan(0.8);
    });

    it("takes every core type in a CRD", async () => {
      const everything = withSpec(
        object(Object.fromEntries(definitionNames().map((name) => [name, coreSchema(name)]))),
      );
      const isProse = (key, value) => key === "description" && typeof value === "string";
      const terse = JSON.parse(JSON.stringify(everything, (key, value) => (isProse(key, value) ? undefined : value)));
      expect((await cluster.api.create(terse, { query: { dryRun: "All", fieldValidation: "Strict" } })).status).toBe(
        201,
      );
      expect(check(terse, { kubernetesVersion: release }).filter(({ code }) => code !== "size")).toEqual([]);
    });

    it.each([
      { bytes: 1_560_000, copies: 2, fits: true },
      { bytes: 1_573_000, copies: 1, fits: false },
      { bytes: 1_100_000, copies: 3, fits: false },
    ])("knows whether $copies copies of a $bytes-byte schema can be stored", async ({ bytes, copies, fits }) => {
      const root = object({ spec: string({ description: "a".repeat(bytes) }) });
      const versions = Array.from({ length: copies }, (_, i) => version(`v${i + 1}`, root, { served: false }));
      const large = crd({ names: { kind: `Large${copies}`, plural: `large${copies}` }, versions });
      const { ok, body } = await cluster.api.create(large);
      expect(ok).toBe(fits);
      expect(check(large).map(({ message }) => message)).toEqual(fits ? [] : [body.message]);
    });

    describe("on an update", () => {
      let old;
      beforeAll(async () => {
        old = await install(crd());
      });
      it.each(rows(CRD_UPDATES))("agrees on $name", ({ object, outcome }) => expectAgreement(object, outcome, old));
    });

    if (release !== "1.34") return;
    describe("on a policy's types", () => {
      beforeAll(async () => {
        await install(GADGETS);
        await eventually(async () =>
          (await cluster.api.send("GET", "/openapi/v3/apis/example.com/v1")).text.includes("Gadget"),
        );
        cluster.startControllerManager(["validatingadmissionpolicy-status-controller"]);
      });
      it.each(rows(TYPE_CASES))("warns as the server does about $name", async ({ object, outcome }) => {
        const { body } = await cluster.api.create({ ...object, metadata: { generateName: "typed-" } });
        const { expressionWarnings = [] } = await eventually(
          async () => (await cluster.api.get(body)).body.status.typeChecking ?? false,
        );
        const ours = check(object, { crds: [GADGETS] });
        expect(ours.map(({ field, message }) => ({ fieldRef: field, warning: message }))).toEqual(expressionWarnings);
        expect(ours.length > 0 ? "warned" : "quiet").toBe(outcome);
      });
    });
  });
}
