import { cloneJson } from "../../../codegen/json/index.ts";
import { eventually } from "../../testbed/process.ts";
import { inParallel, Judge, type Tally } from "./judge.ts";
import { type Random, seeded } from "./random.ts";
import { decorate, loosened, struct } from "./schemas.ts";
import { edited, randomMetadata, randomValue } from "./values.ts";

const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const STORED_PER_KIND = 6;
const ROOT_RULES = [
  { rule: "self.metadata.name.size() < 6" },
  { rule: "has(self.spec) || has(self.status)" },
  { rule: "has(self.status) || !has(oldSelf.status)" },
  { rule: "self.kind.startsWith('K') && self.metadata.name != 'o1'" },
];

function randomDefinition(random: Random, kind: string, group: string) {
  const [spec, status] = [0, 1].map((depth) => struct(random, depth, true));
  const scalable = random.chance(0.25);
  if (scalable) {
    spec.properties.replicas = decorate(random, { type: "integer" }, true, true);
    status.properties.replicas = { type: "integer" };
  }
  const name = { type: "string", ...random.maybe({ maxLength: 4, pattern: "^[a-n]" }, 0.1) };
  const root = cloneJson({
    type: "object",
    properties: {
      spec: decorate(random, spec, true),
      status: decorate(random, status, true),
      ...random.maybe({ metadata: { type: "object", properties: { name } }, kind: { type: "string" } }),
    },
    ...random.maybe({ required: ["spec"], "x-kubernetes-validations": [random.pick(ROOT_RULES)] }, 0.2),
  });
  delete root.properties.status.nullable;
  const scale = { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" };
  const subresources = { ...random.maybe({ status: {} }, 0.7), ...(scalable && { scale }) };
  // A second version that lacks a field shows what the trip through the storage version does.
  const narrower = cloneJson(root);
  narrower.properties.spec = loosened(narrower.properties.spec);
  delete narrower.properties.spec.properties[Object.keys(spec.properties)[0]];
  delete narrower["x-kubernetes-validations"];
  const storedIn = random.pick(["v1", "v1", "v1", "v2"]);
  const scope = random.pick(["Namespaced", "Namespaced", "Cluster"]);
  const deprecation = random.maybe({ deprecated: true }, 0.15);
  const define = (schema) => ({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${kind.toLowerCase()}s.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural: `${kind.toLowerCase()}s` },
      versions: [
        {
          name: "v1",
          served: true,
          storage: storedIn === "v1",
          subresources,
          schema: { openAPIV3Schema: schema },
          ...deprecation,
        },
        ...(storedIn === "v2"
          ? [{ name: "v2", served: true, storage: true, schema: { openAPIV3Schema: narrower } }]
          : []),
      ],
    },
  });
  const tight = define({ ...root, properties: { ...root.properties, tightened: { type: "boolean" } } });
  return { root, subresources, loose: define(loosened(root)), tight };
}

/** One generated kind: stores objects under a loose schema, tightens it, and then compares `size` requests. */
class Trial {
  private readonly judge: Judge;
  private readonly random: Random;
  private readonly definition: ReturnType<typeof randomDefinition>;
  private readonly path: string;
  private readonly stored = [];
  private readonly type: object;

  constructor(api, tally: Tally, seed: number, index: number) {
    const [kind, group] = [`K${index}`, `s${seed}.example.com`];
    this.judge = new Judge(api, tally, "custom resources");
    this.random = seeded(seed, kind);
    this.definition = randomDefinition(this.random, kind, group);
    const { scope, names } = this.definition.tight.spec;
    this.path = `/apis/${group}/v1${scope === "Cluster" ? "" : "/namespaces/default"}/${names.plural}`;
    this.type = { apiVersion: `${group}/v1`, kind };
  }

  /** False when the server refuses the definition, as we then must too. */
  async define() {
    const { judge, definition } = this;
    const { allowed } = await judge.compare(
      CRDS,
      { operation: "CREATE", object: definition.tight },
      { verdictOnly: true },
    );
    const stored = allowed && (await judge.write("POST", CRDS, definition.loose));
    return Boolean(stored);
  }

  private fresh(slips: number) {
    const { spec, status } = this.definition.root.properties;
    return {
      ...this.type,
      ...randomValue(this.random, { type: "object", required: ["spec"], properties: { spec, status } }, slips),
    };
  }

  async store() {
    const { judge, path } = this;
    await eventually(async () => (await judge.api.send("GET", path)).ok);
    const objects = Array.from({ length: STORED_PER_KIND }, (_, index) => ({
      ...this.fresh(index * 0.04),
      metadata: { name: `o${index}` },
    }));
    await Promise.all(
      objects.map(async (object) => {
        const created = await judge.write("POST", path, object);
        if (created)
          await judge.write("PUT", `${path}/${object.metadata.name}/status`, { ...created, status: object.status });
      }),
    );
  }

  async tighten() {
    const { judge, path } = this;
    const { tight } = this.definition;
    await eventually(async () => {
      const { resourceVersion } = (await judge.api.get(tight)).body.metadata;
      return Boolean(
        await judge.write("PUT", `${CRDS}/${tight.metadata.name}`, {
          ...tight,
          metadata: { ...tight.metadata, resourceVersion },
        }),
      );
    });
    const probe = { ...this.type, metadata: { name: "probe" }, tightened: true };
    await eventually(
      async () =>
        (await judge.api.send("PUT", `${path}/probe`, probe, { query: { fieldValidation: "Strict" } })).status === 404,
    );
    const objects = judge.cluster.list(tight.spec.group, tight.spec.names.kind);
    this.stored.push(...objects.sort((a, b) => a.metadata.name.localeCompare(b.metadata.name)));
  }

  request() {
    const { random, path } = this;
    const { root, subresources } = this.definition;
    const slips = random.pick([0, 0, 0.03, 0.1]);
    const fieldValidation = random.pick(["Strict", "Strict", "Warn", "Ignore"]);
    if (this.stored.length === 0 || random.chance(0.35)) {
      const names = random.chance(slips)
        ? [{ name: "No_Good" }, {}, { name: "a", namespace: "other" }]
        : [{ name: "a" }, { name: "longer" }];
      const metadata = { ...random.pick(names), ...randomMetadata(random, slips * 2) };
      if (!metadata.name) delete metadata.generateName;
      return [
        path,
        { operation: "CREATE", namespace: "default", fieldValidation, object: { ...this.fresh(slips), metadata } },
      ];
    }
    const old = this.stored[random.int(0, this.stored.length - 1)];
    const { name, namespace, resourceVersion } = old.metadata;
    const subResource = random.pick([undefined, undefined, ...Object.keys(subresources)]);
    const at = `${path}/${name}${subResource ? `/${subResource}` : ""}`;
    if (subResource === "scale") {
      const object = {
        apiVersion: "autoscaling/v1",
        kind: "Scale",
        metadata: { name, namespace },
        spec: { replicas: random.int(-1, 5) },
      };
      const [, , group, version] = path.split("/");
      return [
        at,
        { operation: "UPDATE", subResource, object, resource: { group, version, resource: path.split("/").at(-1) } },
      ];
    }
    const object = {
      ...cloneJson(old),
      metadata: { name, namespace, resourceVersion, ...randomMetadata(random, slips * 2) },
    };
    for (const key of random.times(0, 2, () =>
      random.pick([subResource ?? "spec", subResource ?? "spec", "spec", "status"]),
    )) {
      object[key] = random.chance(0.05) ? undefined : edited(random, root.properties[key], object[key], slips);
    }
    return [at, { operation: "UPDATE", subResource, fieldValidation, object: cloneJson(object) }];
  }

  async run(size: number) {
    const requests = Array.from({ length: size }, () => this.request());
    const before = this.judge.tally.disagreements.length;
    await inParallel(
      requests.map(
        ([path, request]) =>
          () =>
            this.judge.compare(path, request),
      ),
    );
    for (const each of this.judge.tally.disagreements.slice(before)) {
      if (!each.path?.startsWith(this.path)) continue;
      each.definition = this.definition.tight;
      each.old = this.stored.find(({ metadata }) => metadata.name === each.request.object.metadata.name);
    }
    await this.judge.api.delete(this.definition.tight);
  }
}

/** Compares about `size` requests, `perKind` for each generated kind. */
export async function compareCustomResources(api, tally: Tally, seed: number, size: number, perKind: number) {
  for (let [index, left] = [0, Math.ceil(size / perKind)]; left > 0;) {
    // The server holds back creates for a kind's first five seconds, so kinds are set up in batches.
    const trials: Trial[] = [];
    while (trials.length < Math.min(left, 20)) {
      const trial = new Trial(api, tally, seed, index++);
      if (await trial.define()) trials.push(trial);
      if (index > 10 + 3 * Math.ceil(size / perKind)) throw new Error("the server refuses most generated definitions");
    }
    await Promise.all(trials.map((trial) => trial.store()));
    await inParallel(trials.map((trial) => () => trial.tighten()));
    for (const trial of trials) await trial.run(perKind);
    left -= trials.length;
  }
}
