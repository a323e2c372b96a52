import { join } from "node:path";
import { Ajv } from "ajv";
import { expect, test } from "vitest";
import { writeFiles } from "../../support/files.ts";
import { compileProject } from "../../support/project.ts";

const project = (options: string) =>
  `import { defineProject, format, s } from "actions-gateway/spec";
export default defineProject({ formats: [format({ name: "app-config", ${options} })] });`;

test("a format becomes a type, a validator that needs no package, a JSON Schema and a page", async () => {
  const { dir, files, diagnostics, text } = await compileProject(
    project(`envPrefix: "APP_", flags: { "server.port": "port" }, schema: s.object({
      title: s.string().maxLength(2).pattern(/^[^<]+$/).title("free of markup").doc("Ends */ no comment."),
      server: s.object({ port: s.integer().above(0).default(80) }).with({ default: {} }),
      pairs: s.list(s.object({ key: s.enum("a", "b").required() })).with({ uniqueItems: true }),
      labels: s.map(s.string().nullable()),
    })`),
    ["formats"],
  );
  expect(diagnostics).toEqual([]);
  writeFiles(dir, Object.fromEntries(files.map(({ path, content }) => [path, content])));
  const { validateAppConfig: validate, overrides } = await import(join(dir, "generated/formats/app-config.ts"));

  const good = { title: "😀😀", labels: { constructor: null } };
  expect(validate(structuredClone(good))).toEqual({ value: { ...good, server: { port: 80 } } });
  const bad = JSON.parse(
    '{"title":"<s","server":{"port":0},"pairs":[{"key":"secret"},{},{}],"labels":[],"__proto__":1}',
  );
  expect(validate(bad).problems.map(({ path, message }) => `${path} ${message}`)).toEqual([
    "__proto__ is not a known field",
    "title must be free of markup",
    "server.port must be > 0",
    "pairs[0].key must be a or b",
    "pairs[1].key is required",
    "pairs[2].key is required",
    "pairs must NOT have duplicate items (items ## 1 and 2 are identical)",
    "labels must be an object",
  ]);
  expect(overrides).toMatchObject({
    title: { env: "APP_TITLE" },
    "server.port": { env: "APP_SERVER_PORT", flag: "port", type: "integer" },
  });
  expect(text("generated/formats/app-config.ts")).toMatch(/title\?: string;[^]*server: \{[^]*port: number;/);

  const check = new Ajv({ allowUnionTypes: true }).compile(
    JSON.parse(text("generated/formats/app-config.schema.json") as string),
  );
  expect([check(good), check(bad)]).toEqual([true, false]);
  expect(text("generated/formats.md")).toContain("| `server.port` | `APP_SERVER_PORT` | `--port` |");
});

test.each([
  ["schema: s.object({ wait: s.duration() })", "a format cannot hold CEL rules"],
  ["schema: s.object({ at: s.timestamp() })", 'a format cannot check "date-time" strings'],
  ["schema: s.object({ id: s.string().pattern(/a/i) })", "must be valid in JavaScript"],
  ['schema: s.object({ port: s.integer() }), flags: { prot: "port" }', 'a flag names no field: "prot"'],
  [
    'schema: s.object({ a_b: s.string(), a: s.object({ b: s.string() }) }), envPrefix: "X_"',
    "would both be set by X_A_B",
  ],
])("what a format could not honour is an error: %s", async (options, message) => {
  const { diagnostics } = await compileProject(project(options), ["formats"]);
  expect(diagnostics).toMatchObject([{ severity: "error", line: 2, message: expect.stringContaining(message) }]);
});
