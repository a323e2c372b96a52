import { cel } from "actions-gateway/spec";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { compile, policyEnvironment } from "../../../codegen/cel/index.ts";

function evaluate(source: string, object = {}) {
  const compiled = compile(source, policyEnvironment());
  if (!compiled.ok) throw new Error(compiled.message);
  return compiled.run({ object }).value;
}

describe("the cel template", () => {
  it("writes values as literals", () => {
    expect(cel`f(${"it's"}, ${3}, ${1.5}, ${true}, ${null}, ${["a", "b"]}, ${{ k: 1 }})`.source).toBe(
      String.raw`f('it\'s', 3, 1.5, true, null, ['a', 'b'], {'k': 1})`,
    );
  });

  it("keeps any text as text", async () => {
    const awkward = fc.string({
      unit: fc.constantFrom("'", '"', "\\", "\n", "\r", "\0", "`", "$", "{", "/", " ", "é", "😀", "\u2028"),
    });
    await fc.assert(
      fc.property(fc.oneof(awkward, fc.string({ unit: "grapheme" })), (text) => {
        expect(evaluate(cel`${cel`object.text == ${text}`} && true`.source, { text })).toBe(true);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it("gives one line, without comments, and leaves strings alone", () => {
    const rule = cel`
      self.url.startsWith('https://')  // plain http would leak ${"the"} token
        && self.name.matches(r'^\d  \w$')`;
    expect(rule.source).toBe(String.raw`self.url.startsWith('https://') && self.name.matches(r'^\d  \w$')`);
  });

  it("keeps the meaning of an interpolated expression", () => {
    expect(cel`${cel`a || b`} && !${cel`has(c.d)`}`.source).toBe("(a || b) && !has(c.d)");
    expect(cel.all([cel`a`, cel.any([cel`b`, cel`c`])]).source).toBe("a && (b || c)");
    expect([cel.all([]).source, cel.any([]).source]).toEqual(["true", "false"]);
    expect(evaluate(cel`${cel.raw("false || true // why")} && true`.source)).toBe(true);
  });

  it("unescapes only what the template itself needs escaped", () => {
    expect(cel`a == '\`\${x}\n\\'`.source).toBe(`a == '\`\${x}\\n\\\\'`);
  });

  it("escapes field names", () => {
    expect(cel.self("x-y", "namespace").source).toBe("self.x__dash__y.__namespace__");
    expect(() => cel.self("a b")).toThrow('cannot name the field "a b"');
  });

  it("refuses a value inside quotes, and values that CEL cannot hold", () => {
    expect(() => cel`self == 'a${"b"}'`).toThrow("inside a CEL string");
    expect(() => cel`self == ${undefined}`).toThrow("undefined cannot be written");
    expect(() => cel`self == ${Number.NaN}`).toThrow("NaN cannot be written");
    expect(() => cel`self.matches(${/a/})`).toThrow("cannot be written");
  });
});
