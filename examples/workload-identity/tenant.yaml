# The App's private key stays in Vault, which signs for the AGC's ServiceAccount, acme-agc.
apiVersion: v1
kind: Namespace
metadata:
  name: team-e
  labels:
    actions-gateway.com/tenant: managed
---
apiVersion: actions-gateway.com/v2beta1
kind: ActionsGateway
metadata:
  name: acme
  namespace: team-e
spec:
  githubURL: https://github.com/acme
  credentials:
    type: WorkloadIdentity
    workloadIdentity:
      appId: 123456
      installationId: 78901234
      signer:
        provider: Vault
        vault:
          address: https://vault.vault.svc:8200
          keyName: acme-github-app
          auth:
            role: team-e
          networkPolicy:
            namespaceSelector:
              matchLabels:
                kubernetes.io/metadata.name: vault
