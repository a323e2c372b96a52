import { CoreNames } from "../emit/types/core-names.ts";
import { pascalCase } from "../emit/typescript.ts";
import { canonicalJson } from "../json/index.ts";
import type { Schema } from "../schema/types.ts";
import { type Code, call, chain, data } from "./code.ts";
import { fieldCode, keywordCalls } from "./field-code.ts";
import type { Modules } from "./modules.ts";

/** Repeated code shorter than this reads better where it is used. */
const WORTH_SHARING = 70;
/** An object longer than this gets a name even when it is used once, which keeps nesting shallow. */
const WORTH_NAMING = 400;

/** One of the distinct nodes among all the schemas. */
interface Node {
  id: number;
  uses: number;
  /** The same node without what belongs to one use of a shape: its description and default. */
  body?: Node;
  code?: Code;
  /** The Kubernetes type that this is, but for that type's description. */
  coreName?: string;
}

function split({ description, default: fallback, ...body }: Schema): { body: Schema; use: Schema } {
  return {
    body,
    use: { ...(fallback !== undefined && { default: fallback }), ...(description !== undefined && { description }) },
  };
}

const singular = (word: string): string =>
  word.endsWith("ies")
    ? `${word.slice(0, -3)}y`
    : /(?:ss|x|ch)es$/.test(word)
      ? word.slice(0, -2)
      : /[^su]s$/.test(word)
        ? word.slice(0, -1)
        : `${word}Item`;

/** A path starts with the kind and version. The root, and `spec` and `status`, are always named after the kind. */
function words([kind = "", version = "", ...fields]: readonly string[]): string[] {
  return fields.length > 1 ? [kind, ...fields] : [version, `${kind}-${fields[0] ?? "schema"}`];
}

/** Writes schemas as code in which each repeated shape is one constant. */
export class Shapes {
  private readonly byText = new Map<string, Node>();
  private readonly bySchema = new Map<Schema, Node>();
  private readonly modules: Modules;

  constructor(modules: Modules, roots: readonly Schema[]) {
    this.modules = modules;
    const core = new CoreNames();
    for (const type of ["PodTemplateSpec", "Condition"]) core.learn(type);
    for (const { name, schema } of core.all()) {
      const node = this.intern(schema);
      if (!node.body) continue;
      node.code ??= call("s.core", data(name));
      node.body.coreName ??= name;
    }
    const counted = new Set<Node>();
    for (const root of roots) this.count(root, counted);
  }

  /** The code of a schema. Its constants are named after `path`. */
  code(schema: Schema, path: readonly string[]): Code {
    const node = this.intern(schema);
    node.code ??= this.share(node, this.write(schema, node, path), schema, path);
    return node.code;
  }

  private write(schema: Schema, { body: shape }: Node, path: readonly string[]): Code {
    const { body, use } = split(schema);
    if (!shape) {
      const item = [...path.slice(0, -1), singular(path.at(-1) ?? "")];
      return fieldCode(schema, (child, key) => this.code(child, key === undefined ? item : [...path, key]));
    }
    const isCore = shape.coreName !== undefined && use.description !== undefined;
    return chain(isCore ? call("s.core", data(shape.coreName)) : this.code(body, path), keywordCalls(use));
  }

  private share(node: Node, code: Code, schema: Schema, path: readonly string[]): Code {
    const isShape = !node.body && schema.properties !== undefined;
    const isRepeated = node.uses > 1 && code.size > WORTH_SHARING;
    if (!isRepeated && !(isShape && code.size > WORTH_NAMING)) return code;
    const identifier = this.modules.reserve(words(path));
    const named = isRepeated && isShape && path.length > 2;
    return this.modules.define(identifier, chain(code, named ? [call(".named", data(pascalCase(identifier)))] : []));
  }

  private intern(schema: Schema): Node {
    const known = this.bySchema.get(schema);
    if (known) return known;
    const { body, use } = split(schema);
    const shape = Object.keys(use).length > 0 ? this.intern(body) : undefined;
    const text = canonicalJson(shape ? [shape.id, use] : this.shallow(schema));
    const node = this.byText.get(text) ?? { id: this.byText.size, uses: 0, body: shape };
    this.byText.set(text, node);
    this.bySchema.set(schema, node);
    return node;
  }

  /** The node with numbers in place of its children, so that comparing nodes is linear in all. */
  private shallow({ properties, items, additionalProperties, ...own }: Schema): object {
    const id = (child: Schema | boolean | undefined) => (typeof child === "object" ? this.intern(child).id : child);
    const fields = properties && Object.fromEntries(Object.entries(properties).map(([key, child]) => [key, id(child)]));
    return { ...own, properties: fields, items: id(items), additionalProperties: id(additionalProperties) };
  }

  /** A shape's children count once, however often the shape is used. */
  private count(schema: Schema, counted: Set<Node>): void {
    const node = this.intern(schema);
    node.uses++;
    if (counted.has(node) || node.code || (node.body?.coreName && schema.description !== undefined)) return;
    counted.add(node);
    const { items, additionalProperties, properties = {} } = schema;
    const children = node.body ? [split(schema).body] : [items, additionalProperties, ...Object.values(properties)];
    for (const child of children) if (typeof child === "object") this.count(child, counted);
  }
}
