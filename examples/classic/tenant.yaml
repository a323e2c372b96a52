# A set with several labels, for `runs-on: [self-hosted, linux]`. That takes the Classic protocol and v2alpha1.
# It needs the GitHub App's Secret:
#   kubectl -n team-b create secret generic acme-github-app \
#     --from-literal=appId=ID --from-literal=installationId=ID --from-file=privateKey=app.pem
apiVersion: v1
kind: Namespace
metadata:
  name: team-b
  labels:
    actions-gateway.com/tenant: managed
---
apiVersion: actions-gateway.com/v2alpha1
kind: ActionsGateway
metadata:
  name: acme
  namespace: team-b
spec:
  githubURL: https://github.com/acme
  credentials:
    type: GitHubApp
    githubApp:
      name: acme-github-app
---
apiVersion: actions-gateway.com/v2alpha1
kind: RunnerTemplate
metadata:
  name: default
  namespace: team-b
spec:
  podTemplate:
    spec:
      containers:
        - name: runner
          resources:
            requests: { cpu: "1", memory: 2Gi }
---
apiVersion: actions-gateway.com/v2alpha1
kind: RunnerSet
metadata:
  name: linux
  namespace: team-b
spec:
  gatewayRef:
    name: acme
  templateRef:
    name: default
  acquisitionProtocol: Classic
  runnerLabels: [self-hosted, linux]
  maxListeners: 10 # also the most jobs at once
