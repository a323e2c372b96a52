import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { readManifests, requireManifests, toYaml } from "../../codegen/manifests/index.ts";
import { startControlPlane } from "../testbed/control-plane.ts";
import { tool } from "../testbed/tools.ts";
import { type Benchmark, peakMemory, ROOT, speedAgainst, timeAg, timeCommand } from "./harness.ts";
import { route, routeCrd } from "./routes.ts";

// AG_HTTPROUTE_CRD names the Gateway API's HTTPRoute CRD, and AG_KUBECONFORM a kubeconform binary. Both are optional.

const runnerSet = (i: number) => `apiVersion: actions-gateway.com/v2beta1
kind: RunnerSet
metadata: {name: set-${i}, namespace: team-${i % 1000}}
spec:
  gatewayRef: {name: main}
  runnerLabels: [linux-${i}]
  maxWorkers: 20
`;

const template = `apiVersion: actions-gateway.com/v2beta1
kind: RunnerTemplate
metadata: {name: small, namespace: team}
spec:
  podTemplate:
    spec:
      containers:
      - name: runner
        resources: {limits: {cpu: "2", memory: 4Gi}}
`;

/** Documents a second for `kubectl apply --server-side --dry-run=server` against a server on this machine. */
async function kubectlRate(crd, few: string, count: number) {
  const cluster = await startControlPlane();
  try {
    await cluster.api.apply(crd);
    await cluster.api.collection({ apiVersion: `${crd.spec.group}/v1`, kind: "HTTPRoute", metadata: {} });
    const flags = [
      `--kubeconfig=${cluster.kubeconfig}`,
      `--cache-dir=${cluster.dir}/cache`,
      "--server-side",
      "--dry-run=server",
    ];
    return (count / timeCommand([tool("kubectl"), "apply", ...flags, "-f", few], { runs: 3 }).ms) * 1000;
  } finally {
    await cluster.stop();
  }
}

const benchmark: Benchmark = async ({ dir, report }) => {
  const save = (name: string, text: string) => {
    writeFileSync(join(dir, name), text);
    return join(dir, name);
  };
  const stream = (count: number, document: (i: number) => string) =>
    save(`${document.name}-${count}.yaml`, Array.from({ length: count }, (_, i) => document(i)).join("---\n"));
  const dryRun = (args: string[], runs: number, options = {}) =>
    timeAg(["dry-run", ...args], { cwd: dir, runs, ...options });

  const small = stream(1, runnerSet);
  report({ name: "One RunnerSet", ...dryRun([small], 15), atMost: 4 });
  report({ name: "One RunnerTemplate", ...dryRun([save("template.yaml", template)], 15), atMost: 4 });
  report({ name: "One RunnerSet, inside this project", ...dryRun([small], 15, { cwd: ROOT }), atMost: 4 });

  const given = process.env.AG_HTTPROUTE_CRD;
  const crdFile = given ? resolve(given) : save("crd.yaml", toYaml(routeCrd));
  const [{ value: crd }] = requireManifests(readManifests([crdFile]));
  const routes = (i: number) => route(crd.spec.group, i);
  const [tenThousand, hundredThousand] = [stream(10_000, routes), stream(100_000, routes)];
  const ours = dryRun(["--state", crdFile, tenThousand], 7);
  const rate = (10_000 / ours.ms) * 1000;
  const theirs = await kubectlRate(crd, stream(1000, routes), 1000);
  report({ name: `10,000 HTTPRoutes, ${given ? "Gateway API" : "stand-in"} CRD`, ...ours });
  const detail = `${rate.toFixed(0)} and ${theirs.toFixed(0)} a second`;
  report({ name: "The same, against kubectl", value: rate / theirs, unit: "x its rate", atLeast: 25, detail });
  if (process.env.AG_KUBECONFORM) {
    mkdirSync(join(dir, "schemas"));
    save(
      "schemas/httproute.json",
      JSON.stringify(crd.spec.versions.find(({ name }) => name === "v1").schema.openAPIV3Schema),
    );
    const location = join(dir, "schemas/{{.ResourceKind}}.json");
    const peer = [process.env.AG_KUBECONFORM, "-schema-location", location, tenThousand];
    const args = ["dry-run", "--state", crdFile, tenThousand];
    report({ name: "The same, against kubeconform", ...speedAgainst(peer, args, { cwd: dir }) });
  }
  report({ name: "The same, CRD last among the inputs", ...dryRun([tenThousand, crdFile], 3) });
  report({ name: "The same, `-o json`", ...dryRun(["--state", crdFile, tenThousand, "-o", "json"], 3) });

  const large = ["dry-run", "--state", crdFile, hundredThousand];
  const { ms } = timeAg(large, { cwd: dir, runs: 1 });
  report({
    name: "100,000 HTTPRoutes",
    value: ms / ours.ms,
    unit: "x the time of 10,000",
    atMost: 10,
    detail: `${ms.toFixed(0)} ms`,
  });
  report({ name: "100,000 HTTPRoutes, memory", ...peakMemory(large, { cwd: dir }), atMost: 400 });
  report({ name: "10,000 RunnerSets, each with a warning", ...dryRun([stream(10_000, runnerSet)], 3) });
  report({
    name: "100,000 of those, memory",
    ...peakMemory(["dry-run", stream(100_000, runnerSet)], { cwd: dir }),
    atMost: 400,
  });
};

export default benchmark;
