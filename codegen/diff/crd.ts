import type { Json } from "../json/value.ts";
import type { CrdVersion, CustomResourceDefinition } from "../kubernetes/definitions.ts";
import { type Change, differs, type Finding, finding, pairs, shown } from "./change.ts";
import { diffSchema } from "./schema.ts";

type Spec = CustomResourceDefinition["spec"];

const without = (names: readonly string[] = [], others: readonly string[] = []): string[] =>
  names.filter((name) => !others.includes(name));

function* diffNames({ names: before }: Spec, { names: after }: Spec): Generator<Finding> {
  const [oldList, newList] = [before, after].map(({ kind, listKind }) => listKind || `${kind}List`);
  if (before.kind !== after.kind)
    yield finding("breaking", "kind", `the kind went from ${before.kind} to ${after.kind}`);
  else if (oldList !== newList)
    yield finding("breaking", "list-kind", `the list's kind went from ${oldList} to ${newList}`);
  const [olds, news] = [before, after].map(({ kind, singular, shortNames = [], categories = [] }) => [
    singular || kind.toLowerCase(),
    ...shortNames,
    ...categories,
  ]);
  for (const name of without(olds, news)) yield finding("review", "alias", `kubectl no longer knows it as ${name}`);
  for (const name of without(news, olds)) yield finding("safe", "alias", `kubectl now also knows it as ${name}`);
}

function* diffConversion(before: Spec, after: Spec): Generator<Finding> {
  const [from, to] = [before, after].map(({ conversion }) => conversion?.strategy || "None");
  // A cluster adds the port and the CA.
  const [oldHook, newHook] = [before, after].map(({ conversion }) => {
    const { url, service } = conversion?.webhook?.clientConfig ?? {};
    return url ?? (service && `${service.name}.${service.namespace}:${service.port ?? 443}${service.path ?? ""}`);
  });
  if (from !== to) yield finding("review", "conversion", `conversion went from ${from} to ${to}`);
  else if (oldHook !== newHook)
    yield finding("review", "conversion", `the conversion webhook moved from ${oldHook} to ${newHook}`);
}

function* diffSettings(before: CrdVersion, after: CrdVersion): Generator<Finding> {
  if (before.served && !after.served) yield finding("breaking", "unserved", "is no longer served");
  if (after.served && !before.served) yield finding("safe", "served", "is now served");
  if (after.storage && !before.storage) {
    yield finding(
      "review",
      "storage",
      "is now the storage version; rewrite stored objects before removing the old one",
    );
  }
  if (after.deprecated && !before.deprecated) yield finding("safe", "deprecated", "is now deprecated");
  const [from = {}, to = {}] = [before.subresources, after.subresources];
  if (from.status && !to.status) yield finding("breaking", "status", "lost its status subresource");
  if (to.status && !from.status) {
    const hadStatus = before.schema?.openAPIV3Schema?.properties?.status !== undefined;
    const consequence = hadStatus ? ", so writes to the object itself no longer set its status" : "";
    yield finding(hadStatus ? "breaking" : "safe", "status", `gained a status subresource${consequence}`);
  }
  if (differs(from.scale, to.scale)) {
    if (!to.scale) yield finding("breaking", "scale", "lost its scale subresource");
    else yield finding(from.scale ? "review" : "safe", "scale", `scales by ${shown(to.scale)}`);
  }
  const [oldFields, newFields] = [before, after].map(({ selectableFields }) =>
    selectableFields?.map(({ jsonPath }) => jsonPath),
  );
  for (const path of without(oldFields, newFields))
    yield finding("breaking", "selectable-field", `can no longer be selected by ${path}`);
  for (const path of without(newFields, oldFields))
    yield finding("safe", "selectable-field", `can now be selected by ${path}`);
  for (const [old, next] of pairs(
    before.additionalPrinterColumns ?? [],
    after.additionalPrinterColumns ?? [],
    ({ name }) => name,
  )) {
    if (!differs(old && { priority: 0, ...old }, next && { priority: 0, ...next })) continue;
    yield finding(
      "safe",
      "column",
      `the column ${(old ?? next)?.name} ${old && next ? "changed" : old ? "was removed" : "is new"}`,
    );
  }
}

function removedVersion({ name, served, storage }: CrdVersion, stored: readonly Json[] | undefined): Finding {
  if (storage || stored?.includes(name)) {
    return finding("breaking", "stored-version-removed", "was removed, though objects may be stored in it");
  }
  if (served) return finding("breaking", "version-removed", "was removed");
  return stored
    ? finding("safe", "version-removed", "was removed; it was neither served nor stored")
    : finding(
        "review",
        "version-removed",
        "was removed; it was not served, but check the cluster's status.storedVersions",
      );
}

export type CrdChange = Change & { probePath?: string[] };

/** `stored` lists the versions that a cluster has stored objects in, when that is known. */
export function diffCrd(
  old: CustomResourceDefinition | undefined,
  next: CustomResourceDefinition | undefined,
  stored: readonly Json[] | undefined,
): CrdChange[] {
  const subject = (old ?? next)?.metadata.name ?? "";
  if (!next)
    return [{ subject, ...finding("breaking", "kind-removed", "the kind was removed, which deletes all its objects") }];
  if (!old) return [{ subject, ...finding("safe", "kind-added", "the kind is new") }];
  const [before, after] = [old.spec, next.spec];
  const whole = [...diffNames(before, after), ...diffConversion(before, after)];
  if (before.scope !== after.scope)
    whole.unshift(finding("breaking", "scope", `the scope went from ${before.scope} to ${after.scope}`));
  const perVersion = pairs(before.versions, after.versions, ({ name }) => name).flatMap(([from, to]) => {
    const version = (from ?? to)?.name;
    const added = to?.storage
      ? finding("review", "storage", "is new, and is the storage version at once, which rules out a rollback")
      : finding("safe", "version-added", "is new");
    const [oldSchema = {}, newSchema = {}] = [from, to].map((each) => each?.schema?.openAPIV3Schema);
    const found =
      from && to
        ? [...diffSettings(from, to), ...diffSchema(oldSchema, newSchema)]
        : [from ? removedVersion(from, stored) : added];
    return found.map((each) => ({ ...each, version }));
  });
  return [...whole, ...perVersion].map((each) => ({ subject, ...each }));
}
