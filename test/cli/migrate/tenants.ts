import { crds } from "../../../generated/definitions/index.ts";
import type { Random } from "../../admission/differential/random.ts";
import { GRANT_V1, gateway, group, namespace } from "./fixtures.ts";

export const VALUES = { allowedPriorityClasses: ["high", "low"] };

const definition = await crds.find(({ group, kind }) => group.includes("github") && kind === "ActionsGateway")?.load();
/** Tenants are drawn from the schema, so a field that is added to v1 is covered without a change here. */
export const V1_SPEC = definition.spec.versions[0].schema.openAPIV3Schema.properties.spec;

/** Values for the fields that a rule or a policy constrains beyond their schema. */
const CHOICES = {
  gitHubURL: ["https://github.com/acme", "https://ghes.test/acme/repo"],
  priorityClassName: VALUES.allowedPriorityClasses,
  noProxyCIDRs: [["10.0.0.0/8"], [".corp.test", "192.168.0.1"]],
  minReplicas: [1, 2],
  maxReplicas: [2, 7],
  privileged: [false, false, true],
};
const ENV_NAMES = ["HTTP_PROXY", "no_proxy", "PROXY_CA_CERT_PATH", "TOKEN", "HOME", "a b"];

function draw(random: Random, schema, key: string, density: number) {
  if (Object.hasOwn(CHOICES, key)) return random.pick(CHOICES[key]);
  if (schema.enum) return random.pick(schema.enum);
  if (schema["x-kubernetes-int-or-string"])
    return random.pick(schema.pattern ? [2, "2000m", "1Gi", "1.5"] : [80, "web"]);
  if (schema.type === "boolean") return random.chance(0.6);
  if (schema.type === "integer") return random.int(schema.minimum ?? 0, Math.min(schema.maximum ?? 99, 99));
  if (schema.type === "string")
    return /Delay|TTL|Deadline|Lifetime/.test(key) ? random.pick(["90s", "2h"]) : `v${random.int(0, 1e9)}`;
  if (schema.type === "array") {
    const items = {
      ...schema.items,
      required: [...(schema.items.required ?? []), ...(schema["x-kubernetes-list-map-keys"] ?? [])],
    };
    return random.times(1, schema["x-kubernetes-list-type"] === "set" ? 1 : 2, () =>
      draw(random, items, `${key}[]`, density),
    );
  }
  if (!schema.properties)
    return schema.additionalProperties
      ? { [`k${random.int(0, 9)}`]: draw(random, schema.additionalProperties, "", density) }
      : {};
  const keys = Object.keys(schema.properties).filter(
    (name) => schema.required?.includes(name) || random.chance(["spec", "env"].includes(name) ? 0.9 : density),
  );
  const object = Object.fromEntries(keys.map((name) => [name, draw(random, schema.properties[name], name, density)]));
  for (const name of key === "ports[]" ? ["containerPort"] : []) object[name] = random.int(1, 65535);
  return object;
}

function groupSpec(random: Random) {
  const spec = draw(random, V1_SPEC.properties.runnerGroups.items, "", random.pick([0.1, 0.5]));
  spec.runnerLabels[0] = random.pick(["linux", "GPU", "L".repeat(70), spec.runnerLabels[0]]);
  if (spec.priorityTiers && spec.maxWorkers) spec.maxWorkers = spec.priorityTiers.at(-1).threshold;
  const { containers = [], initContainers = [], ephemeralContainers = [] } = spec.podTemplate.spec ?? {};
  if (containers[0] && random.chance(0.7)) containers[0].name = "runner";
  for (const { env = [] } of [...containers, ...initContainers, ...ephemeralContainers]) {
    const unused = [...ENV_NAMES];
    for (const variable of env) {
      [variable.name] = unused.splice(random.int(0, unused.length - 1), 1);
      if (variable.value) delete variable.valueFrom;
    }
  }
  if (random.chance(0.1)) spec.podTemplate.metadata = { labels: { pruned: "by-v1" } };
  return spec;
}

/** A Namespace, its gateway and its standalone groups. */
export function randomTenant(random: Random, name: string) {
  const { runnerGroups: _, ...properties } = V1_SPEC.properties;
  const spec = draw(random, { ...V1_SPEC, properties }, "", 0.7);
  spec.runnerGroups = random.times(0, 3, () => groupSpec(random));
  const metadata = () =>
    random.maybe({
      labels: random.maybe({ team: "x", "app.kubernetes.io/instance": "argo" }),
      annotations: random.maybe({ note: "y", "actions-gateway.github.com/allow-profile-downgrade": "true" }),
      finalizers: ["example.com/hold"],
    });
  const v1 = gateway(name, spec, random.pick(["acme", "g".repeat(60), "a.b"]));
  return [
    namespace(name, { ...GRANT_V1, "pod-security.kubernetes.io/enforce": spec.securityProfile ?? "baseline" }),
    { ...v1, metadata: { ...v1.metadata, ...metadata() } },
    ...random.times(0, 2, (i) => group(name, `${"s".repeat(random.pick([1, 60]))}${i}`, groupSpec(random), metadata())),
  ];
}
