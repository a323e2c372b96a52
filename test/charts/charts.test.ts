import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { parseManifests } from "../../codegen/manifests/index.ts";
import { render } from "../../generated/charts/actions-gateway/index.ts";
import { inputs } from "../../generated/charts/actions-gateway/inputs.ts";
import { policies } from "../../generated/charts/actions-gateway/policies.ts";
import { render as renderV2Crds } from "../../generated/charts/actions-gateway-crds-v2/index.ts";
import { inputs as v2Inputs } from "../../generated/charts/actions-gateway-crds-v2/inputs.ts";
import { settings } from "../../generated/components/gmc.ts";
import { helmTemplate, sorted } from "../support/helm.ts";
import { describeWith } from "../testbed/suite.ts";
import { tool } from "../testbed/tools.ts";

const DIGEST = `sha256:${"a".repeat(64)}`;
const containerOf = (values) =>
  render(values).find(({ kind }) => kind === "Deployment").spec.template.spec.containers[0];
const imagesOf = (values) => {
  const { image, env } = containerOf(values);
  return [image, ...["AGC_IMAGE", "PROXY_IMAGE"].map((wanted) => env.find(({ name }) => name === wanted).value)];
};

const SAMPLES = ["", "a", "example.com", "10.0.0.0/8", DIGEST, "{{ a }}: 'b\"", "system-node-critical"];

/** Values that the schema accepts. */
function valuesFor(schema) {
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (schema.type === "boolean") return fc.boolean();
  if (schema.type === "integer") return fc.integer({ min: schema.minimum, max: 3 });
  if (schema.type === "array") return fc.array(valuesFor(schema.items), { maxLength: 2 });
  if (schema.type === "string") {
    const fits = (sample: string) =>
      sample.length >= (schema.minLength ?? 0) && new RegExp(schema.pattern ?? "").test(sample);
    return fc.constantFrom(...SAMPLES.filter(fits));
  }
  if (!schema.properties)
    return fc.dictionary(fc.constantFrom(...SAMPLES.slice(1)), fc.constantFrom(...SAMPLES), {
      maxKeys: 2,
      noNullPrototype: true,
    });
  const members = Object.entries(schema.properties).map(([key, child]) => [key, valuesFor(child)]);
  return fc.record(Object.fromEntries(members), { requiredKeys: [], noNullPrototype: true });
}

describeWith(["helm"], "our charts", () => {
  const dir = mkdtempSync(join(tmpdir(), "ag-charts-"));
  afterAll(() => rmSync(dir, { recursive: true }));
  const release = { name: "runners", namespace: "123" };

  test("pass helm lint", async () => {
    const args = ["lint", "--strict", "charts/actions-gateway", "charts/actions-gateway-crds-v2"];
    expect((await execa(tool("helm"), args, { env: { HOME: dir } })).stdout).toContain(
      "2 chart(s) linted, 0 chart(s) failed",
    );
  });

  test("the main chart's function gives what helm template gives", async () => {
    const passable = {
      allowFloatingImageTags: true,
      priorityClassAllowlist: {},
      egressDestinationAllowlist: {},
      certManager: {},
      wrapper: {},
      sampleGateway: {},
      vpa: {},
      replicaCount: 1,
    };
    const values = valuesFor(inputs.schema).map(({ metrics, ...given }) => ({
      ...given,
      ...passable,
      metrics: metrics?.enabled === false ? { enabled: false } : { ...metrics, tls: {} },
    }));
    async function agree(given) {
      const answer = await helmTemplate(dir, "charts/actions-gateway", given, release);
      expect(answer).toEqual({ objects: sorted(render(given, release)) });
      expect(sorted(policies(given, release))).toEqual(
        answer.objects.filter(({ kind }) => kind.startsWith("Validating")),
      );
    }
    await fc.assert(fc.property(values, agree), { seed: 2, numRuns: 8, examples: [[{}]], endOnFailure: true });
  });

  test("the v2 chart's function gives what helm template gives", async () => {
    const given = { conversion: { webhook: { service: { port: 8443 } }, caBundle: "Yg==" } };
    const answer = await helmTemplate(dir, "charts/actions-gateway-crds-v2", given, release);
    expect(answer).toEqual({ objects: sorted(renderV2Crds(given, release)) });
    expect(answer.objects.flatMap(({ spec }) => spec.conversion?.webhook.clientConfig ?? [])).toEqual([
      { service: { namespace: "123", name: "webhook-service", path: "/convert", port: 8443 }, caBundle: "Yg==" },
    ]);
  });
});

test("the charts hold the same CRDs as generated/crds, and keep them on uninstall", () => {
  const plain = readdirSync("generated/crds").flatMap((file) =>
    parseManifests(readFileSync(`generated/crds/${file}`, "utf8")),
  );
  const inCharts = sorted([...render(), ...renderV2Crds()].filter(({ kind }) => kind === "CustomResourceDefinition"));
  expect(inCharts.map(({ spec }) => spec)).toEqual(sorted(plain).map(({ spec }) => spec));
  expect(inCharts.map(({ metadata }) => metadata.annotations["helm.sh/resource-policy"])).toEqual(
    Array(7).fill("keep"),
  );
});

test("an allowlist reaches both the GMC's flags and the policies", () => {
  const values = {
    allowedPriorityClasses: ["one", "two"],
    allowedInfraPriorityClasses: ["three"],
    allowedEgressFQDNs: ["four.test"],
    allowedEgressCIDRs: ["10.5.0.0/16"],
  };
  const expressions = policies(values)
    .flatMap(({ spec }) => spec.variables ?? [])
    .map(({ expression }) => expression)
    .join();
  for (const list of Object.values(values)) {
    expect(containerOf(values).args).toContainEqual(expect.stringMatching(`^--allowed-.*=${list.join(",")}$`));
    expect(expressions).toContain(JSON.stringify(list));
  }
});

test("the GMC is given only flags and variables that it has", () => {
  const { args, env } = containerOf({
    metrics: { serviceMonitor: { enabled: true } },
    fqdnPolicyBackend: "gke",
    apiServerCIDRs: ["10.0.0.1/32"],
  });
  const known = Object.values(settings).map((setting) => setting.env ?? `--${setting.flag}`);
  expect(known).toEqual(
    expect.arrayContaining([...args.map((arg) => arg.split("=")[0]), ...env.map(({ name }) => name)]),
  );
});

test("one digest pins all three programs, and a program's own image wins", () => {
  const image = { repository: "mirror.test/ag", digest: DIGEST };
  expect(imagesOf({ image })).toEqual(Array(3).fill(`mirror.test/ag@${DIGEST}`));
  expect(containerOf({ image }).args).not.toContain("--allow-floating-image-tags");
  const own = { image, agc: { image: { tag: "dev" } }, proxy: { image: { repository: "other.test/proxy" } } };
  expect(imagesOf({ ...own, allowFloatingImageTags: true }).slice(1)).toEqual([
    "mirror.test/ag:dev",
    `other.test/proxy@${DIGEST}`,
  ]);
});

test.each([
  [{ agc: { image: { tag: "dev" } } }, "agc.image.digest"],
  [{ priorityClassAllowlist: { configMapName: "a" } }, "allowedPriorityClasses"],
  [{ egressDestinationAllowlist: { configMapName: "a" } }, "allowedEgressFQDNs"],
  [{ wrapper: { image: { digest: DIGEST } } }, "set image"],
  [{ certManager: { enabled: true } }, "--webhook-cert-path"],
  [{ metrics: { tls: { certManager: { enabled: true } } } }, "--metrics-cert-path"],
  [{ sampleGateway: { create: true } }, "examples/minimal"],
  [{ vpa: { enabled: true } }, "set resources"],
  [{ metrics: { enabled: false, serviceMonitor: { enabled: true } } }, "needs metrics.enabled"],
  [{ leaderElection: { enabled: false } }, "replicaCount"],
  [{ allowedPriorityClasses: ["a,b"] }, "allowedPriorityClasses[0]"],
  [{ allowedEgressFQDNs: ["*"] }, "allowedEgressFQDNs[0]"],
  [{ admissionPolicy: null }, "admissionPolicy needs a value"],
])("%j is refused, with a pointer to %s", (values, pointer) => {
  expect(() => render(values)).toThrow(pointer);
  expect(() => policies(values)).toThrow(pointer);
});

/** Each value, by its path, with something to give it other than its default. */
async function* changes(schema, fallback, path: string[] = []) {
  if (schema.properties) {
    for (const key in fallback) yield* changes(schema.properties[key], fallback[key], [...path, key]);
    return;
  }
  const other = (await fc.sample(valuesFor(schema), { seed: 1, numRuns: 50 })).find((each) => {
    const text = JSON.stringify(each);
    return text !== JSON.stringify(fallback) && !["{}", "[]"].includes(text);
  });
  yield [path.join("."), path.reduceRight((value, key) => ({ [key]: value }), other)];
}

test.each([
  ["main", inputs, render],
  ["v2", v2Inputs, renderV2Crds],
])("every value of the %s chart changes what is installed, or is refused", async (_, { schema, defaults }, chart) => {
  const plain = JSON.stringify(chart());
  const idle = (await Array.fromAsync(changes(schema, defaults))).filter(([, values]) => {
    try {
      return JSON.stringify(chart(values)) === plain;
    } catch {
      return false;
    }
  });
  // That one only lifts a refusal.
  expect(idle.map(([name]) => name).filter((name) => name !== "allowFloatingImageTags")).toEqual([]);
});

test("turning off what the chart does not have is accepted", () => {
  const certManager = { enabled: false };
  const off = { certManager, metrics: { tls: { certManager } }, sampleGateway: { create: false }, tolerations: null };
  expect(render(off)).toEqual(render());
});
