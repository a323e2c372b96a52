import { jsonEqual } from "../../codegen/json/equal.ts";
import { FieldPath } from "../../codegen/schema/field-error.ts";
import { SchemaNode } from "../../codegen/schema/node.ts";
import { prune } from "../../codegen/schema/prune.ts";
import { validateValue } from "../../codegen/schema/validate.ts";
import { dns1123LabelErrors, dns1123SubdomainErrors } from "../../codegen/text/names.ts";
import { didYouMean } from "../../codegen/text/suggest.ts";
import type { ObjectMeta } from "../../generated/api/shapes.ts";
import * as v1 from "../../generated/api/v1alpha1.ts";
import { Labels } from "../../generated/constants.ts";
import { Names } from "../../generated/names.ts";
import { identityOf } from "../admission/identity.ts";
import { quoteFractions } from "./canonical.ts";
import type { Remarks } from "./remarks.ts";
import type { Schemas } from "./schemas.ts";
import { asObject, below, type Found, type Origin } from "./types.ts";

/** A v1 object as the API server would store it, or an entry of `spec.runnerGroups`. */
export interface Stored<Spec> {
  name: string;
  spec: Spec;
  /** The place of the spec. */
  origin: Origin;
  /** An inline group has none. */
  metadata?: ObjectMeta;
}

export type Group = Stored<v1.RunnerGroupSpec>;

export interface Gateway extends Stored<v1.ActionsGatewaySpec> {
  /** The groups that it serves, standalone and inline, by name. */
  groups: Group[];
}

const byName = (a: { name: string }, b: { name: string }): number => (a.name < b.name ? -1 : 1);

/** Undefined, with a remark, for an object that cannot be migrated. */
function decode(found: Found, schemas: Schemas, remarks: Remarks): Stored<object> | undefined {
  const root: Origin = { found, path: [] };
  const { name, namespace, ...type } = identityOf(found.value);
  const schema = schemas.root(type);
  const { status: _, ...given } = found.value;
  const { value, unknown, malformed } = prune(schema, given, { root: true, defaults: true });
  quoteFractions(SchemaNode.of(schema, true), value);
  const faults = [
    ...(malformed ? [malformed] : validateValue(schema, value, FieldPath.root)),
    ...dns1123SubdomainErrors(name).map((message) => ({ path: ["metadata", "name"], message })),
    ...dns1123LabelErrors(namespace).map((message) => ({ path: ["metadata", "namespace"], message })),
  ];
  for (const { path = [], message } of faults) remarks.refuse(below(root, ...path), message);
  for (const { path, knownFields = [] } of unknown) {
    const hint = didYouMean(String(path.at(-1)), knownFields);
    remarks.warn(below(root, ...path), `not carried: v1 has no such field, and ignores it${hint ? `; ${hint}` : ""}`);
  }
  for (const path of found.manifest?.duplicates ?? [])
    remarks.warn(below(root, ...path), "is given twice; only the last is carried");
  if (faults.length > 0) return undefined;
  const { metadata, spec } = asObject(value as object);
  if (spec && !metadata.deletionTimestamp) return { name, spec, metadata, origin: below(root, "spec") };
  remarks.warn(root, `not migrated: it ${spec ? "is being deleted" : "has no spec"}`);
  return undefined;
}

/** Gives the gateway the inline groups that v1 would run and that no RunnerGroup object stands for. */
function addInlineGroups(gateway: Gateway, standalone: Group[], schemas: Schemas, remarks: Remarks): void {
  const objects = new Map(standalone.map((group) => [group.name, group]));
  // The names of the groups that a GMC made depend on its release when they are long.
  const made = new Map(
    standalone
      .filter(({ metadata }) => metadata?.labels?.[Labels.ownerName] === gateway.name)
      .map((group) => [group.spec.runnerLabels[0], group]),
  );
  const inline = new Map<string, Group>();
  for (const [i, spec] of (gateway.spec.runnerGroups ?? []).entries()) {
    const name = Names.runnerGroup(gateway.name, spec.runnerLabels[0] ?? "");
    const earlier = inline.get(name);
    if (earlier)
      remarks.warn(earlier.origin, `not carried: entry ${i} has the same first label, and v1 runs only the last`);
    inline.set(name, { name, spec, origin: below(gateway.origin, "runnerGroups", i) });
  }
  for (const group of inline.values()) {
    const winner = objects.get(group.name) ?? made.get(group.spec.runnerLabels[0]);
    const meaning = ({ spec }: Group) => schemas.canonical(v1.RunnerGroup, spec);
    if (!winner) gateway.groups.push(group);
    else if (!jsonEqual(meaning(winner), meaning(group)))
      remarks.warn(group.origin, `not carried: the RunnerGroup ${winner.name} differs from it, and wins`);
  }
  gateway.groups.sort(byName);
}

/** The gateways of one namespace, by name, each with its groups. */
export function gatewaysOf(objects: readonly Found[], schemas: Schemas, remarks: Remarks): Gateway[] {
  const stored = <Spec>(kind: string) =>
    objects
      .filter(({ value }) => value.kind === kind)
      .flatMap((found) => (decode(found, schemas, remarks) as Stored<Spec> | undefined) ?? [])
      .sort(byName);
  const gateways = stored<v1.ActionsGatewaySpec>(v1.ActionsGateway.kind).map(
    (each): Gateway => ({ ...each, groups: [] }),
  );
  const standalone = stored<v1.RunnerGroupSpec>(v1.RunnerGroup.kind);
  for (const group of standalone) {
    const owner = group.metadata?.labels?.[Labels.ownerName];
    const gateway = gateways.find(({ name }) => name === owner) ?? gateways[0];
    const root = { ...group.origin, path: [] };
    if (!gateway) remarks.warn(root, "not migrated: its namespace has no v1 ActionsGateway to migrate");
    else if (gateway.name !== owner && gateways.length > 1)
      remarks.warn(root, `none of the namespace's gateways owns it, so it goes to the first, ${gateway.name}`);
    gateway?.groups.push(group);
  }
  for (const gateway of gateways) addInlineGroups(gateway, standalone, schemas, remarks);
  return gateways;
}
