import { type ChartContent, type Late, when } from "actions-gateway/spec";
import { agcClusterRules, agcTenantRules } from "../components/agc.ts";
import { gmcClusterRules, gmcLeaseRules, gmcMetricsRules } from "../components/gmc.ts";
import { allow, type RbacRule } from "../components/shared.ts";
import { Install } from "../constants.ts";
import { clusterObject, localObject } from "./objects.ts";
import { gmcName, prefixed, release, retiredWebhooks, values } from "./values.ts";

const GROUP = "rbac.authorization.k8s.io";
const V1 = `${GROUP}/v1`;

type Rule = Omit<RbacRule, "resourceNames"> & { resourceNames?: Late<string>[] };

const rulesOf = (rules: Rule[]) => ({ rules: rules.map((rule) => ({ ...rule })) });

const clusterRole = (name: Late<string>, rules: RbacRule[]) => clusterObject(V1, "ClusterRole", name, rulesOf(rules));

/** A role, and its binding to the GMC. */
function grant(kind: "Role" | "ClusterRole", name: string, rules: Rule[]): ChartContent {
  const object = kind === "Role" ? localObject : clusterObject;
  return [
    object(V1, kind, prefixed(`${name}-role`), rulesOf(rules)),
    object(V1, `${kind}Binding`, prefixed(`${name}-rolebinding`), {
      roleRef: { apiGroup: GROUP, kind, name: prefixed(`${name}-role`) },
      subjects: [{ kind: "ServiceAccount", name: gmcName, namespace: release.namespace }],
    }),
  ];
}

export const rbac: ChartContent = [
  localObject("v1", "ServiceAccount", gmcName),
  grant("ClusterRole", "manager", [
    ...gmcClusterRules,
    {
      ...allow(["get", "delete"], "admissionregistration.k8s.io", "validatingwebhookconfigurations"),
      resourceNames: [retiredWebhooks],
    },
  ]),
  when(values.leaderElection.enabled, grant("Role", "leader-election", gmcLeaseRules)),
  when(values.metrics.enabled, [
    grant("ClusterRole", "metrics-auth", gmcMetricsRules),
    clusterObject(V1, "ClusterRole", prefixed("metrics-reader"), {
      rules: [{ nonResourceURLs: ["/metrics"], verbs: ["get"] }],
    }),
  ]),
  clusterRole(Install.agcRole, agcTenantRules),
  clusterRole(Install.templateReaderRole, agcClusterRules),
];
