import { expect, test } from "vitest";
import {
  authorizerBindings,
  CelError,
  compile,
  DYN,
  lazyVariables,
  policyEnvironment,
  ruleEnvironment,
} from "../../../codegen/cel/index.ts";
import type { Schema } from "../../../codegen/schema/types.ts";
import { DATA, expressions, SCHEMA } from "./expressions.ts";

function run(source: string, environment, bindings, limit?: number) {
  const compiled = compile(source, environment);
  if (!compiled.ok) throw new Error(compiled.message);
  const { value } = compiled.run(bindings, limit);
  return value instanceof CelError ? `error: ${value.message}` : value;
}

const policy = (source: string, bindings, options = {}) => run(source, policyEnvironment(options), bindings);
const OVER_LIMIT = "error: operation cancelled: actual cost limit exceeded";

test("an optional oldSelf is absent when it is not bound", () => {
  const environment = ruleEnvironment({ type: "integer" }, { optionalOldSelf: true });
  const grows = (oldSelf?: number) => run("self >= oldSelf.orValue(10)", environment, { self: 5, oldSelf });
  expect([grows(), grows(4), grows(6)]).toEqual([false, true, false]);
});

test("integers past 2^53 stay exact", () => {
  expect(policy("object.n - 1 == 9007199254740992 && object.n % 2 == 1", { object: { n: 9007199254740993n } })).toBe(
    true,
  );
});

test("keys that JavaScript treats specially are ordinary keys", () => {
  const object = JSON.parse('{"__proto__": "a"}');
  expect(policy("object['__proto__'] == 'a' && !has(object.constructor) && !('toString' in object)", { object })).toBe(
    true,
  );
  expect(policy("url('/?__proto__=1').getQuery()['__proto__'][0] + {'__proto__': '2'}['__proto__']", {})).toBe("12");
  const schema: Schema = { type: "object", properties: { constructor: { type: "string" } as const } };
  const has = (self) => run("has(self.constructor)", ruleEnvironment(schema), { self });
  expect([has({}), has({ constructor: "x" })]).toEqual([false, true]);
});

test("data of the wrong type is an error where it is read, not before", () => {
  const self = { ...DATA, i: "seven" };
  expect(run("self.b", ruleEnvironment(SCHEMA), { self })).toBe(true);
  expect(run("self.i > 0", ruleEnvironment(SCHEMA), { self })).toBe("error: invalid data, expected int, got string");
});

test("evaluation changes neither its input nor the program", () => {
  const self = structuredClone(DATA);
  for (const source of expressions(9, 500)) {
    const compiled = compile(source, ruleEnvironment(SCHEMA));
    if (compiled.ok) expect(compiled.run({ self }).cost).toBe(compiled.run({ self }).cost);
  }
  expect(self).toEqual(DATA);
});

test("the cost limit stops runaway work, and nothing absorbs it", () => {
  const object = { list: Array.from({ length: 100_000 }, (_, i) => i), text: "a".repeat(1_000_000) };
  for (const source of [
    "object.list.all(a, object.list.all(b, true)) || true",
    "object.list.map(a, object.list.map(b, b)) == []",
    "sets.contains(object.list, object.list)",
    "object.text.replace('a', object.text) == ''",
    "lists.range(1000000000000) == []",
  ]) {
    expect(policy(source, { object })).toBe(OVER_LIMIT);
  }
  expect(run("1 + 1 + 1", policyEnvironment(), {}, 2)).toBe(3);
  expect(run("1 + 1 + 1", policyEnvironment(), {}, 1)).toBe(OVER_LIMIT);
});

test("a value that doubles at no cost is given up on", () => {
  const nested = `[[1]]${".map(x, [x, x])".repeat(50)}`;
  expect(policy(`${nested} == ${nested}`, {})).toBe("error: operation interrupted");
  expect(policy(`[[1]]${".map(x, x + x)".repeat(50)} == []`, {})).toBe("error: operation interrupted");
});

test("a variable is worked out on first use, and only once", () => {
  const asked: string[] = [];
  const variables = lazyVariables(["a", "unused", "broken"], (name) => {
    asked.push(name);
    return name === "a" ? 2 : new CelError("no luck");
  });
  const options = { variables: new Map(["a", "unused", "broken"].map((name) => [name, DYN])) };
  expect(policy("variables.a + variables.a", { variables }, options)).toBe(4);
  expect(policy("variables.broken", { variables }, options)).toBe("error: no luck");
  expect(asked).toEqual(["a", "broken"]);
});

test("the authorizer is asked exactly what the chain of calls built", () => {
  const asked = [];
  const user = { username: "ann", groups: ["dev"] };
  const request = { user, group: "apps", resource: "deployments", subresource: "", namespace: "web", name: "shop" };
  const bindings = authorizerBindings((question) => {
    asked.push(question);
    return { allowed: question.verb === "get", reason: "because" };
  }, request);
  expect(policy("authorizer.requestResource.subresource('scale').check('get').allowed()", bindings)).toBe(true);
  expect(policy("authorizer.path('/healthz').check('post').reason()", bindings)).toBe("because");
  const asRobot = "authorizer.serviceAccount('ci', 'bot').group('').resource('pods').labelSelector('a=b')";
  expect(policy(`${asRobot}.check('list').errored()`, bindings)).toBe(false);
  expect(asked).toMatchObject([
    { ...request, subresource: "scale", verb: "get" },
    { user, path: "/healthz", verb: "post", resource: "" },
    {
      user: {
        username: "system:serviceaccount:ci:bot",
        groups: ["system:serviceaccounts", "system:serviceaccounts:ci"],
      },
      resource: "pods",
      namespace: "",
      labelSelector: "a=b",
    },
  ]);
  expect(policy("authorizer.group('').resource(' ')", bindings)).toBe("error: resource must not be empty");
  expect(policy("[1, 2, 3].all(n, authorizer.path('/').check('get').allowed())", bindings)).toBe(OVER_LIMIT);
});
