import { getKey, isObject, type Json, type JsonObject, setKey } from "../../codegen/json/index.ts";
import { presence } from "../../codegen/kubernetes/presence.ts";
import { perNode, type SchemaNode } from "../../codegen/schema/node.ts";
import { parseGoDuration } from "../../codegen/text/duration.ts";
import { formatQuantity, parseQuantity } from "../../codegen/text/quantity.ts";

/** Structures that mean nothing while they are empty, unlike `emptyDir` or a label selector. */
const OPTIONAL_PARTS = ["metadata", "resources", "securityContext", "tracing"];
const OPTIONAL_SWITCHES = ["insecure", "optional"];
const DURATIONS = /(?:RetryDelay|PodTTL|PodDeadline|WorkerLifetime)$/;

const isQuantity = ({ schema }: SchemaNode): boolean =>
  schema["x-kubernetes-int-or-string"] === true && schema.pattern !== undefined;

const quantities = new Map<string, string>();

function amountOf(text: string): string {
  let amount = quantities.get(text);
  if (amount === undefined) {
    const parsed = parseQuantity(text);
    amount = typeof parsed === "string" ? text : formatQuantity({ ...parsed, notation: "exponent" });
    quantities.set(text, amount);
  }
  return amount;
}

const isZero = (value: Json): boolean =>
  typeof value === "object" && value ? Object.keys(value).length === 0 : !value;

const droppable = perNode(() => new Map<string, boolean>());

/** Whether a field's zero value is the same as its absence. */
function isDroppable(node: SchemaNode, parent: string, key: string): boolean {
  const known = droppable(node);
  let answer = known.get(key);
  if (answer === undefined) {
    const schema = node.field(key)?.schema;
    const type = schema?.properties || schema?.type === "number" ? undefined : schema?.type;
    const owner = parent.endsWith("Probe") ? "Probe" : "";
    answer =
      OPTIONAL_PARTS.includes(key) ||
      OPTIONAL_SWITCHES.includes(key) ||
      (schema !== undefined && presence(owner, key, { type }, false) === "nonEmpty");
    known.set(key, answer);
  }
  return answer;
}

/**
 * One spelling for everything that means the same: keys are sorted, quantities and durations become amounts, and
 * empty fields that Go programs add or omit are gone. It is for comparing, and is never written out.
 */
export function canonical(node: SchemaNode | undefined, value: Json, name = ""): Json {
  if (!node) return value;
  if (Array.isArray(value)) return value.map((item) => canonical(node.items, item));
  if (!isObject(value)) {
    if (isQuantity(node)) return amountOf(String(value));
    return typeof value === "string" && DURATIONS.test(name) ? String(parseGoDuration(value) ?? value) : value;
  }
  const result: JsonObject = {};
  for (const key of Object.keys(value).sort()) {
    const given = value[key];
    if (given === undefined || given === null) continue;
    const member = canonical(node.member(key), given, node.isMap ? "" : key);
    const isUnset = (isZero(member) && isDroppable(node, name, key)) || (key === "divisor" && member === "0");
    if (node.isMap || !isUnset) setKey(result, key, member);
  }
  return result;
}

/** Turns quantities such as `cpu: 0.5`, which a Pod takes and a custom resource does not, into strings, in place. */
export function quoteFractions(node: SchemaNode | undefined, value: Json | undefined): void {
  if (Array.isArray(value)) for (const item of value) quoteFractions(node?.items, item);
  if (!node || !isObject(value)) return;
  for (const key in value) {
    const member = value[key];
    if (typeof member === "object") quoteFractions(node.member(key), member);
    if (typeof member !== "number" || Number.isInteger(member)) continue;
    const field = node.member(key);
    if (field && isQuantity(field)) setKey<Json | undefined>(value, key, String(member));
  }
}

/** The paths at which two canonical values differ. */
export function differences(a: Json | undefined, b: Json | undefined, path: string): string[] {
  if (Array.isArray(a) && Array.isArray(b) && a.length === b.length)
    return a.flatMap((item, i) => differences(item, b[i], `${path}[${i}]`));
  if (!isObject(a) || !isObject(b)) return a === b ? [] : [path];
  const keys = new Set([...Object.keys(a), ...Object.keys(b)]);
  return [...keys].flatMap((key) => differences(getKey(a, key), getKey(b, key), `${path}.${key}`));
}
