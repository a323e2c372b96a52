import { describe, expect, it } from "vitest";
import { checkCrd, checkPolicy } from "../../codegen/checks/index.ts";
import { getPath } from "../../codegen/json/access.ts";
import {
  crd,
  integer,
  list,
  map,
  matching,
  object,
  policy,
  rules,
  string,
  version,
  withSpec,
  withVersion,
} from "./builders.ts";
import { check, rows } from "./compare.ts";
import { CRD_CASES } from "./crd-cases.ts";
import { generator } from "./generator.ts";
import { POLICY_CASES } from "./policy-cases.ts";

const SPEC = ["spec", "versions", 0, "schema", "openAPIV3Schema", "properties", "spec"];
const codes = (problems) => problems.map(({ code }) => code);
const isError = ({ severity }) => severity === "error";
const underlined = (object, { path, range }) => getPath(object, path).slice(range.start, range.end);

function deepFreeze(value) {
  if (typeof value === "object" && value) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

describe("a problem", () => {
  it("has the manifest's path where the server names its internal field", () => {
    const conversion = {
      strategy: "Webhook",
      webhook: { conversionReviewVersions: ["v1"], clientConfig: { url: "http://a" } },
    };
    const columns = { additionalPrinterColumns: [{ name: "A", type: "string", jsonPath: "a" }] };
    const broken = crd({ conversion, versions: [version("v1", object({ spec: string({ pattern: "(" }) }), columns)] });
    expect(checkCrd(broken).map(({ field, path }) => [field, getPath(broken, path)])).toEqual([
      ["spec.validation.openAPIV3Schema.properties[spec].pattern", "("],
      ["spec.additionalPrinterColumns[0].JSONPath", "a"],
      ["spec.conversion.webhookClientConfig.url", "http://a"],
    ]);
  });

  it("underlines a misspelt field and suggests the right one", () => {
    const broken = withSpec(object({ replicas: integer() }, rules("1 < self.replcias")));
    const [problem] = checkCrd(broken);
    expect(underlined(broken, problem)).toBe("replcias");
    expect(problem).toMatchObject({
      code: "cel",
      summary: "undefined field 'replcias'",
      fix: 'Did you mean "replicas"?',
    });
  });

  it("keeps its place in a condition that the server trims", () => {
    const broken = policy({ matchConditions: [{ name: "a", expression: "\n  request.nmae == 'a'" }] });
    expect(underlined(broken, checkPolicy(broken)[0])).toBe("nmae");
  });

  it("suggests the variable that was meant", () => {
    const broken = policy({
      variables: [{ name: "limit", expression: "1" }],
      validations: [{ expression: "variables.limti > 0" }],
    });
    expect(checkPolicy(broken)).toMatchObject([{ code: "cel", fix: 'Did you mean "limit"?' }]);
  });

  it("is reported at each use of a shared schema", () => {
    const shared = object({ a: string({ pattern: "(" }) });
    expect(checkCrd(withSpec(object({ x: shared, y: shared }))).map(({ path }) => path.at(-4))).toEqual(["x", "y"]);
  });

  it("never shows the password in a webhook's URL", () => {
    const webhook = { conversionReviewVersions: ["v1"], clientConfig: { url: "https://me:hunter2@example.com" } };
    const problems = checkCrd(crd({ conversion: { strategy: "Webhook", webhook } }));
    expect(codes(problems)).toEqual(["conversion"]);
    expect(JSON.stringify(problems)).not.toContain("hunter2");
  });

  it("always comes with a fix, and leaves its input as it was", () => {
    const next = generator(7);
    const objects = [...rows(CRD_CASES), ...rows(POLICY_CASES)].map(({ object }) => object);
    for (const object of [...objects, ...Array.from({ length: 200 }, next)]) {
      const [exact, thorough] = [check(deepFreeze(object)), check(object, { thorough: true })];
      for (const { fix } of thorough) expect(fix).toMatch(/\w.*[.?]$/s);
      expect(thorough.some(isError)).toBe(exact.some(isError));
    }
  });
});

describe("a rule over budget", () => {
  const blamed = (problem) => problem.related.map(({ path }) => path.slice(SPEC.length).join("."));
  const bound = (problem, keyword) => Number(new RegExp(`${keyword}: (\\d+)`).exec(problem.fix)[1]);

  it("names the unbounded field, and a bound that is enough", () => {
    const schema = (more) =>
      object({ hosts: list(integer(), more), other: list(string()) }, rules("self.hosts.all(a, a in self.hosts)"));
    const [problem] = checkCrd(withSpec(schema({})));
    expect(blamed(problem)).toEqual(["properties.hosts"]);
    expect(problem.fix).toContain("on spec.hosts");
    expect(checkCrd(withSpec(schema({ maxItems: bound(problem, "maxItems") })))).toEqual([]);
  });

  it("blames the map around it for running it so often", () => {
    const schema = (more) => map(string({ maxLength: 253, ...rules("self.matches('^[a-z]+$')") }), more);
    const [problem] = checkCrd(withSpec(schema({})));
    expect(blamed(problem)).toEqual([""]);
    expect(checkCrd(withSpec(schema({ maxProperties: bound(problem, "maxProperties") })))).toEqual([]);
  });

  it("asks to lower a bound when none is missing", () => {
    const [problem] = checkCrd(withSpec(list(integer(), { maxItems: 5000, ...rules("self.all(a, a in self)") })));
    expect(problem.related[0].message).toBe("spec has maxItems 5000");
    expect(bound(problem, "maxItems")).toBeLessThan(5000);
  });

  it("stays allowed in an update that leaves its schema alone", () => {
    const dear = withSpec(list(integer(), { maxItems: 5000, ...rules("self.all(a, a in self)") }));
    expect(checkCrd(structuredClone(dear), { old: dear })).toEqual([]);
  });
});

describe("an older Kubernetes", () => {
  const recent = withSpec(list(integer(), { maxItems: 9, ...rules("self.all(i, v, i <= v)") }));

  it("is told which version a function needs", () => {
    expect(checkCrd(recent, { kubernetesVersion: "1.31" })).toMatchObject([
      { code: "kubernetes-version", fix: expect.stringContaining("1.33") },
    ]);
    expect(checkCrd(recent, { kubernetesVersion: "1.33" })).toEqual([]);
  });

  it("keeps taking an expression that it already stores", () => {
    expect(checkCrd(recent, { kubernetesVersion: "1.32", old: recent })).toEqual([]);
  });
});

describe("a thorough check", () => {
  it("reports the rules that the server would reach only after another fix", () => {
    const broken = withSpec(object({ a: {}, b: integer({ default: "x" }), c: integer(rules("self.nope")) }));
    expect(codes(checkCrd(broken))).toEqual(["structural"]);
    expect(codes(checkCrd(broken, { thorough: true }))).toEqual(["structural", "default", "cel"]);
  });

  it("reports one fault once, where the server echoes it", () => {
    const misspelt = withSpec(integer({ default: 1, ...rules("self.nope") }));
    const dear = withSpec(list(string(), rules("self.all(a, a in self)")));
    expect(codes(checkCrd(misspelt, { thorough: true }))).toEqual(["cel"]);
    expect(codes(checkCrd(dear))).toEqual(["rule-cost", "total-cost", "total-cost"]);
    expect(codes(checkCrd(dear, { thorough: true }))).toEqual(["rule-cost"]);
  });

  it("warns of a column that matches nothing", () => {
    const paths = [
      ".spec.size",
      ".spec.parts[?(@.a=='b.c')].name",
      ".metadata.labels.a",
      ".spec.by.key",
      ".spec.sise",
      ".spec.parts[0].nope",
    ];
    const additionalPrinterColumns = paths.map((jsonPath) => ({ name: "A", type: "string", jsonPath }));
    const spec = object({ size: integer(), parts: list(object({ name: string() })), by: map(string()) });
    const problems = checkCrd(withVersion({ additionalPrinterColumns }, object({ spec })), { thorough: true });
    expect(problems).toMatchObject([
      { severity: "warning", code: "column-path", fix: expect.stringContaining('"size"') },
      { severity: "warning", code: "column-path", message: expect.stringContaining("nope") },
    ]);
  });

  const withVariable = (expression, rule = {}) =>
    checkPolicy(
      policy({ variables: [{ name: "a", expression }], matchConstraints: { resourceRules: [matching(rule)] } }),
      { thorough: true },
    );

  it("finds a misspelt field in a policy's variable, under a wildcard version too", () => {
    expect(withVariable("object.spec.replica", { apiVersions: ["*"] })).toMatchObject([
      { code: "policy-type", field: "spec.variables[0].expression", fix: 'Did you mean "replicas"?' },
    ]);
  });

  it("lets a variable read a quantity, a field of only some kinds, or an unknown kind", () => {
    expect(withVariable("object.spec.template.spec.containers.map(c, c.resources.limits)")).toEqual([]);
    expect(withVariable("object.spec.replicas", { resources: ["daemonsets", "deployments"] })).toEqual([]);
    expect(withVariable("object.spec.nope", { resources: ["deployments", "others"] })).toEqual([]);
  });
});

it("warns of a format that the server ignores", () => {
  expect(checkCrd(withSpec(string({ format: "colour" })))).toMatchObject([
    { severity: "warning", message: 'unrecognized format "colour"' },
  ]);
});

it("walks a shared schema once, however often it is used", () => {
  let schema = string();
  for (let i = 0; i < 60; i++) schema = object({ a: schema, b: schema });
  expect(codes(checkCrd(withSpec(schema)))).toEqual(["size"]);
});
