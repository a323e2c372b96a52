import type { KindModel, Model } from "../compile/model.ts";
import type { Schema } from "../schema/types.ts";
import { pascalCase } from "./typescript.ts";

export interface VersionedKind {
  kind: KindModel;
  /** The kind's name as an identifier. */
  typeName: string;
  schema: Schema;
}

/** The kinds of one group and version, which share a TypeScript module. */
export interface ApiModule {
  /** The version, followed by the group when another group has that version too. */
  name: string;
  apiVersion: string;
  kinds: VersionedKind[];
}

export function apiModules({ kinds }: Model): ApiModule[] {
  const modules = new Map<string, ApiModule & { version: string; group: string }>();
  for (const kind of kinds) {
    const { group, names, versions } = kind.crd.spec;
    for (const { name: version, schema } of versions) {
      const apiVersion = `${group}/${version}`;
      const module = modules.get(apiVersion) ?? { name: "", apiVersion, version, group, kinds: [] };
      module.kinds.push({ kind, typeName: pascalCase(names.kind), schema: schema?.openAPIV3Schema ?? {} });
      modules.set(apiVersion, module);
    }
  }
  const all = [...modules.values()];
  return all.map(({ version, group, ...module }) => {
    const isShared = all.some((other) => other.version === version && other.group !== group);
    // Any version that is not of the usual form might be a reserved word, or the name of another module.
    const name = /^v\d\w*$/.test(version) ? version : `version${pascalCase(version)}`;
    return { ...module, name: isShared ? name + pascalCase(group) : name };
  });
}
