import {
  type Cel,
  type Check,
  cel,
  check,
  type Late,
  type Policy,
  type PolicyOptions,
  policy,
} from "actions-gateway/spec";
import { partOf } from "../spec/charts/objects.ts";
import { prefixed } from "../spec/charts/values.ts";
import { Markers, PodSecurity } from "../spec/constants.ts";

export const object = cel`object`;
export const oldObject = cel`oldObject`;
export const namespace = cel`namespaceObject`;

interface Marker {
  key: string;
  value: string;
}

export const label = (owner: Cel, key: string): Cel => cel`${owner}.metadata.?labels[?${key}]`;
export const annotation = (owner: Cel, key: string): Cel => cel`${owner}.metadata.?annotations[?${key}]`;

const marked = (read: typeof label, owner: Cel, markers: Marker[]): Cel =>
  cel.any(markers.map(({ key, value }) => cel`${read(owner, key)}.orValue('') == ${value}`));

export const isV2Tenant = (owner: Cel): Cel => marked(label, owner, [Markers.tenant]);
export const isTenant = (owner: Cel): Cel => marked(label, owner, [Markers.tenant, Markers.tenantV1]);
export const hasGrant = (owner: Cel): Cel => marked(label, owner, [Markers.privilegedGrant, Markers.privilegedGrantV1]);
export const allowsDowngrade = (owner: Cel): Cel =>
  marked(annotation, owner, [Markers.allowDowngrade, Markers.allowDowngradeV1]);

export const written = ({ key, value }: Marker): string => `${key}=${value}`;

/** Higher is stricter. */
export const strictness = (profile: Cel): Cel => cel`${PodSecurity.profiles}.indexOf(${profile})`;

/** These fields are the same in the old object and the new, where both may lack them. */
export const unchanged = (...paths: string[]): Cel =>
  cel.all(paths.map((path) => cel.raw(`dyn(object).${path} == dyn(oldObject).${path}`)));

/** A list of lists of text as one list. Kubernetes 1.31 has no flatten(). */
export const flatten = (lists: Cel): Cel =>
  cel`${lists}.map(items, items.join('\n')).join('\n').split('\n').filter(item, item != '')`;

/** A match condition. It keeps a guard away from writes that only touch finalizers, labels and the like. */
export const specChanges = cel`oldObject == null || object.?spec != oldObject.?spec`;

/** A refusal. With `names`, a list of text, the message ends in them. */
export function forbid(allowed: Cel, message: Late<string>, names?: Cel): Check {
  const messageExpression = names && cel`${message} + ': ' + ${names}.join(', ')`;
  return check(allowed, { message, messageExpression, reason: "Forbidden" });
}

export interface Guard {
  variables?: Record<string, Cel>;
  check: Check;
}

/**
 * Refuses what `offenders` lists for an object, unless it listed the same for the stored one: a stricter policy or a
 * shorter allowlist never locks anyone out of an object that they already have.
 */
export function noNew(name: string, offenders: (owner: Cel) => Cel, message: Late<string>): Guard {
  const variable = cel.raw(`variables.${name}`);
  return {
    variables: {
      [`${name}Before`]: cel`oldObject == null ? [] : ${offenders(oldObject)}`,
      [name]: cel`${offenders(object)}.filter(offender, !(offender in ${cel.raw(`variables.${name}Before`)}))`,
    },
    check: forbid(cel`size(${variable}) == 0`, message, variable),
  };
}

type GuardOptions = Omit<PolicyOptions, "name" | "checks"> & { checks: (Check | Guard)[] };

function named(name: string, { checks, ...options }: GuardOptions, actions: ("Deny" | "Warn")[]): Policy {
  const guards = checks.map((each): Guard => ("check" in each ? each : { check: each }));
  return policy({
    name: prefixed(name),
    labels: partOf,
    ...options,
    variables: Object.fromEntries([options, ...guards].flatMap(({ variables = {} }) => Object.entries(variables))),
    checks: guards.map((each) => each.check),
    bindings: [{ actions, labels: partOf }],
  });
}

/** A policy that refuses, also when it cannot be evaluated. */
export const guard = (name: string, options: GuardOptions): Policy =>
  named(name, { failurePolicy: "Fail", ...options }, ["Deny"]);

/** A policy that only warns. */
export const advice = (name: string, options: GuardOptions): Policy =>
  named(name, { failurePolicy: "Ignore", ...options }, ["Warn"]);
