import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parseManifests, toYaml, toYamlStream } from "../../codegen/manifests/index.ts";
import { crd, str } from "../codegen/diff/cases.ts";
import { ag, scratch } from "../support/cli.ts";

const widget = crd(str({ maxLength: 5 }));

describe("ag import", () => {
  it("turns what a cluster prints into a project that generates the CRD as it was written", async () => {
    const cwd = scratch();
    const metadata = { ...widget.metadata, uid: "u", resourceVersion: "7", creationTimestamp: null };
    const input = toYamlStream([
      { ...widget, metadata, status: { storedVersions: ["v1"] } },
      { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "c" } },
    ]);
    expect(await ag(["import", "-", "--out", "api"], { cwd, input })).toMatchObject({
      exitCode: 0,
      stderr: expect.stringContaining("skipped a ConfigMap"),
    });
    expect((await ag(["generate", "--only", "crds"], { cwd: join(cwd, "api") })).exitCode).toBe(0);
    expect(parseManifests(readFileSync(join(cwd, "api/generated/crds/example.com_widgets.yaml"), "utf8"))).toEqual([
      widget,
    ]);
    expect((await ag(["import", "-", "--out", "api"], { cwd, input })).stderr).toContain("nothing was written");
  });

  it.each([
    ["a misspelt keyword", toYaml(crd(str({ maxLenght: 5 }))), /in\.yaml:\d+: .* has no field .*maxLenght/],
    [
      "a value of the wrong type",
      toYaml(crd(str({ maxLength: "5" }))),
      /in\.yaml:\d+: .*maxLength: cannot unmarshal string/,
    ],
    ["two CRDs of one name", toYamlStream([widget, crd(str())]), /differs from the one at in\.yaml:1/],
    ["no definitions", "apiVersion: v1\nkind: ConfigMap\n", /no CRD/],
  ])("refuses %s, and writes nothing", async (_, text, message) => {
    const cwd = scratch({ "in.yaml": text });
    expect(await ag(["import", "in.yaml", "--out", "api"], { cwd })).toMatchObject({
      exitCode: 2,
      stderr: expect.stringMatching(message),
    });
    expect(existsSync(join(cwd, "api"))).toBe(false);
  });
});
