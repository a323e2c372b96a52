import { getKey } from "../json/index.ts";
import { mergePatch } from "../json/merge-patch.ts";
import type { CrdVersion, CustomResourceDefinition, PrinterColumn } from "../kubernetes/definitions.ts";
import type { Schema } from "../schema/types.ts";
import type { Column } from "../spec/column.ts";
import type { ConversionWebhook, Kind, KindOptions } from "../spec/kind.ts";
import { compact } from "../spec/options.ts";
import { withOrigin } from "../spec/origin.ts";
import { previewAs, type Template } from "../spec/policy.ts";
import { findReferences, REFERENCES_ANNOTATION } from "../spec/references.ts";
import type { Version } from "../spec/version.ts";

/** The schema at a column's path, as far as that is a plain chain of fields. */
function schemaAtPath(root: Schema, jsonPath: string): Schema | undefined {
  const step = (node: Schema | undefined, key: string): Schema | undefined =>
    getKey(node?.properties ?? {}, key) ??
    (typeof node?.additionalProperties === "object" ? node.additionalProperties : undefined);
  return jsonPath.split(".").slice(1).reduce(step, root);
}

function typed(column: Column, root: Schema): PrinterColumn {
  const { type, format } = schemaAtPath(root, column.jsonPath) ?? {};
  const scalar = type === "integer" || type === "number" || type === "boolean" ? type : "string";
  return { ...column, type: column.type ?? (format === "date-time" ? "date" : scalar) };
}

function versionOf({ state }: Version, kind: KindOptions): CrdVersion {
  const { name, settings, site } = state;
  const { served = true, deprecated, columns = [], selectableFields = [], scale } = settings;
  const declared = state.root.schema;
  const root = kind.doc && !declared.description ? { description: kind.doc, ...declared } : declared;
  const status = settings.statusSubresource ?? root.properties?.status !== undefined;
  const version = {
    name,
    served,
    storage: name === kind.storage || (kind.storage === undefined && kind.versions.length === 1),
    deprecated: deprecated ? true : undefined,
    deprecationWarning: typeof deprecated === "string" ? deprecated : undefined,
    additionalPrinterColumns: columns.length > 0 ? columns.map((column) => typed(column, root)) : undefined,
    selectableFields: selectableFields.length > 0 ? selectableFields.map((jsonPath) => ({ jsonPath })) : undefined,
    subresources: status || scale ? compact({ status: status ? {} : undefined, scale }) : undefined,
    schema: { openAPIV3Schema: root },
  };
  return mergePatch(withOrigin(compact(version), { site }), settings.override);
}

/** A CRD's `spec.conversion`, with deferred values left in it. */
export function conversionTemplate({ reviewVersions = ["v1"], ...clientConfig }: ConversionWebhook): Template {
  return { strategy: "Webhook", webhook: { conversionReviewVersions: reviewVersions, clientConfig } };
}

export function crdOf({ options, site }: Kind): CustomResourceDefinition & { metadata: { name: string } } {
  const { group, kind, plural, shortNames, categories, scope = "Namespaced", labels, conversion } = options;
  const { singular = kind.toLowerCase(), listKind = `${kind}List` } = options;
  const references = options.versions.flatMap(({ state }) => findReferences(state.root.schema, state.name, group));
  const annotations =
    references.length > 0
      ? { ...options.annotations, [REFERENCES_ANNOTATION]: JSON.stringify(references) }
      : options.annotations;
  const crd: CustomResourceDefinition & { metadata: { name: string } } = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: compact({ name: `${plural}.${group}`, labels, annotations }),
    spec: compact({
      group,
      names: compact({ kind, listKind, plural, singular, shortNames, categories }),
      scope,
      conversion:
        conversion && previewAs<CustomResourceDefinition["spec"]["conversion"]>(conversionTemplate(conversion)),
      versions: options.versions.map((version) => versionOf(version, options)),
    }),
  };
  return mergePatch(withOrigin(crd, { site }), options.override);
}
