import { expect, test } from "vitest";
import { crds } from "../../generated/definitions/index.ts";

const definitions = await Promise.all(crds.map((crd) => crd.load()));
const versions = definitions.flatMap(({ spec }) =>
  spec.versions.map((version) => ({ id: `${spec.names.kind} ${version.name}`, ...version })),
);
const byVersion = (read) => Object.fromEntries(versions.map((version) => [version.id, read(version)]));
const inBoth = (kind: string, value) => ({ [`${kind} v2alpha1`]: value, [`${kind} v2beta1`]: value });

// Existing manifests, stored objects and scripts rely on everything that this file states.

test("the kinds keep their names, scopes and storage versions, and only RunnerSet needs the webhook", () => {
  const summary = ({ metadata, spec: { names, scope, versions, conversion } }) =>
    [
      metadata.name,
      ...names.shortNames,
      ...names.categories,
      scope,
      versions.find(({ storage }) => storage).name,
      conversion?.strategy ?? "None",
    ].join(" ");
  expect(definitions.map(summary).sort()).toEqual([
    "actionsgateways.actions-gateway.com ag actions-gateway Namespaced v2beta1 None",
    "actionsgateways.actions-gateway.github.com ag actions-gateway Namespaced v1alpha1 None",
    "clusterrunnertemplates.actions-gateway.com crt actions-gateway Cluster v2beta1 None",
    "egressproxies.actions-gateway.com ep actions-gateway Namespaced v2beta1 None",
    "runnergroups.actions-gateway.github.com rg actions-gateway Namespaced v1alpha1 None",
    "runnersets.actions-gateway.com rs actions-gateway Namespaced v2beta1 Webhook",
    "runnertemplates.actions-gateway.com rt actions-gateway Namespaced v2beta1 None",
  ]);
  for (const version of versions) expect(version).toMatchObject({ served: true, subresources: { status: {} } });
});

test("kubectl get keeps its columns", () => {
  const end = "Ready Reason* ObservedGen* Age";
  const counts = "ActiveSessions ActiveJobs PendingJobs";
  expect(
    byVersion(({ additionalPrinterColumns }) =>
      additionalPrinterColumns.map(({ name, priority }) => name + (priority ? "*" : "")).join(" "),
    ),
  ).toEqual({
    "ActionsGateway v1alpha1": `ProxyReady ${end}`,
    "RunnerGroup v1alpha1": `MaxListeners ${counts} ${end}`,
    ...inBoth("ActionsGateway", `URL Egress ${end}`),
    "RunnerSet v2alpha1": `Gateway MaxListeners ${counts} Egress Template* ${end}`,
    "RunnerSet v2beta1": `Gateway ${counts} Egress Template* ${end}`,
    ...inBoth("RunnerTemplate", "WorkerImage Age"),
    ...inBoth("ClusterRunnerTemplate", "WorkerImage Age"),
    ...inBoth("EgressProxy", "Min Max ReadyReplicas Ready Reason* Age"),
  });
});

function defaults(schema, name = ""): string[] {
  if (name === "podTemplate") return [];
  const children = Object.entries((schema.items ?? schema).properties ?? {});
  return [
    ...(schema.default === undefined ? [] : [`${name}=${schema.default}`]),
    ...children.flatMap(([key, child]) => defaults(child, key)),
  ];
}

test("the server stores the same defaults", () => {
  const pool = "managedNetworkPolicy=true maxReplicas=10 minReplicas=2";
  expect(byVersion(({ schema }) => defaults(schema.openAPIV3Schema).sort().join(" "))).toEqual({
    "ActionsGateway v1alpha1":
      "logLevel=info managedNetworkPolicy=true maxListeners=1 maxReplicas=10 minReplicas=2 securityProfile=baseline targetCPUUtilizationPercentage=60",
    "RunnerGroup v1alpha1": "maxListeners=1",
    ...inBoth("ActionsGateway", "logLevel=info mount=kubernetes transitMount=transit"),
    "RunnerSet v2alpha1": "acquisitionProtocol=ScaleSet maxListeners=10",
    "RunnerSet v2beta1": "",
    ...inBoth("RunnerTemplate", ""),
    ...inBoth("ClusterRunnerTemplate", ""),
    ...inBoth(
      "EgressProxy",
      `egressPolicyMode=CIDR logLevel=info managedAutoscaling=true ${pool} targetCPUUtilizationPercentage=60`,
    ),
  });
});

test("a pod template keeps the fields of newer Kubernetes versions that stored objects may hold", () => {
  const pods = versions.flatMap(({ schema }) => {
    const { podTemplate, runnerGroups } = schema.openAPIV3Schema.properties.spec.properties;
    return (podTemplate ?? runnerGroups?.items.properties.podTemplate)?.properties.spec.properties ?? [];
  });
  expect(pods).toHaveLength(6);
  for (const { schedulingGroup, volumes } of pods) {
    expect(schedulingGroup.properties).toHaveProperty("podGroupName");
    expect(
      volumes.items.properties.projected.properties.sources.items.properties.podCertificate.properties,
    ).toHaveProperty("userAnnotations");
  }
});
