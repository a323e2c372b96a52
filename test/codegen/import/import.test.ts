import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readDefinitions } from "../../../codegen/definitions/files.ts";
import { collectDefinitions } from "../../../codegen/definitions/index.ts";
import { readManifests } from "../../../codegen/manifests/index.ts";
import { ROOT, scratch, writeFiles } from "../../support/cli.ts";
import { crd, obj, str } from "../diff/cases.ts";
import { byName, roundTrip } from "./round-trip.ts";

const collect = (...objects) => collectDefinitions(objects.map((value) => ({ value, where: () => "test" })));

describe("import, then generate", () => {
  it("gives back our own API, from a project that type-checks and names the core types", async () => {
    const { definitions } = readDefinitions(
      readManifests(["crds", "policies"].map((name) => join(ROOT, "generated", name))),
    );
    const dir = scratch();
    const { objects, errors, sources } = await roundTrip(definitions, dir);
    expect(errors).toEqual([]);
    expect(byName(objects)).toEqual(byName([...definitions.crds, ...definitions.policies, ...definitions.bindings]));
    const text = Object.values(sources).join("");
    for (const type of ["Affinity", "ResourceRequirements"]) expect(text).toContain(`.core("${type}")`);
    expect(text.length).toBeLessThan(150_000);

    writeFiles(dir, {
      "tsconfig.json": JSON.stringify({ extends: join(ROOT, "tsconfig.json"), include: ["ag.config.ts"] }),
    });
    symlinkSync(join(ROOT, "node_modules"), join(dir, "node_modules"));
    expect((await execa({ cwd: dir, preferLocal: true, reject: false })`tsc`).stdout).toBe("");
  });

  it("writes a repeated shape once, in a shared file when two kinds use it", async () => {
    const secret = (description) =>
      obj({ name: str({ maxLength: 253 }), key: str({ maxLength: 99 }) }, { required: ["name"], description });
    const { sources } = await roundTrip(
      collect(crd(obj({ token: secret("One.") })), crd(obj({ password: secret("Two.") }), {}, "Gadget")),
      scratch(),
    );
    expect(sources["spec/shapes.ts"].match(/maxLength\(253\)/g)).toHaveLength(1);
    expect(sources["spec/widget.ts"]).toContain('token.doc("One.")');
    expect(sources["spec/gadget.ts"]).toContain('password: token.doc("Two.")');
  });

  it("gives back any schema, whatever text it holds", async () => {
    const text = fc.string({
      unit: fc.constantFrom(
        "a",
        "word ",
        " ",
        "\n",
        "\\",
        "`",
        "${",
        "'",
        '"',
        "*/",
        "//",
        "é",
        "\t",
        "\u2028",
        "x".repeat(50),
      ),
      maxLength: 12,
    });
    const key = fc.constantFrom("a", "class", "s", "kind", "__proto__", "x-y", "1", "constructor", "items");
    const value = fc.oneof(text, fc.integer(), fc.boolean(), fc.constant({ a: [null] }), fc.constant(2n ** 60n + 1n));
    const some = (keywords) => fc.record(keywords, { requiredKeys: [], noNullPrototype: true });
    const { node } = fc.letrec((tie) => ({
      node: fc
        .tuple(
          fc.oneof(
            { maxDepth: 3 },
            some({
              type: fc.constantFrom("string", "integer", "number", "boolean"),
              format: fc.constantFrom("int32", "byte", "x"),
              minimum: fc.integer(),
              exclusiveMinimum: fc.boolean(),
              pattern: text,
              enum: fc.array(value),
              "x-kubernetes-int-or-string": fc.boolean(),
            }),
            some({
              type: fc.constant("array"),
              items: tie("node"),
              maxItems: fc.nat(),
              "x-kubernetes-list-type": fc.constantFrom("atomic", "set", "map"),
              "x-kubernetes-list-map-keys": fc.array(key, { maxLength: 2 }),
            }),
            some({
              type: fc.constant("object"),
              properties: fc.dictionary(key, tie("node"), { noNullPrototype: true, maxKeys: 4 }),
              required: fc.array(key, { maxLength: 3 }),
              additionalProperties: fc.oneof(fc.boolean(), tie("node")),
            }),
          ),
          some({
            description: text,
            default: value,
            nullable: fc.boolean(),
            "x-kubernetes-preserve-unknown-fields": fc.boolean(),
            "x-kubernetes-validations": fc.array(
              fc.record(
                { rule: text, message: text, messageExpression: text, optionalOldSelf: fc.boolean() },
                { requiredKeys: ["rule"], noNullPrototype: true },
              ),
              { maxLength: 2 },
            ),
          }),
        )
        .map(([shape, common]) => ({ ...shape, ...common })),
    }));
    const crds = (await fc.sample(node, { seed: 11, numRuns: 250 })).map((field, i) => crd(field, {}, `Kind${i}`));
    const { objects, errors } = await roundTrip(collect(...crds), scratch(), { check: false });
    expect(errors).toEqual([]);
    for (const [i, object] of objects.entries()) expect(object).toEqual(crds[i]);
    expect(objects).toHaveLength(crds.length);
  });
});
