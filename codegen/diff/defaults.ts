import { unescapeName } from "../cel/index.ts";
import type { Json } from "../json/value.ts";
import { prune } from "../schema/prune.ts";
import { validateRules } from "../schema/rules.ts";
import type { Schema } from "../schema/types.ts";
import { validateValue } from "../schema/validate.ts";
import { canonical, nodesOf } from "./canonical.ts";
import { type Finding, finding, shown } from "./change.ts";
import type { Pair } from "./knowledge.ts";

const reads = (rule: string, name: string): boolean =>
  [...nodesOf(canonical(rule))].some(
    (node) => node.kind === "select" && (unescapeName(node.field) ?? node.field) === name,
  );

function constrains(part: Schema, name: string): boolean {
  const { required = [], properties = {}, items, not, allOf = [], anyOf = [], oneOf = [] } = part;
  const inner = [...Object.values(properties), items, not, ...allOf, ...anyOf, ...oneOf];
  return (
    required.includes(name) || Object.hasOwn(properties, name) || inner.some((each) => each && constrains(each, name))
  );
}

/**
 * A field that gains a default is there for every check above it, so one that has not changed can start to refuse
 * objects that leave the field out. `pair` is a node that encloses the field; `isParent` says that it does so directly.
 */
export function checkedDefault(pair: Pair, name: string, root: boolean, isParent: boolean): Finding | undefined {
  const { before, after } = pair;
  const expressions = (after["x-kubernetes-validations"] ?? [])
    .map(({ rule }) => rule)
    .filter((rule) => reads(rule, name));
  const { not, allOf, anyOf, oneOf, maxProperties } = after;
  const isCounted = isParent && maxProperties !== undefined;
  if (expressions.length === 0 && !isCounted && !constrains({ not, allOf, anyOf, oneOf }, name)) return undefined;
  const isRefused = (value: Json): boolean =>
    validateValue(after, value).length + validateRules(after, value, { root }).errors.length > 0;
  const refuses = (value: Json): boolean =>
    isRefused(prune(after, value, { root, defaults: true }).value) && !isRefused(value);
  const check = expressions[0] === undefined ? "the constraints around it" : `the rule ${shown(expressions[0])}`;
  return finding("tightening", "default-checked", `its new default must also pass ${check}`, {
    probe: { schema: before, expressions, refuses },
  });
}
