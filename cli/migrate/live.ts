import pLimit from "p-limit";
import type { UserInfo } from "../../codegen/admission/types.ts";
import { DEFINITION_KINDS } from "../../codegen/definitions/index.ts";
import { type JsonObject, listAt, stringAt, stringifyJson } from "../../codegen/json/index.ts";
import * as v1 from "../../generated/api/v1alpha1.ts";
import * as v2 from "../../generated/api/v2beta1.ts";
import { Groups } from "../../generated/constants.ts";
import { customResourceDefinitions, namespaces, secrets } from "../../runtime/kube/builtin.ts";
import type { Client } from "../../runtime/kube/client.ts";
import { hasCode, tolerate } from "../../runtime/kube/errors.ts";
import type { Resource } from "../../runtime/kube/objects.ts";
import type { Rules } from "./admit.ts";
import { asJson, type Found, type Wanted } from "./types.ts";
import type { Existing } from "./world.ts";

const PARALLEL_REQUESTS = 8;

export async function inParallel<T>(items: readonly T[], action: (item: T) => Promise<void>): Promise<void> {
  const limit = pLimit(PARALLEL_REQUESTS);
  await Promise.all(items.map((item) => limit(action, item)));
}

/** The storage version, which is served without the conversion webhook. */
export const V2_KINDS: Resource[] = [
  v2.ActionsGateway,
  v2.EgressProxy,
  v2.RunnerSet,
  v2.RunnerTemplate,
  v2.ClusterRunnerTemplate,
];

const list = async (client: Client, resource: Resource, namespace?: string): Promise<JsonObject[]> =>
  (await client.list(resource, { namespace })).map(asJson);

export async function readV1(client: Client, namespace: string | undefined): Promise<Found[]> {
  const lists = await Promise.all(
    [v1.ActionsGateway, v1.RunnerGroup].map((resource) => list(client, resource, namespace).catch(tolerate(404))),
  );
  if (!lists[0]) throw new Error(`the cluster does not serve ${v1.ActionsGateway.apiVersion}; is the context right?`);
  return lists.flatMap((objects = []) => objects.map((value) => ({ value })));
}

/** Reads the namespaces and v2 objects. With `everySet`, other namespaces' sets and gateways too, where allowed. */
export async function readExisting(
  client: Client,
  namespace: string | undefined,
  existing: Existing,
  everySet: boolean,
): Promise<void> {
  async function namespacesInScope(): Promise<object[]> {
    if (!namespace) return list(client, namespaces);
    const found = await client.get(namespaces, { name: namespace });
    if (!found) throw new Error(`the cluster has no namespace ${namespace}`);
    return [found];
  }
  async function objectsOf(resource: Resource): Promise<object[] | undefined> {
    // A tenant may not read these, and needs to only for a privileged pod, which it could not create either.
    if (!resource.namespaced) return list(client, resource).catch(tolerate(403, 404));
    const isWide = everySet && (resource === v2.RunnerSet || resource === v2.ActionsGateway);
    const wide = isWide ? await list(client, resource).catch(tolerate(403, 404)) : undefined;
    return wide ?? list(client, resource, namespace).catch(tolerate(404));
  }
  const lists = await Promise.all([namespacesInScope(), ...V2_KINDS.map(objectsOf)]);
  for (const objects of lists) for (const object of objects ?? []) existing.add(asJson(object));
}

/** Reads only the Secrets that the migration itself makes. */
export async function readSecrets(client: Client, wanted: readonly Wanted[], existing: Existing): Promise<void> {
  await inParallel(
    wanted.filter(({ object }) => object.kind === secrets.kind),
    async ({ object }) => {
      const secret = await client.get(secrets, object.metadata);
      if (secret) existing.add(asJson(secret));
    },
  );
}

/** Whether a policy can match anything that a migration writes. */
const isRelevant = (policy: JsonObject): boolean =>
  listAt(policy, "spec", "matchConstraints", "resourceRules").some((rule) => {
    const names = (field: string, ...any: string[]) => listAt(rule, field).some((each) => any.includes(each as string));
    return (
      names("apiGroups", "*", Groups.v2) ||
      (names("apiGroups", "") && names("resources", "*", "*/*", namespaces.plural, secrets.plural))
    );
  });

const RBAC_KINDS = ["Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"];

/** The params of the bound policies, with the CRDs of their kinds, and the roles if a policy asks the authorizer. */
async function readInputs(client: Client, policies: JsonObject[]): Promise<JsonObject[]> {
  const wanted = new Set<string>();
  for (const policy of policies) {
    const [apiVersion, kind] = ["apiVersion", "kind"].map((key) => stringAt(policy, "spec", "paramKind", key));
    if (kind) wanted.add(`${apiVersion} ${kind}`);
    if (/\bauthorizer\b/.test(stringifyJson(policy.spec)))
      for (const each of RBAC_KINDS) wanted.add(`rbac.authorization.k8s.io/v1 ${each}`);
  }
  const lists = [...wanted].map(async (type) => {
    const [apiVersion = "", kind = ""] = type.split(" ");
    const resource = await client.discover(apiVersion, kind);
    if (!resource) return [];
    const name = `${resource.plural}.${apiVersion.split("/")[0]}`;
    const crd = await client.get(customResourceDefinitions, { name });
    return [...(crd ? [asJson(crd)] : []), ...(await list(client, resource))];
  });
  return (await Promise.all(lists)).flat();
}

/** The cluster's v2 CRDs, the policies that bear on a migration, what those read, and who is asking. */
export async function readRules(client: Client): Promise<Rules> {
  const definitions = async (kind: string) => {
    const resource = DEFINITION_KINDS.find((each) => each.kind === kind);
    return resource ? list(client, { ...resource, namespaced: false }) : [];
  };
  try {
    const [all, bindings, review, ...crds] = await Promise.all([
      definitions("ValidatingAdmissionPolicy"),
      definitions("ValidatingAdmissionPolicyBinding"),
      client.request<{ status: { userInfo: UserInfo } }>("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {
        body: { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" },
      }),
      ...V2_KINDS.map(({ plural }) => client.get(customResourceDefinitions, { name: `${plural}.${Groups.v2}` })),
    ]);
    const bound = new Set(bindings.map((binding) => stringAt(binding, "spec", "policyName")));
    const policies = all.filter((policy) => isRelevant(policy) && bound.has(stringAt(policy, "metadata", "name")));
    const state = [...crds.flatMap((crd) => (crd ? [asJson(crd)] : [])), ...(await readInputs(client, policies))];
    return { policies: [...policies, ...bindings], state, user: review.status.userInfo };
  } catch (error) {
    if (!hasCode(error, 403)) throw error;
    throw new Error(`cannot read the cluster's policies, so pass the install's --values: ${error.message}`);
  }
}
