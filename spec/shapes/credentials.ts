import { cel, s } from "actions-gateway/spec";

const vaultPeer = s
  .object({
    cidr: s
      .string()
      .maxLength(43)
      .pattern(/^(([0-9]{1,3}\.){3}[0-9]{1,3}\/[0-9]{1,2}|[0-9a-fA-F:]+\/[0-9]{1,3})$/)
      .doc("The range of a Vault outside the cluster."),
    podSelector: s.core("LabelSelector").doc("The pods of a Vault inside the cluster."),
    namespaceSelector: s.core("LabelSelector").doc("Their namespaces."),
    port: s.int32().range(1, 65535).doc("Vault's port: that of `address` when unset."),
  })
  .rule(
    cel`(has(self.cidr) && self.cidr != '') != (has(self.podSelector) || has(self.namespaceSelector))`,
    "set either cidr, or podSelector and/or namespaceSelector",
  )
  .named("VaultPeer")
  .doc("Opens the AGC's NetworkPolicy towards Vault. Without it you supply a policy that does.");

const vault = s
  .object({
    address: s
      .string()
      .length(1, 2048)
      .pattern("^https?://")
      .required()
      .doc("The Vault server. The AGC refuses plain http."),
    keyName: s.string().length(1, 255).required().doc("The transit key that holds the App's private key."),
    transitMount: s.string().maxLength(255).default("transit").doc("The path of the transit engine."),
    auth: s
      .object({
        role: s.string().length(1, 255).required().doc("The Vault role bound to the AGC's ServiceAccount."),
        mount: s.string().maxLength(255).default("kubernetes").doc("The path of the Kubernetes auth method."),
      })
      .required()
      .doc("How the AGC signs in to Vault."),
    networkPolicy: vaultPeer,
  })
  .named("VaultSigner")
  .doc("Signs with HashiCorp Vault's transit engine.");

const workloadIdentity = s
  .object({
    appId: s.int64().min(1).required().doc("The GitHub App's id."),
    installationId: s.int64().min(1).required().doc("The id of its installation."),
    signer: s
      .union("provider", { Vault: { vault } }, "The kind of signer.")
      .required()
      .doc("The service that signs as the App."),
  })
  .named("WorkloadIdentity")
  .doc("A GitHub App whose private key never enters the cluster.");

const githubApp = s
  .object({
    name: s.string().length(1, 253).required().doc("A Secret in the same namespace. Change it to rotate the key."),
  })
  .references({ kind: "Secret", group: "" })
  .doc("The Secret with the GitHub App's `appId`, `installationId` and `privateKey`.");

export const credentials = s
  .union("type", { GitHubApp: { githubApp }, WorkloadIdentity: { workloadIdentity } }, "The kind of credential.")
  .named("Credentials")
  .doc("How the gateway signs in to GitHub.");
