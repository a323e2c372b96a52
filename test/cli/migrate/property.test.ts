import { join } from "node:path";
import { expect, it } from "vitest";
import { formatPath, getPath } from "../../../codegen/json/index.ts";
import { seeded } from "../../admission/differential/random.ts";
import { scratch } from "../../support/cli.ts";
import { migrated, PROFILE } from "./fixtures.ts";
import { randomTenant, V1_SPEC, VALUES } from "./tenants.ts";

const SEED = Number(process.env.AG_SEED ?? 1);

/** Every scalar and empty collection, with its path. */
function leaves(value, path = []) {
  const members = typeof value === "object" ? Object.entries(value).filter(([, each]) => each !== undefined) : [];
  if (members.length === 0) return [[path, value]];
  return members.flatMap(([key, each]) => leaves(each, [...path, Array.isArray(value) ? Number(key) : key]));
}

/** Reads the v2 objects back into the shape of v1, by following their references as the controllers do. */
function reader(objects, namespace: string) {
  const all = (kind) =>
    objects.filter((each) => each.kind === kind && (each.metadata.namespace ?? namespace) === namespace);
  const named = (kind, name) => all(kind).find(({ metadata }) => metadata.name === name);
  const [{ metadata, spec }] = all("ActionsGateway");
  const gateway = {
    metadata,
    spec: {
      ...spec,
      gitHubURL: spec.githubURL,
      gitHubAppRef: spec.credentials.githubApp,
      securityProfile: named("Namespace", namespace).metadata.labels[PROFILE],
      proxy: named("EgressProxy", spec.defaultProxyRef.name).spec,
    },
  };
  const groups = all("RunnerSet").map((set) => {
    const { kind = "RunnerTemplate", name } = set.spec.templateRef;
    const template = structuredClone(named(kind, name).spec);
    for (const [path] of leaves(template).filter(([path]) => path.at(-1) === "key" && path.at(-2) === "secretKeyRef")) {
      const variable = getPath(template, path.slice(0, -3));
      const { name, key } = variable.valueFrom.secretKeyRef;
      if (named("Secret", name)) variable.value = atob(named("Secret", name).data[key]);
    }
    expect(set.spec).toMatchObject({ gatewayRef: { name: metadata.name }, acquisitionProtocol: "Classic" });
    return { metadata: set.metadata, spec: { ...set.spec, ...template } };
  });
  return { gateway, groups };
}

/** A copy without the places that were reported. */
function without(value, reported: string[], path = []) {
  const isKept = (key) => !reported.includes(formatPath([...path, key]));
  if (Array.isArray(value))
    return value.flatMap((each, i) => (isKept(i) ? [without(each, reported, [...path, i])] : []));
  if (typeof value !== "object") return value;
  const kept = Object.entries(value).filter(([key]) => isKept(key));
  return Object.fromEntries(kept.map(([key, each]) => [key, without(each, reported, [...path, key])]));
}

/** The fields of `source` that `result` lacks. An empty collection says nothing, unless it is a volume's source. */
const lost = (source, result) =>
  leaves(source)
    .filter(([path, value]) =>
      typeof value === "object" ? path.at(-3) === "volumes" && !getPath(result, path) : getPath(result, path) !== value,
    )
    .map(([path]) => formatPath(path));

it(`carries or reports every field of every v1 tenant (AG_SEED=${SEED})`, async () => {
  const random = seeded(SEED, "migrate");
  const tenants = Array.from({ length: Number(process.env.AG_CASES ?? 80) }, (_, i) =>
    randomTenant(random, `${"n".repeat(random.pick([1, 55]))}${i}`),
  );
  const values = ["--values", join(scratch({ "values.json": JSON.stringify(VALUES) }), "values.json")];
  const { objects, warnings, errors } = await migrated(tenants.flat(), ...values);
  expect(errors).toEqual([]);

  const drawn = new Set<string>();
  for (const [{ metadata: home }, ...v1] of tenants) {
    const { gateway, groups } = reader(objects, home.name);
    const unclaimed = new Set(groups);
    for (const { kind, metadata, spec } of v1) {
      const reported = warnings
        .filter(
          ({ object, message }) => object === `${kind} ${home.name}/${metadata.name}` && /not carried/.test(message),
        )
        .map(({ field }) => field);
      const { name: _, ...keys } = metadata;
      const source = without({ metadata: keys, spec }, reported);
      const { runnerGroups = [], ...own } = source.spec;
      if (kind === "ActionsGateway") expect(lost({ ...source, spec: own }, gateway), home.name).toEqual([]);
      for (const wanted of kind === "RunnerGroup" ? [source] : runnerGroups.map((each) => ({ spec: each }))) {
        const [nearest] = Array.from(unclaimed, (each) => ({ each, fields: lost(wanted, each) })).sort(
          (a, b) => a.fields.length - b.fields.length,
        );
        expect(nearest.fields, home.name).toEqual([]);
        unclaimed.delete(nearest.each);
      }
      for (const [path] of leaves(spec)) for (const step of path) drawn.add(step);
    }
    expect([...unclaimed], home.name).toEqual([]);
  }

  const { properties } = V1_SPEC.properties.runnerGroups.items;
  const fields = [V1_SPEC, V1_SPEC.properties.proxy, { properties }, properties.podTemplate.properties.spec];
  expect(fields.flatMap((schema) => Object.keys(schema.properties)).filter((key) => !drawn.has(key))).toEqual([]);
  // Reporting is for what v2 cannot hold, and is no way out for anything else.
  const excused = warnings.filter(({ message }) => /not carried/.test(message)).map(({ field }) => field);
  const reserved =
    /^metadata|\.(?:metadata\.labels|namespace|serviceAccountName|automount\w+|host(?:PID|IPC|Network)|(?:env|runnerGroups)\[\d\])$/;
  expect(excused.filter((field) => !reserved.test(field))).toEqual([]);

  const identities = objects.map(({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`);
  expect(new Set(identities).size).toBe(objects.length);
  const published = objects.filter(({ kind }) => kind === "ClusterRunnerTemplate").flatMap((each) => leaves(each));
  expect(published.length).toBeGreaterThan(0);
  expect(published.filter(([path]) => path.at(-3) === "env" && path.at(-1) === "value")).toEqual([]);
  expect((await migrated(tenants.flat().reverse(), ...values)).objects).toEqual(objects);
});
