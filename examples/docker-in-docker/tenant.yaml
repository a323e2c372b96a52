apiVersion: actions-gateway.com/v2beta1
kind: ActionsGateway
metadata:
  name: acme
  namespace: team-d
spec:
  githubURL: https://github.com/acme
  credentials:
    type: GitHubApp
    githubApp:
      name: acme-github-app
---
apiVersion: actions-gateway.com/v2beta1
kind: RunnerSet
metadata:
  name: docker
  namespace: team-d
spec:
  gatewayRef:
    name: acme
  templateRef:
    kind: ClusterRunnerTemplate
    name: dind
  runnerLabels: [docker]
  maxWorkers: 10
