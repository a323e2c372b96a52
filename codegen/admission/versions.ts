import type { CrdVersion, CustomResourceDefinition } from "../kubernetes/definitions.ts";

function rank(version: string): number[] {
  const [, major, stage, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? [];
  if (major === undefined) return [0, 0, 0];
  return [stage === "alpha" ? 1 : stage === "beta" ? 2 : 3, Number(major), Number(minor)];
}

/** Positive when Kubernetes prefers `a`: v2 to v1, v1 to v2beta1, and those to any other name. */
function compareVersions(a: string, b: string): number {
  const other = rank(b);
  const difference = rank(a).reduce((found, part, index) => found || part - (other[index] ?? 0), 0);
  return difference || (a < b ? 1 : a > b ? -1 : 0);
}

export function deprecationWarning({ spec }: CustomResourceDefinition, version: CrdVersion): string {
  if (version.deprecationWarning != null) return version.deprecationWarning;
  const successor = spec.versions
    .filter((each) => each.served && !each.deprecated && compareVersions(each.name, version.name) > 0)
    .sort((a, b) => compareVersions(a.name, b.name))
    .at(-1);
  const describe = ({ name }: CrdVersion) => `${spec.group}/${name} ${spec.names.kind}`;
  return `${describe(version)} is deprecated${successor ? `; use ${describe(successor)}` : ""}`;
}
