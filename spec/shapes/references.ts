import { s } from "actions-gateway/spec";
import { Limits, RunnerDefaults } from "../constants.ts";

const name = s.string().length(1, Limits.nameLength).required();
const templateKind = s.enum("RunnerTemplate", "ClusterRunnerTemplate");
const ignoredKind = templateKind.doc("Has no effect on this reference.");

export const gatewayRef = s
  .object({ name: name.doc("An ActionsGateway in the same namespace."), kind: ignoredKind })
  .named("GatewayReference")
  .references({ kind: "ActionsGateway" });

export const templateRef = s
  .object({
    name: name.doc("A RunnerTemplate in the same namespace, or a ClusterRunnerTemplate."),
    kind: templateKind.doc("Which of the two it is.").assumed(RunnerDefaults.templateKind),
  })
  .named("TemplateReference")
  .references({ kind: RunnerDefaults.templateKind, kindField: "kind" });

const proxyFields = {
  name: name.doc("An EgressProxy."),
  namespace: s
    .string()
    .maxLength(63)
    .pattern(/^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$/)
    .doc(
      "The proxy's namespace, when it is another one.",
      "That proxy must list this namespace in `spec.sharing.allowedNamespaces`.",
    ),
};
const proxyTarget = { kind: "EgressProxy", namespaceField: "namespace" };

export const defaultProxyRef = s.object(proxyFields).named("ProxyReference").references(proxyTarget);

export const proxyRef = s.object({ ...proxyFields, kind: ignoredKind }).references(proxyTarget);

export const referencedBy = s
  .list(
    s
      .object({
        kind: s.enum("ActionsGateway", "RunnerSet").required().doc("The kind of the object."),
        namespace: s.string().required().doc("Its namespace."),
        name: s.string().required().doc("Its name."),
      })
      .named("Referrer"),
  )
  .atomic()
  .doc("The gateways and sets that use this object. They do not keep it from being deleted.");
