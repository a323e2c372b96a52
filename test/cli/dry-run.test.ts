import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { toYaml, toYamlStream } from "../../codegen/manifests/index.ts";
import { ag, ROOT, scratch, writeFiles } from "../support/cli.ts";
import { widgetConfig } from "../support/project.ts";
import { runnerSet, SIZED, widget, widgetCrd, widgetPolicy } from "./admission/fixtures.ts";

const HEAD = "apiVersion: example.com/v1\nkind: Widget\n";
const MIXED = `${HEAD}metadata: {name: fine}
---
${HEAD}metadata: {name: slip}
spec:
  colur: green
---
${HEAD}metadata: {name: [broken}
---
${HEAD}metadata: {name: loud}
spec:
  colour: "<purple>\\n"
`;

function dryRun(args: string, files = {}, input = "") {
  const cwd = scratch({ "crd.yaml": toYaml(widgetCrd(SIZED)), "mixed.yaml": MIXED, ...files });
  return ag(["dry-run", ...args.split(" ").filter(Boolean)], { cwd, input, env: { GITHUB_WORKSPACE: cwd } });
}

describe("output", () => {
  test("text shows each fault's place, snippet and likely fix, and a summary", async () => {
    const { stdout, exitCode } = await dryRun("mixed.yaml --state crd.yaml");
    expect(exitCode).toBe(1);
    expect(stdout).toContain(`Widget default/slip (mixed.yaml:5): create refused
  mixed.yaml:9:3: error: Widget in version "v1" cannot be handled as a Widget: strict decoding error: unknown field "spec.colur"
    7 | metadata: {name: slip}
    8 | spec:
    9 |   colur: green
      |   ^^^^^ did you mean "colour"?
`);
    expect(stdout).toContain("Document (mixed.yaml:13): cannot be read");
    expect(stdout).toMatch(/\n4 documents: 1 allowed, 2 refused, 1 unreadable$/);
  });

  test("JSON has a result for every document, in order, with exact integers", async () => {
    const big = `${HEAD}metadata: {name: big}\nspec: {size: -9007199254740993}\n`;
    const { stdout } = await dryRun("mixed.yaml - crd.yaml -o json", {}, big);
    const { results } = JSON.parse(stdout);
    expect(results.map(({ file, line, allowed }) => `${file}:${line} ${allowed}`)).toEqual([
      "mixed.yaml:1 true",
      "mixed.yaml:5 false",
      "mixed.yaml:13 false",
      "mixed.yaml:15 false",
      "<stdin>:1 true",
      "crd.yaml:1 true",
    ]);
    expect(results[0]).toMatchObject({
      apiVersion: "example.com/v1",
      kind: "Widget",
      namespace: "default",
      name: "fine",
      operation: "CREATE",
      errors: [],
      warnings: [],
    });
    expect(results[3].errors[0]).toMatchObject({
      field: "spec.colour",
      message: expect.stringContaining("Unsupported value"),
    });
    expect(stdout).toContain('"spec":{"size":-9007199254740993}');
  });

  test("JUnit counts the cases and keeps users' text as text", async () => {
    const { stdout } = await dryRun("mixed.yaml --state crd.yaml -o junit");
    expect(stdout).toContain('<testsuite name="mixed.yaml" tests="4" failures="2" errors="1" skipped="0">');
    expect(stdout).toContain(
      '<testcase name="Widget default/fine" classname="mixed.yaml" file="mixed.yaml" line="1"/>',
    );
    expect(stdout).not.toContain("<purple>");
  });

  test("GitHub annotations are one line each, whatever a name holds", async () => {
    const { stdout } = await dryRun("a,b.yaml crd.yaml -o github", { "a,b.yaml": toYaml(widget("x\n::notice::y")) });
    expect(stdout.split("\n")[0]).toMatch(
      /^::error file=a%2Cb.yaml,line=4,col=\d+,title=Widget default\/x%0A%3A%3Anotice%3A%3Ay::metadata.name: /,
    );
    expect(stdout).not.toMatch(/^::notice/m);
  });

  test("an unknown kind gets the nearest one, or else the flags that help", async () => {
    const { stdout } = await dryRun("-", {}, `apiVersion: apps/v1\nkind: Deploymnet\n---\n${HEAD}`);
    expect(stdout).toContain('^ did you mean "Deployment"?');
    expect(stdout).toContain("^ give its CRD with --state");
  });

  test("no snippet shows a Secret's data", async () => {
    const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {key: hunter2}\n";
    const { stdout } = await dryRun(
      "-",
      {},
      `${secret}tpye: Opaque\n---\n${secret}a: [\n---\n${secret}---\nkind: Absent\napiVersion: v1\n`,
    );
    expect(stdout).toContain('unknown field "tpye"; did you mean "type"?');
    expect(stdout).toContain("1 allowed, 2 refused, 1 unreadable");
    expect(stdout).not.toContain("hunter2");
  });
});

describe("input", () => {
  test("--validate decides about unknown and duplicate fields", async () => {
    const input = `${HEAD}metadata: {name: w}\nspec: {size: 1, size: 2, sise: 3}\n`;
    const [strict, warn, ignore] = await Promise.all(
      ["true", "warn", "ignore"].map(
        async (level) =>
          JSON.parse((await dryRun(`- crd.yaml -o json --validate=${level}`, {}, input)).stdout).results[0],
      ),
    );
    expect(strict).toMatchObject({ allowed: false, errors: [{}, {}] });
    expect(warn).toMatchObject({
      allowed: true,
      warnings: ['duplicate field "spec.size"', 'unknown field "spec.sise"'],
    });
    expect(ignore).toMatchObject({ warnings: [], object: { spec: { size: 2 } } });
  });

  test("policies see the user, the namespace and the merged values files", async () => {
    const files = {
      "policy.yaml": toYamlStream(
        widgetPolicy("request.userInfo.groups == ['ops', 'system:authenticated'] && request.namespace == 'a'"),
      ),
      "one.yaml": "allowedPriorityClasses: [high]\nadmissionPolicy: {enabled: true}\n",
      "two.yaml": "admissionPolicy: {}\n",
    };
    const input = toYamlStream([
      widget("w"),
      runnerSet("s", { priorityTiers: [{ priorityClassName: "high", threshold: 1 }] }),
    ]);
    const { stdout } = await dryRun(
      "--state crd.yaml --state policy.yaml --as me --as-group ops -n a --values one.yaml --values two.yaml -",
      files,
      input,
    );
    expect(stdout).toContain("2 allowed, 0 refused");
  });

  test("a folder's other files are skipped by name on standard error", async () => {
    const files = {
      "app/kustomization.yaml": "resources: []\n",
      "app/values.yaml": "a: 1\n",
      "app/w.yaml": toYaml(widget("w")),
    };
    expect(await dryRun("app --ignore-unknown-kinds", files)).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining("0 allowed, 0 refused, 1 skipped"),
      stderr: "Skipped app/kustomization.yaml: a kustomization\nSkipped app/values.yaml: no manifests in it",
    });
  });

  test.each([
    ["", "name a file or folder"],
    ["absent.yaml", "cannot read absent.yaml: no such file"],
    ["-", "there are no manifests in standard input"],
    ["crd.yaml --state mixed.yaml", "mixed.yaml:13:"],
    ["- --state -", "standard input can be read only once"],
  ])("`ag dry-run %s` cannot run, and says why", async (args, reason) => {
    expect(await dryRun(args)).toMatchObject({ exitCode: 2, stdout: "", stderr: expect.stringContaining(reason) });
  });

  test("our examples are allowed without a warning", async () => {
    const { stdout, exitCode } = await ag(["dry-run", "examples", "--no-project"], { cwd: ROOT });
    expect(stdout).toMatch(/^(\d+) documents: \1 allowed, 0 refused$/);
    expect(exitCode).toBe(0);
  });
});

describe("the current project", () => {
  test("is installed, and an edit to any of its files shows at once", async () => {
    const dir = scratch({
      "ag.config.ts": `import limits from "./limits.json";\n${widgetConfig("s.object({ size: s.int32().max(limits.most) })")}`,
      "limits.json": '{"most": 3}',
      "node_modules/.keep": "",
      "deploy/w.yaml": toYaml(widget("w", { size: 5 })),
    });
    const run = async () => (await ag(["dry-run", "w.yaml"], { cwd: join(dir, "deploy") })).stdout;
    expect(await run()).toContain("less than or equal to 3");
    expect(existsSync(join(dir, "node_modules/.cache/actions-gateway/project.jsonl"))).toBe(true);
    expect(await run()).toContain("less than or equal to 3");
    writeFiles(dir, { "limits.json": '{"most": 4}' });
    expect(await run()).toContain("less than or equal to 4");
  });

  test("is never cached when it reads the environment", async () => {
    const cwd = scratch({
      "ag.config.ts": widgetConfig("s.object({ size: s.int32().max(Number(process.env.MOST)) })"),
      "node_modules/.keep": "",
    });
    const run = async (MOST: string) =>
      (await ag(["dry-run", "-"], { cwd, env: { MOST }, input: toYaml(widget("w", { size: 5 })) })).exitCode;
    expect([await run("3"), await run("5")]).toEqual([1, 0]);
  });

  test("takes the values when its chart holds its policies", async () => {
    const values = join(scratch({ "values.yaml": "allowedPriorityClasses: [high]\n" }), "values.yaml");
    const input = toYaml(runnerSet("s", { priorityTiers: [{ priorityClassName: "high", threshold: 1 }] }));
    const run = async (...flags: string[]) => (await ag(["dry-run", "-", ...flags], { cwd: ROOT, input })).exitCode;
    expect([await run(), await run("--values", values)]).toEqual([1, 0]);
  });
});
