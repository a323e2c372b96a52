import { crdOf } from "../compile/crd.ts";
import { patchBetween } from "../json/merge-patch.ts";
import type { CrdVersion, CustomResourceDefinition } from "../kubernetes/definitions.ts";
import { s } from "../spec/builders.ts";
import { type KindOptions, kind } from "../spec/kind.ts";
import { compact } from "../spec/options.ts";
import { type VersionSettings, version } from "../spec/version.ts";
import { type Code, call, data } from "./code.ts";
import type { Shapes } from "./shapes.ts";

export const rootSchemas = ({ spec }: CustomResourceDefinition) =>
  spec.versions.map(({ schema }) => schema?.openAPIV3Schema ?? {});

function settingsOf(source: CrdVersion): VersionSettings {
  const hasStatus = source.subresources?.status !== undefined;
  return compact({
    served: source.served ? undefined : false,
    deprecated: source.deprecated ? source.deprecationWarning || true : undefined,
    statusSubresource:
      hasStatus === (source.schema?.openAPIV3Schema?.properties?.status !== undefined) ? undefined : hasStatus,
    scale: source.subresources?.scale,
    selectableFields: source.selectableFields?.map(({ jsonPath }) => jsonPath),
    columns: source.additionalPrinterColumns,
  });
}

function optionsOf({ metadata, spec }: CustomResourceDefinition): Omit<KindOptions, "versions"> {
  const { kind: name, plural, singular, listKind, shortNames, categories } = spec.names;
  const webhook = spec.conversion?.webhook;
  const reviewVersions = webhook?.conversionReviewVersions;
  return compact({
    group: spec.group,
    kind: name,
    plural,
    singular: singular === name.toLowerCase() ? undefined : singular,
    listKind: listKind === `${name}List` ? undefined : listKind,
    shortNames,
    categories,
    scope: spec.scope === "Namespaced" ? undefined : spec.scope,
    labels: metadata.labels,
    annotations: metadata.annotations,
    storage: spec.versions.length > 1 ? spec.versions.find(({ storage }) => storage)?.name : undefined,
    conversion:
      webhook &&
      compact({
        ...webhook.clientConfig,
        reviewVersions: reviewVersions?.join() === "v1" ? undefined : reviewVersions,
      }),
  });
}

/** The `kind(…)` call that gives exactly this CRD. Whatever the options cannot say goes into `override`. */
export function kindCode(crd: CustomResourceDefinition, shapes: Shapes): Code {
  const options = optionsOf(crd);
  const roots = rootSchemas(crd);
  const parts = crd.spec.versions.map((source, i) => ({ source, root: roots[i] ?? {}, settings: settingsOf(source) }));
  const plain = parts.map(({ source, root, settings }) =>
    version(source.name, { schema: s.schema(root), ...settings }),
  );
  const built = crdOf(kind({ ...options, versions: plain }));
  const versions = parts.map(({ source, root, settings }, i) => {
    const columns = settings.columns?.map(({ name, jsonPath, ...rest }) =>
      call("column", data(name), data(jsonPath), data(rest)),
    );
    const override = patchBetween(built.spec.versions[i] ?? {}, source);
    const schema = shapes.code(root, [options.kind, source.name]);
    return call("version", data(source.name), data({ schema, ...settings, columns, override }));
  });
  const override = patchBetween(built, { ...crd, spec: { ...crd.spec, versions: built.spec.versions } });
  return call("kind", data({ ...options, versions, override }));
}
