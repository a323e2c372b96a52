import { describe, expect, it } from "vitest";
import { apiVersionOf } from "../../codegen/kubernetes/api-version.ts";
import { builtinResource, builtinResources, builtinSchema } from "../../codegen/kubernetes/builtin.ts";
import { coreSchema } from "../../codegen/kubernetes/core.ts";

describe("a core type", () => {
  const template = coreSchema("PodTemplateSpec");
  const pod = template.properties.spec.properties;
  const container = pod.containers.items.properties;

  it("is one shared object, by short or full name", () => {
    expect(coreSchema("io.k8s.api.core.v1.PodTemplateSpec")).toBe(template);
    expect(pod.initContainers.items).toBe(pod.containers.items);
  });

  it("describes a field in the field's own words", () => {
    expect(container.livenessProbe.description).toContain("liveness");
    expect(container.livenessProbe.properties).toBe(coreSchema("Probe").properties);
  });

  it("takes a quantity as an integer or as text", () => {
    const quantity = container.resources.properties.limits.additionalProperties;
    expect(quantity["x-kubernetes-int-or-string"]).toBe(true);
    expect(["1.5Gi", "100m", "1e3", "1GB"].map((text) => new RegExp(quantity.pattern).test(text))).toEqual([
      true,
      true,
      true,
      false,
    ]);
  });

  it("keeps real defaults and those of list keys, and no enums", () => {
    expect(container.name.default).toBeUndefined();
    expect(container.ports.items.properties.protocol.default).toBe("TCP");
    expect(pod.imagePullSecrets.items.properties.name.default).toBe("");
    expect(JSON.stringify(template)).not.toContain('"enum"');
  });

  it("keeps only the metadata that a template can use", () => {
    expect(Object.keys(template.properties.metadata.properties)).toEqual([
      "annotations",
      "finalizers",
      "labels",
      "name",
      "namespace",
    ]);
  });

  it("bounds a condition", () => {
    expect(coreSchema("Condition").properties).toMatchObject({
      type: { maxLength: 316 },
      status: { enum: ["True", "False", "Unknown"] },
    });
  });

  it("is refused by name when there is none, or several", () => {
    for (const name of ["Nope", "constructor", "Subject"])
      expect(() => coreSchema(name)).toThrow(`no type named ${name}`);
  });
});

describe("a built-in kind", () => {
  it("has a schema for every resource", () => {
    expect(
      builtinResources.filter((each) => !builtinSchema(apiVersionOf(each), each.kind)?.properties.metadata),
    ).toEqual([]);
    expect(builtinResource("apps/v1", "Deployment")).toMatchObject({
      plural: "deployments",
      namespaced: true,
      subresources: ["scale", "status"],
    });
    expect(builtinSchema("v1", "Deployment")).toBeUndefined();
  });

  it("keeps patch keywords and formats", () => {
    const { containers, overhead } = builtinSchema("v1", "Pod").properties.spec.properties;
    expect(containers).toMatchObject({
      "x-kubernetes-patch-strategy": "merge",
      "x-kubernetes-patch-merge-key": "name",
    });
    expect(overhead.additionalProperties.format).toBe("quantity");
    expect(builtinSchema("v1", "Secret").properties.data.additionalProperties.format).toBe("byte");
  });

  it("closes the loop of a recursive type", () => {
    const { versions } = builtinSchema("apiextensions.k8s.io/v1", "CustomResourceDefinition").properties.spec
      .properties;
    const schema = versions.items.properties.schema.properties.openAPIV3Schema;
    expect(schema.properties.not.properties).toBe(schema.properties);
  });
});
