import { describe, expect, it } from "vitest";
import { compileProject, IMPORTS, widgetConfig } from "../../support/project.ts";

const SPEC = "s.object({ size: s.int32(), on: s.boolean(), min: s.int32().default(1) })";

const field = (code: string) => widgetConfig(`s.object({ a: ${code} })`);
const ruled = (rule: string) => widgetConfig(`${SPEC}.rule(cel\`${rule}\`)`);
const guarded = (options: string) =>
  widgetConfig(
    SPEC,
    "",
    `policies: [policy({ name: "p", match: [on(widget)], checks: [check(cel\`true\`)], ...{ ${options} } })]`,
  );
const matching = (group: string, resource: string, version = "v1") =>
  guarded(`match: [on({ group: "${group}", versions: ["${version}"], resources: ["${resource}"] })]`);
const versioned = (change: string, storage = 'storage: "v1"') => `${IMPORTS}const v1 = version("v1", { spec: ${SPEC} });
  const versions = [v1, v1.derive("v2")${change}];
  export default defineProject({ kinds: [kind({ group: "x.io", kind: "A", plural: "as", versions, ${storage} })] });`;

describe("a newcomer's mistake", () => {
  it.each([
    ["a list given to enum", field('s.enum(["a", "b"])'), "builder", 's.enum("a", "b")'],
    ["bounds the wrong way round", field("s.int32().range(9, 1)"), "builder", "smaller one first"],
    ["one bound for two", field("s.string().length(5)"), "builder", "length(min, max)"],
    ["required(false)", field("s.string().required(false)"), "builder", "leave it out"],
    ["a plain object for a shape", field("{ b: s.string() }"), "builder", "s.object("],
    ["another library's builder", field("s.array(s.string())"), "spec-threw", '"list"'],
    ["another library's method", field('s.string().describe("x")'), "spec-threw", '"doc"'],
    ["a number's bound on a string", field("s.string().max(3)"), "spec-threw", "maxLength"],
    ["a misspelt method", field("s.string().requried()"), "spec-threw", '"required"'],
    ["a bound in quotes", field('s.int32().min("1")'), "malformed", "a number"],
    ["a misspelt keyword", field("s.string().with({ maxlength: 3 })"), "unknown-field", '"maxLength"'],
    ["one in a list's items", field('s.list(s.schema({ type: "string", patern: "a" }))'), "unknown-field", '"pattern"'],
    ["a policy's name for self", ruled("object.min > 0"), "cel", "write self"],
    [
      "a rule on an optional field",
      ruled("self.min > 0 && self.min <= self.size"),
      "optional-field",
      "!has(self.size) ||",
    ],
    ["no storage version", versioned("", ""), "versions", 'storage: "v1" or storage: "v2"'],
    ["a new field with no annotation", versioned('.addField("spec.b", s.string())'), "builder", "example.com/field"],
    ["a type that only one version has", versioned('.edit(".spec.size", () => s.string())'), "field-type", "one type"],
    ["a kind in place of on(kind)", guarded("match: [widget]"), "builder", "[on(kind)]"],
    ["an expression in place of a check", guarded("checks: [cel`true`]"), "builder", "[check("],
    ["a rule's name for object", guarded("checks: [check(cel`self.spec.min > 0`)]"), "cel", "write object"],
    ["labels in place of a selector", guarded('namespaceSelector: { env: "prod" }'), "unknown-field", "matchLabels"],
    ["a kind in place of a resource", matching("apps", "Deployment"), "policy-match", '"deployments"'],
    ["a resource in the wrong group", matching("", "deployments"), "policy-match", '"apps"'],
    ["a version that is not served", matching("example.com", "widgets", "v2"), "policy-match", "versions: v1"],
    ["a version as a number", widgetConfig(SPEC, "", "kubernetes: 1.31"), "builder", '"1.31"'],
  ])("gets a fix: %s", async (_, config, code, fix) => {
    expect((await compileProject(config)).diagnostics).toMatchObject([{ code, fix: expect.stringContaining(fix) }]);
  });

  it.each([
    ["a guarded read", ruled("has(self.size) && self.size > 0")],
    ["a read that another field can spare", ruled("self.min == 0 || self.size > 0")],
    ["a read in one branch", ruled("self.min > 1 ? self.size > 0 : true")],
    ["an optional read", ruled("self.?size.orValue(1) > 0")],
    ["someone else's resource", matching("serving.example.org", "services")],
    ["a subresource", matching("", "pods/exec")],
    ["a wildcard", matching("apps", "*", "*")],
  ])("is not seen in %s", async (_, config) => {
    expect((await compileProject(config)).diagnostics).toEqual([]);
  });
});
