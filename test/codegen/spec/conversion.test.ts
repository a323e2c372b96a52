import { kind, s, version } from "actions-gateway/spec";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { routesOf } from "../../../codegen/compile/routes.ts";
import { convertWith } from "../../../codegen/conversion/steps.ts";

const v1 = version("v1", {
  spec: s.object({ size: s.int32().default(3), note: s.string(), tags: s.list(s.string()), limits: s.object({}) }),
});
const v2 = v1.derive("v2").moveToAnnotation("spec.size", "x.io/size").moveToAnnotation("spec.tags", "x.io/tags");
const v3 = v2.derive("v3").rename("spec.note", "spec.limits.remark").addField("spec.fast", s.boolean(), "x.io/fast");
const side = v1.derive("v1b").rename("spec.size", "spec.count");
const routes = routesOf(kind({ group: "x.io", kind: "W", plural: "ws", versions: [v1, v2, v3, side] }));

const object = (name: string, spec: object, annotations?: object) => ({
  apiVersion: `x.io/${name}`,
  metadata: { name: "a", ...(annotations && { annotations }) },
  spec,
});
const convert = (value, name: string) => convertWith(routes, value, `x.io/${name}`);

describe("declared conversions", () => {
  it("chain through derived versions, and across branches", () => {
    expect(convert(object("v1", { size: 2, note: "n" }), "v3")).toEqual(
      object("v3", { limits: { remark: "n" } }, { "x.io/size": "2" }),
    );
    expect(convert(object("v3", { fast: true }, { "x.io/size": "2" }), "v1b")).toEqual(
      object("v1b", { count: 2 }, { "x.io/fast": "true" }),
    );
  });

  it("give a field its default when its annotation is missing", () => {
    expect(convert(object("v2", {}), "v1")).toEqual(object("v1", { size: 3 }));
  });

  it("refuse an annotation of the wrong type", () => {
    for (const text of ["many", "1.5", '"1"', "null", ""]) {
      expect(() => convert(object("v2", {}, { "x.io/size": text }), "v1")).toThrow(
        "x.io/size must hold a value of type integer",
      );
    }
  });

  it("lose nothing on a round trip, and leave the input alone", async () => {
    const spec = fc.record(
      { size: fc.integer(), note: fc.string(), tags: fc.array(fc.string()), limits: fc.constant({}) },
      { requiredKeys: ["size", "limits"], noNullPrototype: true },
    );
    const annotations = fc.constantFrom(undefined, { other: "kept" });
    await fc.assert(
      fc.property(spec, annotations, fc.constantFrom("v2", "v3", "v1b"), (fields, kept, via) => {
        const input = object("v1", fields, kept);
        const copy = structuredClone(input);
        expect(convert(convert(input, via), "v1")).toEqual(copy);
        expect(input).toEqual(copy);
      }),
      { seed: 7 },
    );
  });
});
