import { getKey } from "../json/index.ts";
import { isObject, type Json } from "../json/value.ts";
import type { Schema } from "../schema/types.ts";
import { validateValue } from "../schema/validate.ts";
import { type Change, type Finding, finding } from "./change.ts";
import { checkedDefault } from "./defaults.ts";
import { diffKeywords } from "./keywords.ts";
import type { Pair } from "./knowledge.ts";
import { diffRules } from "./rules.ts";

/** A change at a field. Its probe may belong to the field's parent. */
export type SchemaChange = Finding & Required<Pick<Change, "path">> & { probePath?: string[] };

/** What every resource has, whether its schema says so or not. */
const IMPLICIT: Record<string, Schema> = {
  apiVersion: { type: "string" },
  kind: { type: "string" },
  metadata: { type: "object" },
};

const typeOf = (schema: Schema): string =>
  schema["x-kubernetes-int-or-string"] ? "integer or string" : (schema.type ?? "any");

const WIDER: Record<string, string[]> = { integer: ["number", "integer or string"], string: ["integer or string"] };

const ANYTHING: Schema = { "x-kubernetes-preserve-unknown-fields": true };

/** The schema of a key that an object does not name, if it keeps such keys. */
function others({
  additionalProperties,
  "x-kubernetes-preserve-unknown-fields": preserves,
}: Schema): Schema | undefined {
  return typeof additionalProperties === "object"
    ? additionalProperties
    : additionalProperties || preserves
      ? ANYTHING
      : undefined;
}

const has = (value: Json, name: string): boolean => isObject(value) && Object.hasOwn(value, name);

class SchemaDiff {
  readonly changes: SchemaChange[] = [];
  descriptions = 0;
  /** The nodes above the one being compared. */
  private readonly enclosing: { pair: Pair; path: string[] }[] = [];

  node(pair: Pair, path: string[]): void {
    const { before, after } = pair;
    const add = (findings: Iterable<Finding>): void => {
      for (const each of findings) this.changes.push({ ...each, path });
    };
    if (before.description !== after.description) this.descriptions++;
    const [from, to] = [typeOf(before), typeOf(after)];
    if (from !== to && to !== "any" && !WIDER[from]?.includes(to)) {
      const refuses = (value: Json): boolean => validateValue(after, value).length > 0;
      add([finding("breaking", "type", `the type went from ${from} to ${to}`, { probe: { schema: before, refuses } })]);
      return;
    }
    if (from !== to)
      add([finding("review", "type", `the type widened from ${from} to ${to}; typed clients may not read it`)]);
    add(diffKeywords(pair, path[0] === "status"));
    add(diffRules(pair, path.length === 0 || after["x-kubernetes-embedded-resource"] === true));
    if (after["x-kubernetes-embedded-resource"] && !before["x-kubernetes-embedded-resource"]) {
      const probe = { schema: before, refuses: (value: Json) => !has(value, "kind") };
      add([
        finding("breaking", "embedded-resource", "must now be a Kubernetes object, with apiVersion and kind", {
          probe,
        }),
      ]);
    }
    if (before.default === undefined && after.default !== undefined) this.newDefault(path);
    this.enclosing.push({ pair, path });
    if (before.items && after.items) this.node({ before: before.items, after: after.items }, [...path, "*"]);
    if (from === "object" || from === "any") this.fields(pair, path);
    this.enclosing.pop();
  }

  private newDefault(path: string[]): void {
    for (const { pair, path: probePath } of this.enclosing) {
      const isParent = probePath.length === path.length - 1;
      const found = checkedDefault(pair, path.at(-1) ?? "", probePath.length === 0, isParent);
      if (found) this.changes.push({ ...found, path, probePath, detail: [found.message, probePath] });
    }
  }

  private fields(pair: Pair, path: string[]): void {
    const { before, after } = pair;
    const [olds = {}, news = {}] = [before, after].map((schema) =>
      path.length === 0 || schema["x-kubernetes-embedded-resource"]
        ? { ...IMPLICIT, ...schema.properties }
        : schema.properties,
    );
    const [oldRest, newRest] = [others(before), others(after)];
    for (const name of new Set([...Object.keys(olds), ...Object.keys(news), ...(after.required ?? [])])) {
      const [old, next] = [getKey(olds, name), getKey(news, name)];
      const add = (found: Finding): number => this.changes.push({ ...found, path: [...path, name], probePath: path });
      const probe = (isThere: boolean) => ({
        schema: before,
        fields: [name],
        refuses: (value: Json) => has(value, name) === isThere,
      });
      if (old && !next && !newRest) {
        add(
          finding("breaking", "field-removed", "the field was removed: it is refused, or dropped from objects", {
            probe: probe(true),
          }),
        );
        continue;
      }
      const [wasRequired, isRequired] = [before.required?.includes(name), after.required?.includes(name)];
      const isFilled = next?.default !== undefined;
      if (isRequired && !wasRequired && !isFilled) {
        add(
          finding("breaking", "required", old ? "is now required" : "is a new required field", { probe: probe(false) }),
        );
      } else if (!old && !oldRest) add(finding("safe", "field-added", "is a new field"));
      else if (isRequired && !wasRequired) add(finding("safe", "required", "is now required, and has a default"));
      else if (wasRequired && !isRequired)
        add(finding(path[0] === "status" ? "review" : "safe", "required", "is no longer required"));
      const [was, is] = [old ?? oldRest, next ?? newRest];
      if (was && is && was !== is) this.node({ before: was, after: is }, [...path, name]);
    }
    if (oldRest && !newRest) {
      const refuses = (value: Json): boolean =>
        isObject(value) && Object.keys(value).some((key) => !Object.hasOwn(news, key));
      const message = "no longer keeps keys that its schema does not name";
      this.changes.push({
        ...finding("breaking", "unknown-fields", message, { probe: { schema: before, refuses } }),
        path,
      });
    } else if (newRest && !oldRest) {
      this.changes.push({ ...finding("safe", "unknown-fields", "now keeps keys that its schema does not name"), path });
    } else if (oldRest && newRest && oldRest !== newRest)
      this.node({ before: oldRest, after: newRest }, [...path, "*"]);
  }
}

export function diffSchema(before: Schema, after: Schema): SchemaChange[] {
  const diff = new SchemaDiff();
  diff.node({ before, after }, []);
  const { changes, descriptions: count } = diff;
  if (count > 0)
    changes.push({
      ...finding("safe", "description", `${count} description${count > 1 ? "s" : ""} changed`),
      path: [],
    });
  return changes;
}
