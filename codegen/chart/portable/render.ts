import {
  isMap,
  own,
  type Value,
  type ValueMap,
  type ValueSchema,
  ValuesError,
  valueProblems,
  withDefaults,
} from "./values.ts";

export interface Release {
  name: string;
  namespace: string;
}

export type Operator = "not" | "and" | "or" | "first" | "equals" | "choose" | "text" | "join" | "json";

export type Expression =
  | ["literal", Value]
  /** A chart value, and what stands for it when it was set to null. */
  | ["value", path: string[], empty: Value]
  | ["release", keyof Release]
  | ["shared", name: string]
  | ["object", [key: string, member: Member][]]
  | ["list", Member[]]
  | ["apply", Operator, ...Expression[]];

/** Something in an object or a list, where it may be absent or, in a list, many. */
export type Member = Expression | ["when", condition: Expression, Member] | ["each", list: Expression];

/** What a chart is given, and what it makes of that before it renders anything. */
export interface Inputs {
  chart: string;
  schema: ValueSchema;
  defaults: ValueMap;
  release: Release;
  refusals: [condition: Expression, message: Expression][];
}

/** Objects to render, and the large parts that they have in common. */
export interface Program {
  objects: Member[];
  shared: Record<string, Expression>;
}

/** Empty text, lists and maps are false, as they are in a Helm template. */
function truthy(value: Value | undefined): boolean {
  return typeof value === "object" && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

/** What Helm's `toJson` gives. It is also a CEL literal. */
function json(value: Value | undefined): string {
  if (Array.isArray(value)) return `[${value.map(json).join(",")}]`;
  if (isMap(value)) {
    const keys = Object.keys(value).sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
    return `{${keys.map((key) => `${json(key)}:${json(value[key])}`).join(",")}}`;
  }
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[<>&\u2028\u2029]/g, escape);
}

const joined = (items: Value | undefined, separator: Value | undefined): string =>
  (items as string[]).join(separator as string);

export const OPERATORS: Record<Operator, (operands: Value[]) => Value> = {
  not: ([value]) => !truthy(value),
  and: (values) => values.every(truthy),
  or: (values) => values.some(truthy),
  first: (values) => values.find(truthy) ?? values.at(-1) ?? null,
  equals: ([left, right]) => json(left) === json(right),
  choose: ([condition, yes = null, no = null]) => (truthy(condition) ? yes : no),
  text: (parts) => joined(parts, ""),
  join: ([items, separator]) => joined(items, separator),
  json: ([value]) => json(value),
};

/** The objects of a chart under these values, as `helm template` gives them. Throws a ValuesError for bad values. */
export function renderProgram(inputs: Inputs, program: Program, given: object, options: Partial<Release>): ValueMap[] {
  if (!isMap(given)) throw new ValuesError(inputs.chart, ["the values must be a map"]);
  const values = withDefaults(given, inputs.defaults);
  const problems = [...valueProblems(inputs.schema, values)];
  if (problems.length > 0) throw new ValuesError(inputs.chart, problems);
  const shared = new Map<string, Value>();

  function members(member: Member): Value[] {
    if (member[0] === "when") return truthy(evaluate(member[1])) ? members(member[2]) : [];
    return member[0] === "each" ? (evaluate(member[1]) as Value[]) : [evaluate(member)];
  }

  function evaluate(expression: Expression): Value {
    switch (expression[0]) {
      case "literal":
        return structuredClone(expression[1]);
      case "value": {
        const step = (map: Value | undefined, key: string) => (isMap(map) ? own(map, key) : undefined);
        return structuredClone(expression[1].reduce(step, values) ?? expression[2]);
      }
      case "release":
        return options[expression[1]] ?? inputs.release[expression[1]];
      case "shared": {
        const [, name] = expression;
        const value = shared.get(name) ?? evaluate(own(program.shared, name) ?? ["literal", null]);
        shared.set(name, value);
        return value;
      }
      case "object":
        return Object.fromEntries(
          expression[1].flatMap(([key, member]) => members(member).map((value) => [key, value])),
        );
      case "list":
        return expression[1].flatMap(members);
      case "apply": {
        const [, operator, ...operands] = expression;
        return OPERATORS[operator](operands.map(evaluate));
      }
    }
  }

  const refused = inputs.refusals.filter(([condition]) => truthy(evaluate(condition)));
  const messages = refused.map(([, message]) => evaluate(message) as string);
  if (messages.length > 0) throw new ValuesError(inputs.chart, messages);
  return program.objects.flatMap(members) as ValueMap[];
}
