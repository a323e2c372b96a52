# One proxy pool for several tenants. Its owner names who may use it.
apiVersion: v1
kind: Namespace
metadata:
  name: egress
  labels:
    actions-gateway.com/tenant: managed
    actions-gateway.com/security-profile: restricted
---
apiVersion: actions-gateway.com/v2beta1
kind: EgressProxy
metadata:
  name: shared
  namespace: egress
spec:
  minReplicas: 2
  maxReplicas: 10
  sharing:
    allowedNamespaces: [team-c]
