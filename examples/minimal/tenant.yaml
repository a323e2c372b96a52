# The smallest tenant: jobs with `runs-on: linux` run in pods that reach GitHub directly.
# It needs the GitHub App's Secret:
#   kubectl -n team-a create secret generic acme-github-app \
#     --from-literal=appId=ID --from-literal=installationId=ID --from-file=privateKey=app.pem
apiVersion: v1
kind: Namespace
metadata:
  name: team-a
  labels:
    actions-gateway.com/tenant: managed
---
apiVersion: actions-gateway.com/v2beta1
kind: ActionsGateway
metadata:
  name: acme
  namespace: team-a
spec:
  githubURL: https://github.com/acme
  credentials:
    type: GitHubApp
    githubApp:
      name: acme-github-app
---
apiVersion: actions-gateway.com/v2beta1
kind: RunnerTemplate
metadata:
  name: default
  namespace: team-a
spec:
  podTemplate:
    spec:
      containers:
        - name: runner
          resources:
            requests: { cpu: "1", memory: 2Gi }
---
apiVersion: actions-gateway.com/v2beta1
kind: RunnerSet
metadata:
  name: linux
  namespace: team-a
spec:
  gatewayRef:
    name: acme
  templateRef:
    name: default
  runnerLabels: [linux]
  maxWorkers: 50
