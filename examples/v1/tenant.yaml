# A whole tenant as one v1alpha1 object. `ag migrate -f` turns it into v2.
apiVersion: v1
kind: Namespace
metadata:
  name: team-f
  labels:
    actions-gateway.github.com/tenant: "true"
---
apiVersion: actions-gateway.github.com/v1alpha1
kind: ActionsGateway
metadata:
  name: acme
  namespace: team-f
spec:
  gitHubURL: https://github.com/acme
  gitHubAppRef:
    name: acme-github-app
  proxy:
    minReplicas: 2
    maxReplicas: 10
  runnerGroups:
    - runnerLabels: [linux, self-hosted]
      maxListeners: 10
      maxWorkers: 20
      podTemplate:
        spec:
          containers:
            - name: runner
              resources:
                requests: { cpu: "1", memory: 2Gi }
