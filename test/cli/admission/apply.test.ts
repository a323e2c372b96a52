import { execa } from "execa";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { dryRun, parseManifests } from "../../../cli/admission/index.ts";
import { toYamlStream } from "../../../codegen/manifests/index.ts";
import { crdsEstablished } from "../../testbed/install.ts";
import { CONTROL_PLANE, describeWith, useControlPlane } from "../../testbed/suite.ts";
import { tool } from "../../testbed/tools.ts";
import { object, widgetCrd } from "./fixtures.ts";

const seed = Number(process.env.AG_SEED ?? 1);
const numRuns = Number(process.env.AG_CASES ?? 8);

const pick = (...values: unknown[]) => fc.constantFrom(...values);
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const keyed = (key: string, keys: unknown[], item, minLength = 1) =>
  fc
    .tuple(fc.shuffledSubarray(keys, { minLength }), fc.array(item, { minLength: keys.length, maxLength: keys.length }))
    .map(([chosen, items]) => chosen.map((name, i) => ({ [key]: name, ...items[i] })));
const strings = some({ a: pick("1", "<2>"), b: pick("1", "2") });
const metadata = some({
  labels: some({ a: pick("1", "2"), b: pick("1") }),
  annotations: strings,
  finalizers: fc.shuffledSubarray(["x.io/a", "x.io/b", "x.io/c"], { minLength: 1 }),
});

const container = some({
  args: fc.subarray(["x", "y"], { minLength: 1 }),
  env: keyed("name", ["A", "B", "C", "D"], fc.record({ value: pick("1", "2") })),
  ports: keyed("containerPort", [80, 81, 82], some({ hostIP: pick("10.0.0.1") })),
  workingDir: pick("/a", "/b", null),
}).map((fields) => ({ image: "image:1", ...fields }));
const pod = fc.record(
  {
    containers: keyed("name", ["a", "b", "c"], container),
    volumes: keyed("name", ["u", "v"], pick({ emptyDir: {} }, { hostPath: { path: "/a" } })),
    nodeSelector: some({ a: pick("1", "2"), b: pick("1") }),
  },
  { requiredKeys: ["containers"] },
);
const labels = { app: "a" };
const deployment = fc
  .tuple(pod, some({ replicas: pick(2, 3), strategy: pick({ type: "Recreate" }, { type: "RollingUpdate" }) }))
  .map(([spec, rest]) => ({ selector: { matchLabels: labels }, template: { metadata: { labels }, spec }, ...rest }));
const custom = some({
  n: pick(1, 2, null),
  list: keyed("name", ["a", "b"], strings),
  nested: some({ inner: strings, n: pick(1, null) }),
});

/** The same objects three times over: as first applied, as somebody else then patched them, and as applied now. */
async function generate(apiVersion: string, kind: string, spec) {
  const versions = fc.array(fc.tuple(spec, metadata), { minLength: 3, maxLength: 3 });
  return (await fc.sample(versions, { seed, numRuns })).map((each, i) =>
    each.map(([spec, more]) => object(apiVersion, kind, `n${i}`, { spec }, more)),
  );
}

// The order of finalizers means nothing, and kubectl does not always send it.
const comparable = ({ metadata: { labels, annotations, finalizers }, spec }) => ({
  labels,
  annotations,
  finalizers: new Set(finalizers),
  spec,
});

describeWith([...CONTROL_PLANE, "kubectl"], "compared with kubectl apply", () => {
  const cluster = useControlPlane();

  async function apply(objects: object[], ...flags: string[]) {
    const args = [
      "apply",
      `--kubeconfig=${cluster.kubeconfig}`,
      `--cache-dir=${cluster.dir}/cache`,
      "-f",
      "-",
      "-o",
      "json",
    ];
    const { stdout, stderr } = await execa(tool("kubectl"), [...args, ...flags], {
      input: toYamlStream(objects),
      reject: false,
      maxBuffer: 1 << 28,
    });
    expect(stdout, stderr).not.toBe("");
    return new Map(parseManifests(stdout).map((each) => [[each.kind, each.metadata.name].map(String).join(" "), each]));
  }

  test("an update of an applied object is the same three-way merge", async () => {
    const crd = widgetCrd();
    await cluster.api.apply(crd);
    await crdsEstablished(cluster.api, [crd]);
    const cases = [
      ...(await generate("apps/v1", "Deployment", deployment)),
      ...(await generate("example.com/v1", "Widget", custom)),
    ];
    await apply(cases.map(([first]) => first));
    const state = [crd];
    for (const [first, patch] of cases) {
      const contentType = `application/${patch.kind === "Widget" ? "" : "strategic-"}merge-patch+json`;
      await cluster.api.send("PATCH", await cluster.api.path(first), patch, { contentType });
      state.push((await cluster.api.get(first)).body);
    }
    const inputs = cases.map((versions) => versions[2]);
    const theirs = await apply(inputs, "--dry-run=server");
    expect(theirs.size).toBeGreaterThan(cases.length * 0.7);
    for (const { kind, name, operation, object } of await dryRun(inputs, { state })) {
      const stored = theirs.get(`${kind} ${name}`);
      // The server refuses some merges in handwritten code, such as a volume with two sources.
      if (!stored) continue;
      expect(operation).toBe("UPDATE");
      expect(comparable(object), `${kind} ${name}`).toEqual(comparable(stored));
    }
  });
});
