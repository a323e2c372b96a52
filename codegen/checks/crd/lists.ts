import { getKey } from "../../json/access.ts";
import { type FieldError, type FieldPath, forbidden, invalid, required } from "../../schema/field-error.ts";
import type { Schema } from "../../schema/types.ts";
import { suggest } from "../../text/suggest.ts";
import type { Report } from "../problem.ts";
import { itemsOf, LIST_KEYS, LIST_TYPE, MAP_TYPE, type Site } from "./site.ts";

/** "Required" when the keyword is absent, "Invalid" when it holds something else. */
export const wrongValue = (at: FieldPath, value: string | undefined, detail: string): FieldError =>
  value === undefined ? required(at, detail) : invalid(at, value, detail);

export function checkListAndMapTypes(report: Report, { schema, at }: Site): void {
  const { type, [MAP_TYPE]: mapType, [LIST_TYPE]: listType, [LIST_KEYS]: keys } = schema;
  const needType = (wanted: string, keyword: string) => {
    if (type === wanted) return;
    const error = wrongValue(at.child("type"), type, `must be ${wanted} if ${keyword} is specified`);
    report.error("list-type", error, `Remove ${keyword}, or make this an ${wanted}.`);
  };
  if (mapType !== undefined) {
    needType("object", MAP_TYPE);
    report.choice("list-type", at.child(MAP_TYPE), mapType, ["atomic", "granular"]);
  }
  if (keys && listType !== "map") {
    const error = wrongValue(at.child(LIST_TYPE), listType, `must be map if ${LIST_KEYS} is non-empty`);
    report.error("list-type", error, "Make the list a map list, or remove its keys.");
  }
  if (listType === undefined) return;
  needType("array", LIST_TYPE);
  report.choice("list-type", at.child(LIST_TYPE), listType, ["atomic", "set", "map"]);
  const items = itemsOf(schema);
  if (listType === "set" && type === "array" && items) checkSetItems(report, items, at.child("items"));
  if (listType === "map") checkMapList(report, schema, at);
  if (items?.nullable && (listType === "set" || listType === "map")) {
    const error = forbidden(at.child("items").child("nullable"), `cannot be nullable when ${LIST_TYPE} is ${listType}`);
    report.error("list-type", error, "Remove nullable from the items.");
  }
}

function checkSetItems(report: Report, items: Schema, at: FieldPath): void {
  const keyword = items.type === "array" ? LIST_TYPE : MAP_TYPE;
  const atomicByDefault = items.type !== "object";
  if (items.type !== "array" && atomicByDefault) return;
  if (items[keyword] === "atomic" || (atomicByDefault && items[keyword] === undefined)) return;
  const detail = `must be atomic as item of a list with ${LIST_TYPE}=set`;
  const fix = `Set ${keyword}: atomic on the items, or make the list a map list.`;
  report.error("list-type", invalid(at.child(keyword), items[LIST_TYPE] ?? null, detail), fix);
}

function checkMapList(report: Report, schema: Schema, at: FieldPath): void {
  const refuse = (error: FieldError, fix: string) => report.error("list-type", error, fix);
  const keys = schema[LIST_KEYS] ?? [];
  const [keysPath, itemsPath] = [at.child(LIST_KEYS), at.child("items")];
  const inMapList = `if parent array's ${LIST_TYPE} is map`;
  if (keys.length === 0) {
    refuse(required(keysPath, `must not be empty if ${LIST_TYPE} is map`), "Name the fields that identify an item.");
  }
  const items = itemsOf(schema);
  if (!items) {
    const error = schema.items
      ? invalid(itemsPath, undefined, `must only have a single schema if ${LIST_TYPE} is map`)
      : required(itemsPath, `must have a schema if ${LIST_TYPE} is map`);
    return refuse(error, "Give every item one object schema.");
  }
  const ofObjects = items.type === "object";
  if (!ofObjects) {
    const error = invalid(itemsPath.child("type"), items.type ?? "", `must be object ${inMapList}`);
    refuse(error, "Make the items objects, or make the list a set.");
  }
  const properties = items.properties ?? {};
  const seen = new Set<string>();
  for (const key of keys) {
    if (ofObjects && seen.has(key))
      refuse(invalid(keysPath, keys, "must not contain duplicate entries"), `Name ${key} once.`);
    seen.add(key);
    const property = getKey(properties, key);
    if (!property) {
      const near = suggest(key, Object.keys(properties));
      const fix = `The items have no field ${key}. ${near ? `Did you mean "${near}"?` : "Add it, or choose another key."}`;
      if (ofObjects) refuse(invalid(keysPath, keys, "entries must all be names of item properties"), fix);
      continue;
    }
    const path = itemsPath.child("properties").key(key);
    const isKey = `this property is in ${LIST_KEYS}, so it`;
    if (ofObjects && (property.type === "array" || property.type === "object")) {
      refuse(
        invalid(path.child("type"), "object", `must be a scalar type ${inMapList}`),
        "Key the list by a scalar field.",
      );
    }
    if (property.default === undefined && !items.required?.includes(key)) {
      const error = required(path.child("default"), `${isKey} must have a default or be a required property`);
      refuse(error, `Make ${key} required, or give it a default.`);
    }
    if (property.nullable) refuse(forbidden(path.child("nullable"), `${isKey} cannot be nullable`), "Remove nullable.");
  }
}
