# The AGC and every set of this gateway reach GitHub through the platform's pool.
apiVersion: v1
kind: Namespace
metadata:
  name: team-c
  labels:
    actions-gateway.com/tenant: managed
---
apiVersion: actions-gateway.com/v2beta1
kind: ActionsGateway
metadata:
  name: acme
  namespace: team-c
spec:
  githubURL: https://github.com/acme
  credentials:
    type: GitHubApp
    githubApp:
      name: acme-github-app
  defaultProxyRef:
    name: shared
    namespace: egress
  defaultTemplateRef:
    name: default
---
apiVersion: actions-gateway.com/v2beta1
kind: RunnerTemplate
metadata:
  name: default
  namespace: team-c
spec:
  podTemplate:
    metadata:
      labels:
        example.com/cost-centre: team-c
    spec:
      containers:
        - name: runner
---
apiVersion: actions-gateway.com/v2beta1
kind: RunnerSet
metadata:
  name: linux
  namespace: team-c
spec:
  gatewayRef:
    name: acme
  runnerLabels: [team-c-linux]
  minRunners: 2
  maxWorkers: 20
