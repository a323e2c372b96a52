import { readdirSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parseManifests } from "../../codegen/manifests/index.ts";
import type { ControlPlane } from "../testbed/control-plane.ts";
import { crdsEstablished, install, installPolicies, namespaceNamed } from "../testbed/install.ts";
import { eventually } from "../testbed/process.ts";
import { type Case, DELETE } from "./cases/case.ts";
import { FOREIGN_KINDS } from "./cases/gmc.ts";
import { cases } from "./cases/index.ts";
import { NAMESPACES } from "./cases/namespaces.ts";
import { ALPHA, BETA, gateway, openCrd, patched, runnerSet, V1, v1Gateway } from "./cases/objects.ts";
import { values } from "./cases/tenant-parts.ts";

const dryRun = { query: { dryRun: "All", fieldValidation: "Strict" } };

/** Stored before our CRDs are installed, since their rules refuse these. */
const olderThanTheRules = [
  gateway(BETA, { githubURL: "https://github.com" }, { name: "older" }),
  v1Gateway({ gitHubURL: "https://github.com/", gitHubAppRef: { namespace: "other" } }, { name: "older" }),
];

const examples = (folder: string) =>
  readdirSync(folder)
    .filter((file) => file.endsWith(".yaml"))
    .flatMap((file) => parseManifests(readFileSync(`${folder}/${file}`, "utf8")));

const orders = (items) =>
  items.length < 2 ? [items] : items.flatMap((item, i) => orders(items.toSpliced(i, 1)).map((rest) => [item, ...rest]));

/** Every rule and policy against a real API server. */
export function admissionSuite(cluster: ControlPlane) {
  let installed: Awaited<ReturnType<typeof install>>;
  afterAll(() => installed?.stop());

  beforeAll(async () => {
    const { api } = cluster;
    const open = [...FOREIGN_KINDS, ...[V1, BETA].map((version) => [version, "ActionsGateway", "actionsgateways"])].map(
      (names) => openCrd(...names),
    );
    await api.apply(...open, ...Object.entries(NAMESPACES).map(([name, labels]) => namespaceNamed(name, labels)));
    await crdsEstablished(api, open);
    await api.apply(
      ...["tenant", "plain"].map((namespace) => ({
        apiVersion: "v1",
        kind: "ServiceAccount",
        metadata: { namespace, name: "default" },
      })),
    );
    await Promise.all(olderThanTheRules.map((object) => api.apply(object)));
    installed = await install(cluster, { policies: false });
    for (const object of olderThanTheRules) {
      const anew = patched(object, { metadata: { name: "anew" } });
      await eventually(async () => (await api.create(anew, dryRun)).status === 422);
    }
    const stored = cases.filter(({ stored, object }) => stored && object.kind !== "CustomResourceDefinition");
    await Promise.all(stored.map(({ object }) => api.apply(object)));
    await installPolicies(api, values);
  });

  async function send({ object, stored, as, subresource }: Case, patch) {
    const { api } = cluster;
    if (patch === DELETE) return api.delete(object, { query: { dryRun: "All" }, as });
    if (!stored) return api.create(patched(object, patch), { ...dryRun, as });
    const path = [await api.path(object), subresource].filter(Boolean).join("/");
    return api.send("PATCH", path, patch, { ...dryRun, as, contentType: "application/merge-patch+json" });
  }

  for (const each of cases) {
    const { object, promise, by, says, admitted, refused } = each;
    const where = "field" in by ? by.field : by.policy;
    test(`${object.apiVersion} ${object.kind}: ${promise} (${where})`, async () => {
      const shown = (patch) => (patch === DELETE ? "a delete" : JSON.stringify(patch).slice(0, 500));
      for (const patch of admitted) {
        const { ok, body, warnings } = await send(each, patch);
        expect(ok ? "admitted" : body.message, shown(patch)).toBe("admitted");
        expect(warnings.join(), shown(patch)).not.toContain(says);
      }
      for (const patch of refused) {
        const { ok, body, warnings } = await send(each, patch);
        const warns = "warns" in by && by.warns === true;
        expect(ok, shown(patch)).toBe(warns);
        if ("field" in by) {
          const causes = body.details.causes.filter(({ field = "" }) => field.replace("<nil>", "") === by.field);
          expect(causes.map(({ message }) => message).join(), body.message).toContain(says);
        } else {
          expect(warns ? warnings.join() : body.message, shown(patch)).toMatch(
            new RegExp(`'gmc-${by.policy}'.*${says}`),
          );
        }
      }
    });
  }

  const condition = {
    type: "Ready",
    status: "True",
    reason: "Ready",
    message: "",
    lastTransitionTime: "2026-01-01T00:00:00Z",
  };
  const writeStatus = async (object) =>
    cluster.api.send(
      "PATCH",
      `${await cluster.api.path(object)}/status`,
      { status: { conditions: [condition] } },
      { contentType: "application/merge-patch+json" },
    );

  test("a gateway stored before a rule existed can be edited and can report", async () => {
    for (const object of olderThanTheRules) {
      expect((await cluster.api.mergePatch(object, { spec: { logLevel: "debug" } })).body.spec?.logLevel).toBe("debug");
      expect((await writeStatus(object)).body.status).toEqual({ conditions: [condition] });
    }
  });

  describe("a Classic set with several labels", () => {
    const spec = { runnerLabels: ["self-hosted", "linux"], acquisitionProtocol: "Classic", maxListeners: 3 };
    const alpha = runnerSet(ALPHA, spec, { name: "classic" });
    const beta = { ...alpha, apiVersion: BETA };
    beforeAll(() => cluster.api.apply(alpha));

    test("keeps its v2alpha1 fields in annotations that only v2beta1 shows", async () => {
      const [asAlpha, asBeta] = [(await cluster.api.get(alpha)).body, (await cluster.api.get(beta)).body];
      expect(asAlpha.spec).toEqual(alpha.spec);
      expect(asAlpha.metadata.annotations).toBeUndefined();
      expect(asBeta.spec).toEqual({ gatewayRef: { name: "acme" }, runnerLabels: spec.runnerLabels });
      expect(asBeta.metadata.annotations).toEqual({
        "conversion.actions-gateway.com/acquisition-protocol": "Classic",
        "conversion.actions-gateway.com/max-listeners": "3",
      });
    });

    test("can write its status and be edited as v2beta1, but not change its labels there", async () => {
      expect((await writeStatus(beta)).body.status).toEqual({ conditions: [condition] });
      expect((await cluster.api.mergePatch(beta, { spec: { maxWorkers: 4 } })).status).toBe(200);
      expect((await cluster.api.mergePatch(beta, { spec: { runnerLabels: ["a", "b"] } })).status).toBe(422);
      expect((await cluster.api.get(alpha)).body.spec).toEqual({ ...alpha.spec, maxWorkers: 4 });
    });

    test("is found by its gateway's name", async () => {
      for (const object of [alpha, beta]) {
        const find = async (name: string) => {
          const query = { fieldSelector: `spec.gatewayRef.name=${name},metadata.name=classic` };
          return (await cluster.api.send("GET", await cluster.api.collection(object), undefined, { query })).body.items
            .length;
        };
        expect([await find("acme"), await find("other")]).toEqual([1, 0]);
      }
    });
  });

  test.each(["minimal", "classic"])("the example %s applies in any order", async (example) => {
    const [namespace, ...objects] = examples(`examples/${example}`);
    expect(objects.map(({ kind }) => kind)).toEqual(["ActionsGateway", "RunnerTemplate", "RunnerSet"]);
    for (const [index, order] of orders(objects).entries()) {
      const name = `${example}-${index}`;
      await cluster.api.apply(
        patched(namespace, { metadata: { name } }),
        ...order.map((object) => patched(object, { metadata: { namespace: name } })),
      );
    }
  });

  test.each(["minimal", "classic", "shared-proxy", "docker-in-docker", "workload-identity", "v1"])(
    "the example %s is admitted without a warning",
    async (name) => {
      const objects = examples(`examples/${name}`);
      await cluster.api.apply(...objects.filter(({ kind }) => kind === "Namespace"));
      for (const object of objects.filter(({ kind }) => kind !== "Namespace")) {
        const { ok, body, warnings } = await cluster.api.create(object, dryRun);
        expect(ok ? warnings : body.message).toEqual([]);
      }
    },
  );
}
