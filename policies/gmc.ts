import { type Cel, cel, on, type PolicyOptions, text } from "actions-gateway/spec";
import { gmcName, release } from "../spec/charts/values.ts";
import { gmcLeaseRules, gmcTenantRules } from "../spec/components/gmc.ts";
import type { RbacRule } from "../spec/components/shared.ts";
import { Groups, Install, Labels, Managers, Markers, PodSecurity } from "../spec/constants.ts";
import { runnerSet } from "../spec/kinds/runner-set.ts";
import { names } from "../spec/names.ts";
import { forbid, guard, isTenant, label, namespace, object, oldObject, unchanged, written } from "./shared.ts";

const isGmc = cel`request.userInfo.username == ${text`system:serviceaccount:${release.namespace}:${gmcName}`}`;
const byGmc = { "by-the-gmc": isGmc };

const OPERATIONS = { create: "CREATE", update: "UPDATE", patch: "UPDATE", delete: "DELETE" } as const;
const WRITES = ["CREATE", "UPDATE", "DELETE"] as const;

/** Matches the writes that these RBAC rules permit, so that a new permission is guarded from the start. */
function writesOf(rules: RbacRule[]): PolicyOptions["match"] {
  return rules.flatMap(({ apiGroups, resources, verbs, resourceNames }) => {
    const operations = new Set(
      Object.entries(OPERATIONS).flatMap(([verb, each]) => (verbs.includes(verb) ? [each] : [])),
    );
    if (operations.size === 0) return [];
    const narrowed = resourceNames ? { resourceNames } : {};
    return apiGroups.map((group) => on({ group, versions: ["*"], resources }, [...operations], narrowed));
  });
}

const sameMetadata = (...fields: string[]): Cel => unchanged(...fields.map((field) => `metadata.?${field}`));

/** Two maps differ at most in the keys that `mayDiffer`, an expression over `key`, accepts. */
const sameExcept = (now: Cel, before: Cel, mayDiffer: Cel): Cel => cel`
  ${now}.all(key, ${mayDiffer} || key in ${before} && ${now}[key] == ${before}[key])
  && ${before}.all(key, ${mayDiffer} || key in ${now})`;

const NOT_A_TENANT = `the GMC may write only in a namespace labelled ${written(Markers.tenant)}`;

export const namespaceGuard = guard("namespace-psa-guard", {
  doc: "The GMC changes nothing about a namespace but the Pod Security labels of a tenant.",
  match: [on({ group: "", resources: ["namespaces"] }, ["UPDATE"])],
  when: byGmc,
  variables: { labels: cel`object.metadata.?labels.orValue({})`, before: cel`oldObject.metadata.?labels.orValue({})` },
  checks: [
    forbid(isTenant(oldObject), NOT_A_TENANT),
    forbid(
      sameExcept(cel`variables.labels`, cel`variables.before`, cel`key.startsWith(${PodSecurity.labelPrefix})`),
      `the GMC may change only the ${PodSecurity.labelPrefix} labels of a namespace`,
    ),
    forbid(
      sameMetadata("annotations", "finalizers", "ownerReferences"),
      "the GMC may not change the annotations, finalizers or owners of a namespace",
    ),
  ],
});

const finalizersOf = (owner: Cel): Cel => cel`${owner}.metadata.?finalizers.orValue([])`;

export const tenantResourceGuard = guard("tenant-resource-guard", {
  doc: "The GMC writes only in tenant namespaces. Elsewhere it may keep its own Lease, certificate and ConfigMaps, and finish a teardown.",
  match: writesOf([...gmcTenantRules, ...gmcLeaseRules]),
  when: byGmc,
  variables: {
    resource: cel`request.resource.resource`,
    name: cel`(object == null ? oldObject : object).metadata.name`,
    isOwn: cel`request.namespace == ${release.namespace} && (
      variables.resource == 'leases' && variables.name == ${Install.lease}
      || variables.resource == 'secrets' && variables.name == ${Install.webhookSecret}
      || variables.resource == 'configmaps' && variables.name.startsWith(${Install.configMapPrefix}))`,
    // The next two let a gateway be deleted from a namespace that has lost its marker.
    deletesChild: cel`request.operation == 'DELETE'
      && ${label(oldObject, Labels.appManagedBy)}.orValue('') in ${[Managers.gmc, Managers.agc]}`,
    changesFinalizers: cel`request.operation == 'UPDATE' && request.resource.group in ${[Groups.v1, Groups.v2]}
      && ${unchanged("?spec")} && ${sameMetadata("labels", "annotations", "ownerReferences")}
      && ${finalizersOf(object)} != ${finalizersOf(oldObject)}
      && (variables.resource == 'actionsgateways' || ${finalizersOf(object)}.all(name, name in ${finalizersOf(oldObject)}))`,
  },
  checks: [
    forbid(
      cel`${isTenant(namespace)} || variables.isOwn || variables.deletesChild || variables.changesFinalizers`,
      NOT_A_TENANT,
      cel`[request.namespace + ' is not']`,
    ),
  ],
});

const [bindingStart = ""] = names.templateReaderBinding.literals;
const agcEnding = names.agc.literals.join("");

/** It gives the reader role to one AGC, and is named after that AGC's gateway. */
const isReaderBinding = (binding: Cel): Cel => cel`
  ${binding}.roleRef.name == ${Install.templateReaderRole} && size(${binding}.?subjects.orValue([])) == 1
  && ${binding}.subjects.all(subject, subject.kind == 'ServiceAccount'
    && ${binding}.metadata.name + ${agcEnding} == ${bindingStart} + dyn(subject)['namespace'] + '.' + subject.name)`;

export const bindingGuard = guard("cluster-binding-guard", {
  doc: "The only ClusterRoleBindings that the GMC writes let one AGC read ClusterRunnerTemplates.",
  match: [on({ group: "rbac.authorization.k8s.io", resources: ["clusterrolebindings"] }, [...WRITES])],
  when: byGmc,
  checks: [
    forbid(
      // A binding's role cannot change, so the GMC can mend or delete one whose subjects someone has edited.
      cel`object == null ? oldObject.roleRef.name == ${Install.templateReaderRole} : ${isReaderBinding(object)}`,
      `the GMC may bind only the ClusterRole ${Install.templateReaderRole}, and only to an AGC`,
    ),
  ],
});

const CA_PATH = ["spec", "conversion", "webhook", "clientConfig", "caBundle"];
const runnerSetCrd = `${runnerSet.options.plural}.${runnerSet.options.group}`;

const onlyCaDiffers = CA_PATH.slice(1).map((field, depth) => {
  const parent = (owner: string) => cel.raw(`dyn(${owner}).?${CA_PATH.slice(0, depth + 1).join(".?")}.orValue({})`);
  return sameExcept(parent("object"), parent("oldObject"), cel`key == ${field}`);
});

export const crdGuard = guard("crd-guard", {
  doc: "The GMC changes nothing about any CRD but the authority of RunnerSet's conversion webhook.",
  match: [
    on({ group: "apiextensions.k8s.io", versions: ["*"], resources: ["customresourcedefinitions"] }, [...WRITES]),
  ],
  when: byGmc,
  checks: [
    forbid(
      cel`request.operation == 'UPDATE' && request.name == ${runnerSetCrd}
        && ${sameMetadata("labels", "annotations", "finalizers", "ownerReferences")} && ${cel.all(onlyCaDiffers)}`,
      `the GMC may change only ${CA_PATH.join(".")} of the CRD ${runnerSetCrd}`,
    ),
  ],
});

export const webhookGuard = guard("webhook-guard", {
  doc: "The GMC deletes only validating webhooks that call its own Service, where nothing answers them.",
  match: [on({ group: "admissionregistration.k8s.io", resources: ["validatingwebhookconfigurations"] }, ["DELETE"])],
  when: byGmc,
  checks: [
    forbid(
      cel`oldObject.?webhooks.orValue([]).all(hook, has(hook.clientConfig.service)
        && hook.clientConfig.service.name == ${Install.webhookService}
        && dyn(hook.clientConfig.service)['namespace'] == ${release.namespace})`,
      "the GMC may delete only webhooks that call the GMC",
    ),
  ],
});

export const verdictGuard = guard("verdict-guard", {
  doc: "Only the GMC writes the ConfigMaps that AGCs and proxies trust: verdicts, proxy certificates and allowlists.",
  match: [on({ group: "", resources: ["configmaps"] })],
  when: { "reserved-name": cel`object.metadata.name.startsWith(${Install.configMapPrefix})` },
  checks: [
    forbid(
      // The garbage collector edits owners and finalizers.
      cel`${isGmc} || oldObject != null && ${unchanged("?data", "?binaryData", "?immutable", "metadata.?labels")}`,
      `only the GMC may write a ConfigMap whose name starts with ${Install.configMapPrefix}`,
    ),
  ],
});
