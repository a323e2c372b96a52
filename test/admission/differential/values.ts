import { cloneJson, getKey, setKey } from "../../../codegen/json/index.ts";
import { validateValue } from "../../../codegen/schema/validate.ts";
import type { Random } from "./random.ts";
import { ANYTHING, FORMATS, INTEGERS, NAMES, NUMBERS, STRINGS } from "./samples.ts";

const owner = (name: string) => ({ apiVersion: "v1", kind: "Pod", name, uid: name });

const METADATA_SLIPS = [
  { labels: { "a b": "c", d: "e f" } },
  { labels: { a: null, "x/y/z": "" } },
  { labels: { a: 1 } },
  { labels: {}, annotations: null, finalizers: [] },
  { labels: ["a"] },
  { annotations: { "A.B/c": "x", "-": "y" } },
  { annotations: { a: true } },
  { finalizers: ["plain", "a.b", "a.b/c"] },
  { finalizers: ["orphan", "foregroundDeletion", "no good"] },
  { finalizers: "a" },
  { ownerReferences: [owner("a"), owner("a"), owner("b")] },
  {
    ownerReferences: [
      { ...owner("a"), controller: true },
      { ...owner("b"), controller: true },
    ],
  },
  { ownerReferences: [{ kind: "Event", apiVersion: "v1", extra: 1 }, { apiVersion: "a/b/c" }] },
  { ownerReferences: [{ ...owner("a"), controller: "yes" }] },
  { lables: {}, Name: "x" },
  { generation: 7, selfLink: "x", creationTimestamp: "2020-01-02T03:04:05.5+01:00" },
  { generation: -1, creationTimestamp: null },
  { generation: 1.5 },
  { creationTimestamp: "yesterday" },
  { creationTimestamp: "2020-02-30T00:00:00Z" },
  { deletionGracePeriodSeconds: 0 },
  { generateName: "A_" },
];

export function randomMetadata(random: Random, slips: number) {
  return random.chance(slips)
    ? random.pick(METADATA_SLIPS)
    : random.maybe({ labels: { a: random.pick(["x", "y"]) } }, 0.2);
}

function scalar(random: Random, schema) {
  if (schema.enum && random.chance(0.8)) return random.pick(schema.enum);
  if (schema["x-kubernetes-int-or-string"]) return random.pick(random.chance(0.5) ? INTEGERS : STRINGS);
  if (schema.type === "string") return random.pick(FORMATS[schema.format] ?? STRINGS);
  return random.pick({ integer: INTEGERS, number: NUMBERS, boolean: [true, false] }[schema.type] ?? ANYTHING);
}

function embedded(random: Random, slips: number) {
  const names = random.chance(slips * 2)
    ? [{ name: "a/b" }, { name: ".." }, { namespace: "A" }]
    : [{}, { name: "a" }, { name: "B", namespace: "n" }];
  const metadata = { ...random.pick(names), ...randomMetadata(random, slips * 3) };
  const resource = { apiVersion: "v1", kind: "Pod", ...random.maybe({ metadata }, 0.7) };
  const slip = random.pick([
    { kind: "" },
    { kind: "a_b" },
    { kind: 1 },
    { kind: undefined },
    { apiVersion: "a/b/c" },
    { apiVersion: null },
    { metadata: 1 },
    { metadata: null },
  ]);
  return cloneJson({ ...resource, ...(random.chance(slips * 2) && slip) });
}

/** A value for the schema. `slips` is the chance of a mistake at each node; a mistake can also happen by luck. */
export function randomValue(random: Random, schema, slips: number) {
  if (random.chance(slips / 2)) return random.pick([null, ...ANYTHING]);
  if (schema.nullable && random.chance(0.15)) return null;
  if (schema.type === "array")
    return random.times(schema.minItems ?? 0, 3, () => randomValue(random, schema.items, slips));
  if (schema.type !== "object") {
    let value = scalar(random, schema);
    for (let tries = random.chance(slips * 2) ? 0 : 6; tries > 0 && validateValue(schema, value).length > 0; tries--) {
      value = scalar(random, schema);
    }
    return value;
  }
  const object = {};
  for (const [key, field] of Object.entries(schema.properties ?? {})) {
    if (random.chance(schema.required?.includes(key) ? 1 - slips : 0.65))
      setKey(object, key, randomValue(random, field, slips));
  }
  const values = schema.additionalProperties === true ? {} : schema.additionalProperties;
  for (const key of values ? random.some(NAMES, 0.15) : []) setKey(object, key, randomValue(random, values, slips));
  if (random.chance(schema["x-kubernetes-preserve-unknown-fields"] ? 0.5 : slips / 3))
    object["stray"] = random.pick(ANYTHING);
  return schema["x-kubernetes-embedded-resource"] ? Object.assign(object, embedded(random, slips)) : object;
}

/** A copy with one edit somewhere, which leaves the rest for ratcheting to forgive. */
export function edited(random: Random, schema, value, slips: number) {
  if (typeof value !== "object" || value === null || random.chance(0.08)) return randomValue(random, schema, slips);
  const copy = cloneJson(value);
  if (Array.isArray(copy)) {
    const [index, edit] = [random.int(0, Math.max(0, copy.length - 1)), random.int(0, 5)];
    if (!schema.items || edit === 0) return copy.reverse();
    if (edit === 1) return copy.toSpliced(index, 1);
    if (edit === 2) return copy.toSpliced(index, 0, randomValue(random, schema.items, slips));
    return copy.toSpliced(index, 1, edited(random, schema.items, copy[index], slips));
  }
  const key = random.pick(schema.properties ? Object.keys(schema.properties) : [...Object.keys(copy), "b"]);
  const child =
    getKey(schema.properties ?? {}, key) ?? (schema.additionalProperties?.type ? schema.additionalProperties : {});
  if (random.chance(0.12)) delete copy[key];
  else setKey(copy, key, edited(random, child, getKey(copy, key), slips));
  return copy;
}
