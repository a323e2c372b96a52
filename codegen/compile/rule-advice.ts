import { children, type Expr, parse, unescapeName } from "../cel/index.ts";
import { getKey } from "../json/index.ts";
import type { JsonPath } from "../json/value.ts";
import type { CustomResourceDefinition } from "../kubernetes/definitions.ts";
import type { Schema } from "../schema/types.ts";
import type { Fault } from "./diagnostic.ts";

type Select = Extract<Expr, { kind: "select" }>;

const isOnSelf = (expr: Expr): expr is Select =>
  expr.kind === "select" && expr.operand.kind === "ident" && expr.operand.name === "self";

/** Each `self.field` that must have a value for the expression to be true. */
function certainReads(expr: Expr): Select[] {
  if (isOnSelf(expr)) return expr.optional ? [] : [expr];
  switch (expr.kind) {
    case "conditional":
      return certainReads(expr.condition);
    case "binary":
      // A false operand of && hides the other's error, and what encloses the && may turn false into true.
      return expr.operator === "||" || expr.operator === "&&" ? [] : children(expr).flatMap(certainReads);
    case "call":
      // A macro's arguments may never run.
      return expr.name === "has" ? [] : (expr.target ? [expr.target] : expr.args).flatMap(certainReads);
    default:
      return children(expr).flatMap(certainReads);
  }
}

const conjuncts = (expr: Expr): Expr[] =>
  expr.kind === "binary" && expr.operator === "&&" ? children(expr).flatMap(conjuncts) : [expr];

/** Rules that refuse every object which leaves out an optional field. */
function* optionalReads(node: Schema, path: JsonPath): Generator<Fault> {
  const { properties, required, "x-kubernetes-validations": rules } = node;
  if (!properties || !Array.isArray(rules)) return;
  const reported = new Set<string>();
  for (const [i, { rule }] of rules.entries()) {
    const isAtRisk = (field: string): boolean => {
      const name = unescapeName(field) ?? field;
      const schema = getKey(properties, name);
      if (!schema || schema.default !== undefined || required?.includes(name)) return false;
      // A test for the field shows that its author thought of this.
      return !reported.has(field) && !rule.includes(`has(self.${field})`);
    };
    // Few rules get past this, and parsing the rest again would slow every compile.
    const ast = rule?.match(/(?<=\bself\.)\w+/g)?.some(isAtRisk) ? parse(rule).ast : undefined;
    for (const { field, fieldRange } of ast ? conjuncts(ast).flatMap(certainReads) : []) {
      if (!isAtRisk(field)) continue;
      reported.add(field);
      yield {
        code: "optional-field",
        severity: "warning",
        path: [...path, "x-kubernetes-validations", i, "rule"],
        range: fieldRange,
        message: `${field} is optional, but without it this rule fails with "no such key"`,
        fix: `Make the field required, give it a default, or start the rule with: !has(self.${field}) ||`,
      };
    }
  }
}

/** Server-side apply keys a field's rules by their text. */
function* repeats({ "x-kubernetes-validations": rules }: Schema, path: JsonPath): Generator<Fault> {
  const seen = new Set<string | undefined>();
  for (const [i, { rule }] of Array.isArray(rules) ? rules.entries() : []) {
    if (seen.has(rule)) {
      yield {
        code: "repeated-rule",
        severity: "warning",
        path: [...path, "x-kubernetes-validations", i, "rule"],
        message: "the field already has this rule, so kubectl apply --server-side would refuse the CRD",
        fix: "Keep one of the two.",
      };
    }
    seen.add(rule);
  }
}

/** Rules that the server takes, and that then cause trouble. */
export function ruleAdvice(crd: CustomResourceDefinition): Fault[] {
  const found: Fault[] = [];
  const seen = new Set<Schema>();
  const path: JsonPath[number][] = [];
  const visit = (node: Schema | boolean | undefined, ...steps: JsonPath): void => {
    if (typeof node !== "object" || node === null || seen.has(node)) return;
    seen.add(node);
    path.push(...steps);
    // The server asks for these three in every resource.
    const isResource = steps[0] === "spec" || node["x-kubernetes-embedded-resource"];
    const required = isResource ? ["apiVersion", "kind", "metadata"].concat(node.required ?? []) : node.required;
    if (node["x-kubernetes-validations"])
      found.push(...optionalReads({ ...node, required }, path), ...repeats(node, path));
    for (const name in node.properties) visit(node.properties[name], "properties", name);
    visit(node.items, "items");
    visit(node.additionalProperties, "additionalProperties");
    path.length -= steps.length;
  };
  for (const [i, { schema }] of crd.spec.versions.entries()) {
    visit(schema?.openAPIV3Schema, "spec", "versions", i, "schema", "openAPIV3Schema");
  }
  return found;
}
