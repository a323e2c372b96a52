import { tests as checking } from "@bufbuild/cel-spec/testdata/checking.js";
import { tests as parsing } from "@bufbuild/cel-spec/testdata/parsing.js";
import { describe, expect, test } from "vitest";
import { check } from "../../../codegen/cel/check/checker.ts";
import { expand } from "../../../codegen/cel/check/expand.ts";
import { CelError, formatIssues, parse } from "../../../codegen/cel/index.ts";
import { BuiltMap, findIn, isMap, keysOf } from "../../../codegen/cel/run/collections.ts";
import { ConstantError } from "../../../codegen/cel/run/frame.ts";
import { plan } from "../../../codegen/cel/run/plan.ts";
import * as values from "../../../codegen/cel/run/values.ts";
import * as types from "../../../codegen/cel/types.ts";
import { applies, cases } from "./specification.ts";

const NEWEST = Infinity;

const named = new Map(Object.entries(types)) as Map<string, types.Type>;

function typeFrom(type): types.Type {
  if (type.primitive) return named.get(type.primitive.replace("64", ""));
  if (type.wellKnown) return named.get(type.wellKnown) ?? types.DYN;
  if (type.listType) return types.listOf(typeFrom(type.listType.elemType));
  if (type.mapType) return types.mapOf(typeFrom(type.mapType.keyType), typeFrom(type.mapType.valueType));
  if (type.abstractType)
    return types.makeType("opaque", type.abstractType.name, type.abstractType.parameterTypes?.map(typeFrom));
  if (type.typeParam) return types.parameter(type.typeParam);
  if (type.type) return types.typeOf(typeFrom(type.type));
  return "null" in type ? types.NULL : types.DYN;
}

function valueFrom(value): values.Value {
  const [[kind, content]] = Object.entries<never>(value);
  if (kind === "int64Value") return values.narrowed(BigInt(content));
  if (kind === "uint64Value") return new values.Uint(BigInt(content));
  if (kind === "doubleValue") return values.double(Number(content));
  if (kind === "bytesValue") return Buffer.from(content, "base64");
  if (kind === "typeValue") return new values.TypeValue(content);
  if (kind === "listValue") return (value.listValue.values ?? []).map(valueFrom);
  if (kind !== "mapValue") return kind === "nullValue" ? null : content;
  const map = new BuiltMap();
  for (const entry of value.mapValue.entries ?? []) map.set(valueFrom(entry.key), valueFrom(entry.value));
  return map;
}

/** Strict about types, where CEL's own equality is not. */
function spelt(value: values.Value): string {
  if (value instanceof CelError) return "error";
  if (values.isList(value)) return `[${values.itemsOf(value).map(spelt).join()}]`;
  if (isMap(value))
    return `{${keysOf(value)
      .map((key) => `${spelt(key)}:${spelt(findIn(value, key))}`)
      .sort()
      .join()}}`;
  const content = value instanceof Uint8Array ? Buffer.from(value).toString("hex") : (values.numberIn(value) ?? value);
  return `${values.typeNameOf(value)} ${content instanceof values.TypeValue ? content.name : (content as string)}`;
}

/** Leaves out Kubernetes' extra checks of literals, which refuse many of the specification's mixed lists. */
function checked({ expr, typeEnv = [] }) {
  const variables = new Map<string, types.Type>(typeEnv.map(({ name, ident }) => [name, typeFrom(ident.type)]));
  const { ast, issues } = parse(expr);
  const root = ast && expand(ast, NEWEST, issues);
  const parsed = issues.length === 0;
  if (parsed) check(root, variables, NEWEST, issues);
  return { root, variables, issues, parsed };
}

function evaluate(original): values.Value {
  const { root, variables, issues } = checked(original);
  if (issues.length > 0) return new CelError(issues[0].message);
  const bindings = Object.entries<{ value }>(original.bindings ?? {}).map(([name, { value }]) => [
    name,
    valueFrom(value),
  ]);
  try {
    return plan(root, variables)(Object.fromEntries(bindings)).value;
  } catch (error) {
    if (error instanceof ConstantError) return new CelError(error.message);
    throw error;
  }
}

/** Where the API server departs from the specification. server.test.ts puts the same cases to the real one. */
const SERVER_DIFFERS = {
  "a constant key of a bad type is refused before evaluation": /map_bad_key_type_(or_true|and_false)$/,
  "backquoted field names are off": /quoted_map_fields/,
  "a repeated key overwrites": /map_value_repeat_key/,
  "an optional field of a scalar is absent": /map_null_entry_no_such_key|map_present_key_invalid_field/,
  "format() is an older version": /format\/.*(scientific|infinity|NaN|(list|map) support|support for (lists|maps))/,
  "a search from past the end finds nothing": /indexof_out_of_range/,
  "a list may not mix null with an optional": /null_assignable_to_abstract_parameter/,
};

describe("the CEL specification", () => {
  const failing = cases.filter(({ original }) => {
    if (original.checkOnly || (original.typedResult && !original.typedResult.result))
      return !types.sameType(checked(original).root.type, typeFrom(original.typedResult.deducedType));
    const expected = original.evalError
      ? new CelError("")
      : valueFrom(original.value ?? original.typedResult?.result ?? { boolValue: true });
    return spelt(evaluate(original)) !== spelt(expected);
  });

  test("every case that applies to Kubernetes passes, but where the API server differs", () => {
    const unexplained = failing.filter(({ name }) => !Object.values(SERVER_DIFFERS).some((names) => names.test(name)));
    expect(
      unexplained.map(({ name, original }) => `${name}: ${original.expr} gave ${spelt(evaluate(original))}`),
    ).toEqual([]);
    expect({ cases: cases.length, failing: failing.length }).toEqual({ cases: 1370, failing: 33 });
  });
});

describe("cel-go's own cases", () => {
  const firstError = (text: string) => text.replace(/^ERROR: (<input>)?/, "").split("\nERROR")[0];

  test("the parser accepts and refuses the same text, and gives the same first error", () => {
    // These were recorded with other limits, without optional syntax, or with backquoted names.
    const comparable = parsing.tests.filter(
      ({ original, error }) => !/limit|recursion|unsupported syntax/.test(error ?? "") && !original.expr.includes("`"),
    );
    const answers = comparable.map(({ original }) => {
      const { issues, parsed } = checked(original);
      return [original.expr, parsed ? "parses" : firstError(formatIssues(original.expr, issues))];
    });
    expect(answers).toEqual(
      comparable.map(({ original, ast, error }) => [original.expr, ast ? "parses" : firstError(error)]),
    );
    expect(comparable.length).toBeGreaterThan(150);
  });

  test("the checker gives the same types and the same errors", () => {
    // These were recorded with declarations that the cases leave out, or with options that Kubernetes sets otherwise.
    const elsewhere = /^(1 \+ )?(i[siuzdxb]|fg_s\(\)|is\.fi_s_s\(\))$|^\w+\{|`|^1 [<>]=? 1\.0|existsOne/;
    const comparable = [...checking.tests, ...parsing.tests].filter(
      (each) => each.ast && applies(each) && !elsewhere.test(each.original.expr),
    );
    const answers = comparable.map(({ original }) => {
      const { root, issues } = checked(original);
      return [original.expr, issues.length > 0 ? formatIssues(original.expr, issues) : types.describeType(root.type)];
    });
    expect(answers).toEqual(comparable.map(({ original, type, error }) => [original.expr, error ?? type]));
    expect(comparable.length).toBeGreaterThan(150);
  });
});
