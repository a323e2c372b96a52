import type { AdmissionRequest, Cluster, Resource } from "../admission/index.ts";
import type { Definitions } from "../definitions/index.ts";
import { getPath, objectAt } from "../json/index.ts";
import { isObject, type Json, type JsonObject, type JsonPath } from "../json/value.ts";
import { apiVersionOf } from "../kubernetes/api-version.ts";
import { builtinResources } from "../kubernetes/builtin.ts";
import type { Operation } from "../kubernetes/definitions.ts";
import type { Schema } from "../schema/types.ts";
import type { PolicyProbe, ValueProbe, Witness } from "./change.ts";
import { singleRules } from "./match.ts";
import { childOf, type Fixed, MAP_KEY, Sampler } from "./sampler.ts";
import { type Hints, hintsIn } from "./scalars.ts";
import { shrink, withAt } from "./shrink.ts";

/** How many nodes one search may draw. */
const FUEL = 6000;

export interface Sides {
  before: Cluster;
  after: Cluster;
}

type Request = Pick<Witness, "operation" | "subResource" | "object" | "oldObject">;

/** The writes that give the old object its state, status included. */
function setUp(object: JsonObject, hasStatus: boolean): AdmissionRequest[] {
  const { status, ...rest } = object;
  const report: AdmissionRequest = { operation: "UPDATE", subResource: "status", object, oldObject: rest };
  return [{ operation: "CREATE", object }, ...(hasStatus && status !== undefined ? [report] : [])];
}

/** The new API's errors for a request, if it refuses it and the old API admits it and all that leads up to it. */
async function refusal(
  { before, after }: Sides,
  request: Request,
): Promise<Awaited<ReturnType<Cluster["admit"]>>["errors"] | undefined> {
  const { allowed, errors } = await after.admit(request);
  if (allowed) return undefined;
  const earlier = request.oldObject ? setUp(request.oldObject, request.subResource !== undefined) : [];
  for (const each of [request, ...earlier]) if (!(await before.admit(each)).allowed) return undefined;
  return errors;
}

/** Makes the smallest request that still shows the change, from an object and, for an update, the one it replaces. */
async function confirm(
  sides: Sides,
  objects: Json[],
  toRequest: (objects: JsonObject[]) => Request,
  shows: (objects: Json[], errors: NonNullable<Awaited<ReturnType<typeof refusal>>>) => boolean,
): Promise<Witness | undefined> {
  const holds = async (candidate: Json[]): Promise<boolean> => {
    const errors = await refusal(sides, toRequest(candidate.filter(isObject)));
    return errors !== undefined && shows(candidate, errors);
  };
  if (!(await holds(objects))) return undefined;
  const request = toRequest((await shrink(objects, holds)).filter(isObject));
  const errors = (await refusal(sides, request)) ?? [];
  return { ...request, errors: errors.map(({ field, message }) => ({ field, message })) };
}

/** A whole object. Its schema may constrain its name, and nothing else of its metadata. */
function drawObject(sampler: Sampler, resource: Resource, hints: Hints, body: Json): JsonObject {
  const nameSchema = resource.schema.properties?.metadata?.properties?.name;
  const drawn =
    objectAt(body, "metadata")?.name ??
    (nameSchema && sampler.dice.chance(0.7) ? sampler.valid(nameSchema, hints) : undefined);
  const { apiVersion: _, kind: __, metadata: ___, ...rest } = isObject(body) ? body : ({} as JsonObject);
  return { apiVersion: apiVersionOf(resource), kind: resource.kind, metadata: { name: drawn ?? "example" }, ...rest };
}

/** The path of a drawn value, in which lists have an index and maps a key. */
function concrete(schema: Schema, [step, ...rest]: readonly string[]): JsonPath {
  if (step === undefined) return [];
  return [step !== "*" ? step : schema.items ? 0 : MAP_KEY, ...concrete(childOf(schema, step), rest)];
}

/** Rules on the root read the name, which is no part of the root's schema. */
function withName(schema: Schema): Schema {
  const name = { type: "string", pattern: "^[a-z0-9]+$", ...schema.properties?.metadata?.properties?.name } as const;
  const metadata: Schema = { type: "object", properties: { name }, required: ["name"] };
  return {
    ...schema,
    properties: { ...schema.properties, metadata },
    required: [...(schema.required ?? []), "metadata"],
  };
}

/** Looks for a value of one node that only the old schema admits, and builds a valid object around it. */
export async function valueWitness(
  sides: Sides,
  resource: Resource,
  path: string[],
  probe: ValueProbe,
  hasStatus: boolean,
): Promise<Witness | undefined> {
  const sampler = new Sampler(FUEL);
  const { dice } = sampler;
  const hints = hintsIn(probe.expressions ?? []);
  for (const name of probe.fields ?? []) hints.fields.add(name);
  const none = hintsIn([]);
  const root = withName(resource.schema);
  const schema = path.length === 0 ? root : probe.schema;
  const at = concrete(root, path);
  const shows = ([object, old]: Json[]): boolean => {
    const value = getPath(object, at);
    return value !== undefined && probe.refuses(value, getPath(old, at));
  };
  const subResource = hasStatus && path[0] === "status" ? "status" : undefined;
  const toRequest = ([object = {}, old]: JsonObject[]): Request => {
    const oldObject = old ?? (subResource && withAt(object, ["status"], undefined));
    return isObject(oldObject)
      ? { operation: "UPDATE", subResource, object, oldObject }
      : { operation: "CREATE", object };
  };

  for (let attempt = 0; attempt < 400 && !sampler.isSpent; attempt++) {
    const first = sampler.draw(schema, hints, { other: probe.other ?? schema, spread: attempt > 20 ? 0.2 : 0 });
    const isUpdate = probe.isTransition ?? false;
    const [value, old] =
      isUpdate || (probe.expressions?.[0]?.includes("oldSelf") && dice.chance(0.5))
        ? [sampler.mutate(schema, first, hints), first]
        : [first];
    if (
      !probe.refuses(value, old) ||
      !sampler.admits(schema, value, old) ||
      (old !== undefined && !sampler.admits(schema, old))
    )
      continue;
    const fixed: Fixed = { path, value: old ?? value };
    const object = drawObject(sampler, resource, none, sampler.valid(root, none, fixed));
    const named = path.length === 0 || getPath(object, at) !== undefined ? object : undefined;
    if (!named) continue;
    const plain =
      path[0] === "metadata" || path.length === 0 || attempt % 2 === 1
        ? named
        : withAt(named, ["metadata", "name"], "example");
    const next = path.length === 0 ? drawObject(sampler, resource, none, value) : withAt(plain, at, value);
    const witness = await confirm(sides, old === undefined ? [plain] : [next, plain], toRequest, shows);
    if (witness) return witness;
  }
  return undefined;
}

async function targetsOf(
  { before }: Sides,
  { crds }: Definitions,
  { matches }: PolicyProbe,
): Promise<{ resource: Resource; operation: Operation }[]> {
  const known = [
    ...crds.flatMap(({ spec }) =>
      spec.versions.map(({ name }) => ({ group: spec.group, version: name, ...spec.names })),
    ),
    ...builtinResources,
  ];
  const fits = (patterns: string[], name: string): boolean => patterns[0] === "*" || patterns[0] === name;
  const targets = [];
  for (const { apiGroups, apiVersions, resources, operations } of (matches[0]?.resourceRules ?? [])
    .flatMap(singleRules)
    .slice(0, 24)) {
    const found = known.find(
      ({ group, version, plural }) => fits(apiGroups, group) && fits(apiVersions, version) && fits(resources, plural),
    );
    const resource = found && (await before.resource(apiVersionOf(found), found.kind));
    const [operation] = operations;
    if (resource && operation && operation !== "*" && operation !== "CONNECT") targets.push({ resource, operation });
  }
  return targets;
}

/** Looks for a request of a matched kind that only this policy refuses. */
export async function policyWitness(
  sides: Sides,
  definitions: Definitions,
  probe: PolicyProbe,
): Promise<Witness | undefined> {
  const targets = await targetsOf(sides, definitions, probe);
  const hints = hintsIn(probe.expressions);
  const selected = (selector: "objectSelector" | "namespaceSelector"): Record<string, string> =>
    Object.fromEntries(
      probe.matches.flatMap((match) => [
        ...Object.entries(match[selector]?.matchLabels ?? {}),
        ...(match[selector]?.matchExpressions ?? [])
          .filter(({ operator }) => operator === "In" || operator === "Exists")
          .map(({ key, values }): [string, string] => [key, values?.[0] ?? ""]),
      ]),
    );
  const [labels, namespaceLabels] = [selected("objectSelector"), selected("namespaceSelector")];
  const namespace = Object.keys(namespaceLabels).length > 0 ? "example" : undefined;
  if (namespace) {
    for (const cluster of [sides.before, sides.after])
      cluster.add({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace, labels: namespaceLabels } });
  }
  const tags: Schema = { type: "object", additionalProperties: { type: "string" } };
  const [custom, builtin] = [new Sampler(FUEL), new Sampler(FUEL, true)];
  for (let attempt = 0; attempt < 300 && targets.length > 0; attempt++) {
    const { resource, operation } = targets[attempt % targets.length] ?? {};
    const sampler = resource?.builtin ? builtin : custom;
    if (!resource || !operation || sampler.isSpent) continue;
    const withMetadata = (body: Json): JsonObject => {
      const object = drawObject(sampler, resource, hints, withAt(body, ["metadata"], undefined));
      const drawn = (field: string): JsonObject =>
        hints.fields.has(field) && sampler.dice.chance(0.5) ? (objectAt(sampler.valid(tags, hints)) ?? {}) : {};
      const metadata = {
        ...objectAt(object, "metadata"),
        labels: { ...drawn("labels"), ...labels },
        annotations: drawn("annotations"),
      };
      return { ...object, metadata: resource.namespaced && namespace ? { ...metadata, namespace } : metadata };
    };
    const body = sampler.valid(resource.schema, hints);
    const objects =
      operation === "UPDATE"
        ? [withMetadata(sampler.mutate(resource.schema, body, hints)), withMetadata(body)]
        : [withMetadata(body)];
    const witness = await confirm(
      sides,
      objects,
      ([object, old]) =>
        operation === "DELETE" ? { operation, oldObject: object } : { operation, object, oldObject: old },
      // A binding whose parameters are missing refuses everything, which says nothing about the change.
      (_, errors) =>
        errors.some(
          ({ policy, message }) =>
            policy === probe.policy &&
            !message.includes("failed to configure") &&
            message.includes(probe.message ?? ""),
        ),
    );
    if (witness) return namespace ? { ...witness, namespaceLabels } : witness;
  }
  return undefined;
}
