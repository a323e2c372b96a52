import type { Step } from "../conversion/steps.ts";
import { getKey } from "../json/index.ts";
import type { Schema } from "../schema/types.ts";
import type { Site } from "../spec/origin.ts";
import { qualifiedNameErrors } from "../text/names.ts";
import type { Finding } from "./diagnostic.ts";
import type { KindModel, Model } from "./model.ts";
import { pointerTo } from "./pointer.ts";

interface Claim {
  what: string;
  name: string;
  site: Site;
}

/** Names that only one definition may have. A CRD that takes another's is stored but never served. */
function* claims({ kinds, policies }: Model): Generator<Claim> {
  for (const { source, crd } of kinds) {
    const { group, names } = crd.spec;
    for (const name of new Set([names.plural, names.singular, ...(names.shortNames ?? [])])) {
      if (name) yield { what: `a resource name in ${group}`, name, site: source.site };
    }
    for (const name of new Set([names.kind, names.listKind])) {
      if (name) yield { what: `a kind in ${group}`, name, site: source.site };
    }
  }
  for (const { source, policy, bindings } of policies) {
    yield { what: "a policy's name", name: policy.metadata.name ?? "", site: source.site };
    for (const { metadata } of bindings)
      yield { what: "a binding's name", name: metadata.name ?? "", site: source.site };
  }
}

function* duplicateNames(model: Model): Generator<Finding> {
  const taken = new Map<string, Site>();
  for (const { what, name, site } of claims(model)) {
    const first = taken.get(`${what} ${name}`);
    taken.set(`${what} ${name}`, first ?? site);
    if (!first) continue;
    yield {
      code: "duplicate-name",
      severity: "error",
      message: `"${name}" is already ${what}`,
      fix: "Give each definition its own names, and list it once.",
      at: { site, literal: name },
      related: first === site ? [] : [{ message: "first used here", at: { site: first, literal: name } }],
    };
  }
}

function* conversionFindings({ source, routes }: KindModel): Generator<Finding> {
  const { kind, conversion, versions } = source.options;
  if (!conversion && Object.values(routes).some((steps) => steps.length > 0)) {
    yield {
      code: "conversion",
      severity: "error",
      message: `the versions of ${kind} declare conversions, but nothing would run them`,
      fix: "Add conversion: { service: { namespace, name, path } }, and serve the generated `convert` function there.",
      at: { site: source.site },
    };
  }
  for (const { state } of versions) {
    for (const step of state.steps) {
      const [error] = step.op === "move" ? [] : qualifiedNameErrors(step.annotation.toLowerCase());
      if (!error) continue;
      const fix = "Use a key such as example.com/old-field.";
      yield {
        code: "conversion",
        severity: "error",
        message: `bad annotation key: ${error}`,
        fix,
        at: { site: state.site },
      };
    }
  }
}

interface Mismatch {
  path: string[];
  /** The type that the field has in the other schema, if it is there at all. */
  type?: string;
}

/** The fields of `from` that `to` would prune, or holds with another type. */
function* mismatches(from: Schema, to: Schema, path: string[]): Generator<Mismatch> {
  const isWidened = from.type === "integer" && to.type === "number";
  if (from.type && to.type && from.type !== to.type && !isWidened) {
    yield { path, type: to.type };
    return;
  }
  if (from.properties === to.properties && from.items === to.items) return;
  if (from.items && to.items) yield* mismatches(from.items, to.items, [...path, "*"]);
  if (to["x-kubernetes-preserve-unknown-fields"] || to.additionalProperties) return;
  for (const [name, field] of Object.entries(from.properties ?? {})) {
    const other = getKey(to.properties ?? {}, name);
    if (other) yield* mismatches(field, other, [...path, name]);
    else yield { path: [...path, name] };
  }
}

const carries = (step: Step, path: string[]): boolean =>
  step.op !== "restore" && (step.op === "move" ? step.from : step.path).every((key, i) => key === path[i]);

/** The server takes such a CRD, and then drops the field from what it stores, or stores it with the wrong type. */
function* lostFields({ crd, routes }: KindModel): Generator<Finding> {
  const { group, versions, names } = crd.spec;
  const stored = versions.find(({ storage }) => storage);
  for (const version of versions) {
    const [from, to] = [version.schema?.openAPIV3Schema, stored?.schema?.openAPIV3Schema];
    const steps = routes[`${group}/${version.name}>${group}/${stored?.name}`];
    // A webhook with no declared conversions is the author's own, and may carry anything.
    if (!from || !to || !steps || !version.served || (crd.spec.conversion && steps.length === 0)) continue;
    for (const { path, type } of mismatches(from, to, [])) {
      if (steps.some((step) => carries(step, path))) continue;
      yield {
        severity: "warning",
        ...(type
          ? {
              code: "field-type",
              message: `${path.join(".")} is of type ${type} in the storage version ${stored?.name}, and nothing converts it`,
              fix: "Keep one type in all versions, give the new field another name, or convert it in a webhook of your own.",
            }
          : {
              code: "field-not-stored",
              message: `${path.join(".")} is not in the storage version ${stored?.name}, so its value would be dropped`,
              fix: "Add it to the storage version, or declare a conversion with moveToAnnotation, addField or rename.",
            }),
        subject: `${names.kind} ${version.name}`,
        at: pointerTo(
          from,
          path.flatMap((key) => (key === "*" ? ["items"] : ["properties", key])),
        ),
      };
    }
  }
}

/** Mistakes between definitions, which the API server cannot see when it takes them one at a time. */
export function checkConsistency(model: Model): Finding[] {
  const perKind = model.kinds.flatMap((kind) => [...conversionFindings(kind), ...lostFields(kind)]);
  return [...duplicateNames(model), ...perKind];
}
