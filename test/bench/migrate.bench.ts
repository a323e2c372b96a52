import { count } from "../../cli/changes.ts";
import { toYamlStream } from "../../codegen/manifests/index.ts";
import { writeFiles } from "../support/files.ts";
import { startControlPlane } from "../testbed/control-plane.ts";
import { install } from "../testbed/install.ts";
import { type Benchmark, timeAg, timeCommand } from "./harness.ts";

/** Ten groups, which come in `shapes` different pods. */
function tenant(name: string, shapes: number) {
  const runnerGroups = Array.from({ length: 10 }, (_, i) => {
    const requests = { cpu: `${(i % shapes) + 1}`, memory: "2Gi" };
    const runner = { name: "runner", env: [{ name: "TEAM", value: name }], resources: { requests } };
    return { runnerLabels: [`size-${i}`, "linux"], maxWorkers: 20, podTemplate: { spec: { containers: [runner] } } };
  });
  return [
    {
      apiVersion: "v1",
      kind: "Namespace",
      metadata: { name, labels: { "actions-gateway.github.com/tenant": "true" } },
    },
    {
      apiVersion: "actions-gateway.github.com/v1alpha1",
      kind: "ActionsGateway",
      metadata: { name: "main", namespace: name },
      spec: { gitHubURL: `https://github.com/${name}`, gitHubAppRef: { name: "app" }, runnerGroups },
    },
  ];
}

const benchmark: Benchmark = async ({ dir, report }) => {
  for (const [tenants, shapes, runs, atMost] of [
    [1, 3, 9],
    [1000, 3, 5, 60],
    [1000, 10, 5, 60],
    [4000, 3, 3, 240],
  ]) {
    const objects = Array.from({ length: tenants }, (_, i) => tenant(`team-${i}`, shapes));
    writeFiles(dir, { "v1.yaml": toYamlStream(objects.flat()) });
    const name = `\`ag migrate\`, ${tenants * 10} groups in ${count(tenants, "namespace")}, ${shapes} pod shapes in each`;
    report({ name, atMost, ...timeAg(["migrate", "-f", "v1.yaml"], { cwd: dir, runs }) });
  }

  // ORIGINAL_MIGRATE is the path of gag-migrate, which reads only clusters and checks nothing before it prints.
  const { ORIGINAL_MIGRATE } = process.env;
  const cluster = await startControlPlane();
  try {
    await (await install(cluster)).stop();
    for (let i = 0; i < 200; i++) await cluster.api.apply(...tenant(`team-${i}`, 3));
    const options = { env: { KUBECONFIG: cluster.kubeconfig }, runs: 3 };
    for (const [size, scope] of [
      ["1 namespace", "--namespace=team-0"],
      ["200 namespaces", "--all-namespaces"],
    ]) {
      const ours = timeAg(["migrate", scope], options);
      const theirs = ORIGINAL_MIGRATE && timeCommand([ORIGINAL_MIGRATE, scope], options);
      const detail = ours.detail + (theirs ? `; ${(theirs.ms / ours.ms).toFixed(2)} x the speed of gag-migrate` : "");
      report({ name: `\`ag migrate\` from a cluster, under its live policies, ${size}`, ...ours, detail });
    }
  } finally {
    await cluster.stop();
  }
};

export default benchmark;
