import { expect, test } from "vitest";
import { declareType } from "../../../codegen/emit/types/declare.ts";
import { Shapes } from "../../../codegen/emit/types/shapes.ts";

test("an enum's values stay as they are, and only a list's union gets parentheses", async () => {
  const one = { type: "string", enum: ["a: (b", "c = (d)"] };
  const schema = { type: "object", properties: { one, many: { type: "array", items: one } } };
  const source = await declareType("Sample", new Shapes().body(schema));
  expect(source).toContain('one?: "a: (b" | "c = (d)";');
  expect(source).toContain('many?: ("a: (b" | "c = (d)")[];');
});
