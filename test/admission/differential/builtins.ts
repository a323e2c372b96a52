import { eventually } from "../../testbed/process.ts";
import { inParallel, Judge, type Tally } from "./judge.ts";
import { type Random, seeded } from "./random.ts";
import { compareVersionsAndGates } from "./versions.ts";
import { BUILT_IN, randomBuiltin } from "./workloads.ts";

const NAMESPACES = ["plain", "limited"];

/** What pods need before the server takes them. */
export const podNeeds = (namespace: string) => [
  { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default", namespace } },
  {
    apiVersion: "v1",
    kind: "ServiceAccount",
    metadata: { name: "robot", namespace },
    automountServiceAccountToken: false,
    imagePullSecrets: [{ name: "pull" }],
  },
  {
    apiVersion: "scheduling.k8s.io/v1",
    kind: "PriorityClass",
    metadata: { name: "high" },
    value: 100,
    preemptionPolicy: "Never",
  },
  {
    apiVersion: "node.k8s.io/v1",
    kind: "RuntimeClass",
    metadata: { name: "boxed" },
    handler: "boxed",
    overhead: { podFixed: { cpu: "1000m" } },
    scheduling: { nodeSelector: { boxed: "yes" } },
  },
];

const defaultClass = (kind: string) => ({
  name: "usual",
  annotations: { [`${kind}class.kubernetes.io/is-default-class`]: "true" },
});

function objectsWithin(value, found = []) {
  if (typeof value !== "object" || value === null) return found;
  if (!Array.isArray(value)) found.push(value);
  for (const [key, each] of Object.entries(value)) if (key !== "status") objectsWithin(each, found);
  return found;
}

/** Makes one mistake that the OpenAPI snapshot can show. True when the server's words for it are handwritten. */
function slip(random: Random, object): boolean {
  const candidates = objectsWithin(object);
  const target = candidates[random.int(0, candidates.length - 1)];
  const enums = ["imagePullPolicy", "protocol", "restartPolicy", "whenUnsatisfiable", "pathType"].filter(
    (key) => target[key] && target[key] !== "Always",
  );
  const needed = ["containers", "topologyKey", "claimName", "schedule", "verbs", "driver", "fieldPath"].filter(
    (key) => key in target,
  );
  const typed = [
    "image",
    "replicas",
    "containerPort",
    "hostNetwork",
    "cpu",
    "args",
    "labels",
    "privileged",
    "port",
    // An Ingress's port is an object, for which another object is not a wrong type.
  ].filter((key) => key in target && (key !== "port" || typeof target.port !== "object"));
  if (enums.length > 0 && random.chance(0.5)) target[random.pick(enums)] = "Sometimes";
  else if (needed.length > 0 && random.chance(0.5)) delete target[random.pick(needed)];
  else if (typed.length > 0 && random.chance(0.7)) target[random.pick(typed)] = random.pick([[1], { a: [] }]);
  else if (Object.values(target).some((each) => typeof each === "object") && !target.b && target.b !== null) {
    target.misspelt = 1;
    return false;
  }
  return true;
}

export async function compareBuiltins(api, tally: Tally, seed: number, size: number) {
  const judge = new Judge(api, tally, "built-in kinds");
  const random = seeded(seed, "built-in");
  const limits = [{ type: "Container", default: { "ephemeral-storage": "1Gi" } }];
  await judge.install(
    ...NAMESPACES.flatMap((name) => [{ apiVersion: "v1", kind: "Namespace", metadata: { name } }, ...podNeeds(name)]),
    { apiVersion: "v1", kind: "LimitRange", metadata: { name: "limits", namespace: "limited" }, spec: { limits } },
    {
      apiVersion: "storage.k8s.io/v1",
      kind: "StorageClass",
      metadata: defaultClass("storage"),
      provisioner: "a.example/b",
    },
    {
      apiVersion: "networking.k8s.io/v1",
      kind: "IngressClass",
      metadata: defaultClass("ingress"),
      spec: { controller: "a.example/b" },
    },
  );
  // The server's plugins read from caches, which fill a moment after the writes.
  const ingress = randomBuiltin(random, "networking.k8s.io/v1 Ingress", { name: "probe", namespace: "plain" });
  await eventually(
    async () => (await api.create(ingress, { query: { dryRun: "All" } })).body.spec.ingressClassName === "usual",
  );
  const types = Object.keys(BUILT_IN);
  const stored = [];
  for (const type of ["apps/v1 Deployment", "apps/v1 DaemonSet", "batch/v1 CronJob", "v1 ServiceAccount"]) {
    const object = randomBuiltin(random, type, { name: "stored", namespace: "plain" });
    stored.push(await judge.write("POST", await api.collection(object), object));
  }
  const jobs = Array.from({ length: size }, () => {
    const old = random.chance(0.15) ? random.pick(stored) : undefined;
    const type = old
      ? `${old.apiVersion} ${old.kind}`
      : random.pick([...types, ...types.slice(0, 9), "v1 Pod", "v1 Pod", "v1 Pod"]);
    const name = old ? "stored" : random.pick(["a", "a", "a", "a", "a.b", "1a"]);
    const namespace = old ? "plain" : random.pick(NAMESPACES);
    const object = randomBuiltin(random, type, {
      name,
      namespace,
      ...random.maybe({ labels: { app: "a" }, annotations: { a: "b" } }),
    });
    const verdictOnly = random.chance(0.25) && slip(random, object);
    const request = { operation: old ? "UPDATE" : "CREATE", object, fieldValidation: random.pick(["Strict", "Warn"]) };
    return async () =>
      judge.compare(await (old ? api.path(object) : api.collection(object)), request, {
        verdictOnly,
        warnings: /^unknown field/,
      });
  });
  await inParallel(jobs);
  await compareVersionsAndGates(judge);
}
