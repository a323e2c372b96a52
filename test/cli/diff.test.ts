import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { readManifests, requireManifests, toYaml, toYamlStream } from "../../codegen/manifests/index.ts";
import { crd, int, obj, str } from "../codegen/diff/cases.ts";
import { ag, ROOT, scratch, writeFiles } from "../support/cli.ts";
import { widgetConfig } from "../support/project.ts";
import { CONTROL_PLANE, describeWith, useControlPlane } from "../testbed/suite.ts";

const limited = (maximum: number) => toYaml(crd(int({ maximum })));
const widget = (name: string, x: unknown) => ({
  apiVersion: "example.com/v1",
  kind: "Widget",
  metadata: { name, namespace: "a", resourceVersion: "3" },
  spec: { x },
});

describe("ag diff", () => {
  it("says what breaks, shows an object that proves it, and lets the project accept that one change", async () => {
    const cwd = scratch({ "old.yaml": limited(10), "new.yaml": limited(5), "newer.yaml": limited(4) });
    const { exitCode, stdout } = await ag(["diff", "old.yaml", "new.yaml"], { cwd });
    expect(exitCode).toBe(1);
    expect(stdout).toMatch(
      /breaking +spec\.x: maximum went from 10 to 5\n[^]* x: (?:6|9|10)\n[^]*less than or equal to 5/,
    );
    expect(await ag(["diff", "new.yaml", "-"], { cwd, input: limited(10) })).toMatchObject({ exitCode: 0 });

    const acceptedBreaks = { [/id: (.*)/.exec(stdout)[1]]: "Nobody runs more than five." };
    writeFiles(cwd, {
      "ag.config.ts": `import { defineProject } from "actions-gateway/spec";\nexport default defineProject(${JSON.stringify({ acceptedBreaks })});`,
    });
    expect(await ag(["diff", "old.yaml", "new.yaml"], { cwd })).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining("Nobody runs"),
    });
    expect((await ag(["diff", "old.yaml", "newer.yaml"], { cwd })).exitCode).toBe(1);
  });

  it("prints what the manual shows", async () => {
    const { stdout } = await ag(["diff", join(ROOT, "examples/diff/old.yaml"), join(ROOT, "examples/diff/new.yaml")], {
      cwd: scratch(),
    });
    expect(readFileSync(join(ROOT, "docs/diff.md"), "utf8")).toContain(`\`\`\`\n${stdout}\n\`\`\``);
  });

  it("shows a change that many fields share at a few of them", async () => {
    const fields = (value: number) =>
      toYaml(crd(obj(Object.fromEntries("abcdefg".split("").map((name) => [name, int({ default: value })])))));
    const { stdout } = await ag(["diff", "old.yaml", "-"], {
      cwd: scratch({ "old.yaml": fields(1) }),
      input: fields(2),
    });
    expect(stdout.match(/the default went/g)).toHaveLength(3);
    expect(stdout).toMatch(/the same in 4 more fields[^]*7 breaking/);
  });

  it("replays objects, and lists those newly refused or pruned", async () => {
    const cwd = scratch({
      "old.yaml": toYaml(crd(obj({ n: int({ maximum: 9 }), note: str() }))),
      "new.yaml": toYaml(crd(obj({ n: int({ maximum: 5 }) }))),
      "live.yaml": toYamlStream([
        widget("fine", { n: 1 }),
        widget("big", { n: 7 }),
        widget("noted", { note: "x" }),
        widget("broken", { n: 99 }),
      ]),
    });
    const { objects } = JSON.parse(
      (await ag(["diff", "--objects", "live.yaml", "old.yaml", "new.yaml", "-o", "json"], { cwd })).stdout,
    );
    expect(objects).toMatchObject({
      replayed: 3,
      alreadyRefused: 1,
      harmed: [
        { object: "Widget a/big", errors: [{ field: "spec.x.n" }], pruned: [] },
        { object: "Widget a/noted", errors: [], pruned: ["spec.x.note"] },
      ],
    });
  });

  it("reads a git revision, at the other side's path or its own", async () => {
    const cwd = scratch({ "api/crds/widget.yaml": limited(10) });
    const git = execa({ cwd });
    await git`git init -q`;
    await git`git add -A`;
    await git`git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm first`;
    expect(await ag(["diff", "HEAD", "api"], { cwd })).toMatchObject({ exitCode: 0, stdout: "No changes." });
    writeFiles(cwd, { "api/crds/widget.yaml": limited(5) });
    expect((await ag(["diff", "HEAD", "crds"], { cwd: join(cwd, "api") })).exitCode).toBe(1);
    expect((await ag(["diff", "HEAD:api/crds/widget.yaml", "api"], { cwd })).exitCode).toBe(1);
    expect(await ag(["diff", "mian", "api"], { cwd })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("mian is not a file"),
    });
    expect(await ag(["diff", "HEAD:nope", "api"], { cwd })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("no nope"),
    });
  });

  it("compares with the current project by default, and refuses output that lags behind the spec", async () => {
    const config = (maximum: number) => ({
      "ag.config.ts": widgetConfig(`s.object({ x: s.int32().max(${maximum}) })`),
    });
    const cwd = scratch(config(10));
    await ag(["generate", "--only", "crds"], { cwd });
    cpSync(join(cwd, "generated"), join(cwd, "before"), { recursive: true });
    writeFiles(cwd, config(5));
    expect(await ag(["diff", "before", "generated"], { cwd })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("First run: ag generate"),
    });
    await ag(["generate", "--only", "crds"], { cwd });
    expect(await ag(["diff", "before"], { cwd })).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining("10 to 5"),
    });
  });
});

describeWith(CONTROL_PLANE, "ag diff against a cluster", () => {
  const cluster = useControlPlane();

  it("sees no change in what was applied, ignores other groups, and finds a tightening", async () => {
    const paths = ["crds/actions-gateway.com_runnersets.yaml", "policies"].map((path) => join(ROOT, "generated", path));
    const ours = requireManifests(readManifests(paths)).map(({ value }) => value);
    await cluster.api.apply(...ours, crd(int({ maximum: 10 })));
    const diff = (input: string) =>
      ag(["diff", "cluster", "-", "--kubeconfig", cluster.kubeconfig], { input, cwd: scratch() });
    expect(await diff(toYamlStream(ours))).toMatchObject({ exitCode: 0, stdout: "No changes." });
    expect(await diff(limited(5))).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining("1 breaking, 0 to review"),
    });
  });
});
