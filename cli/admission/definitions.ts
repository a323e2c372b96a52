import { groupOf } from "../../codegen/admission/kind.ts";
import { stringAt } from "../../codegen/json/access.ts";
import type { JsonObject } from "../../codegen/json/value.ts";
import type { Catalog } from "./catalog.ts";
import { groupKind, groupKindOf, inNamespace, Kinds } from "./identity.ts";
import type { Input, Result, Scan } from "./types.ts";
import type { Write, Writer } from "./writes.ts";

/** What policies read besides their params, and what the server's plugins fill objects in from. */
const CONTEXT = [
  ...["Namespace", "ServiceAccount", "LimitRange"].map((kind) => groupKind("", kind)),
  groupKind("scheduling.k8s.io", "PriorityClass"),
  groupKind("node.k8s.io", "RuntimeClass"),
  groupKind("storage.k8s.io", "StorageClass"),
  groupKind("networking.k8s.io", "IngressClass"),
  ...["Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"].map((kind) =>
    groupKind("rbac.authorization.k8s.io", kind),
  ),
];
const FIXED = [Kinds.crd, Kinds.policy, Kinds.binding, ...CONTEXT];

const only = (inputs: Input[], kinds: string[]) => inputs.filter(({ value }) => kinds.includes(groupKindOf(value)));

function find(scan: Scan, kinds: string[]): Input[] {
  const names = kinds.map((kind) => kind.slice(0, kind.indexOf(".")));
  return only([...scan(names, true)], kinds);
}

async function paramKinds(catalog: Catalog): Promise<string[]> {
  const kinds = new Set<string>();
  for (const policy of catalog.cluster.list("admissionregistration.k8s.io", "ValidatingAdmissionPolicy")) {
    const kind = stringAt(policy, "spec", "paramKind", "kind");
    if (!kind) continue;
    const group = groupOf(stringAt(policy, "spec", "paramKind", "apiVersion") ?? "");
    await catalog.load(group, kind);
    kinds.add(groupKind(group, kind));
  }
  return [...kinds].filter((kind) => !FIXED.includes(kind));
}

/** Judges and installs the inputs that other verdicts depend on, and gives their results by object. */
export async function installDefinitions(
  catalog: Catalog,
  writer: Writer,
  scan: Scan,
): Promise<Map<JsonObject, Result>> {
  const results = new Map<JsonObject, Result>();

  async function prepare(inputs: Input[]): Promise<Write[]> {
    const writes: Write[] = [];
    for (const input of inputs) writes.push(await writer.prepare(input));
    return writes;
  }

  /** Nothing is installed until all are judged, so their order cannot matter. A refused update leaves the old object. */
  async function settle(writes: Write[]): Promise<void> {
    for (const write of writes) results.set(write.input.value, await writer.send(write));
    for (const { input, request } of writes) {
      const settled = results.get(input.value)?.object ?? request.oldObject;
      if (settled) catalog.add(settled);
    }
  }

  /** Namespaces, roles and params can each be needed to judge the others, so they are put in place unjudged. */
  function stage(writes: Write[]): Write[] {
    for (const { identity, request, resource, refusal } of writes)
      if (request.object && resource && !refusal) catalog.add(inNamespace(request.object, identity.namespace));
    return writes;
  }

  const found = find(scan, FIXED);
  await settle(await prepare(only(found, [Kinds.policy, Kinds.binding])));
  const context = await prepare([...only(found, CONTEXT), ...find(scan, await paramKinds(catalog))]);
  const builtin = stage(context.filter(({ resource }) => resource?.builtin));
  await settle(await prepare(only(found, [Kinds.crd])));
  const custom = stage(await prepare(context.filter(({ resource }) => !resource?.builtin).map(({ input }) => input)));
  await settle([...builtin, ...custom]);
  return results;
}
