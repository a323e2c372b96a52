import { toYamlStream } from "../../codegen/manifests/index.ts";
import { writeFiles } from "../support/files.ts";
import { type Benchmark, timeAg } from "./harness.ts";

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

const benchmark: Benchmark = ({ dir, report }) => {
  for (const [tenants, shapes, runs, atMost] of [
    [1, 3, 9],
    [1000, 3, 5, 60],
    [1000, 10, 5, 60],
    [4000, 3, 3, 240],
  ]) {
    const objects = Array.from({ length: tenants }, (_, i) => tenant(`team-${i}`, shapes));
    writeFiles(dir, { "v1.yaml": toYamlStream(objects.flat()) });
    const name = `\`ag migrate\`, ${tenants * 10} groups in ${tenants} namespaces, ${shapes} pod shapes in each`;
    report({ name, atMost, ...timeAg(["migrate", "-f", "v1.yaml"], { cwd: dir, runs }) });
  }
};

export default benchmark;
