# Only the platform can offer a privileged pod, and only to namespaces that it has granted the profile.
apiVersion: v1
kind: Namespace
metadata:
  name: team-d
  labels:
    actions-gateway.com/tenant: managed
    actions-gateway.com/privileged-profile: allowed
    actions-gateway.com/security-profile: privileged
---
apiVersion: actions-gateway.com/v2beta1
kind: ClusterRunnerTemplate
metadata:
  name: dind
spec:
  podTemplate:
    spec:
      # A native sidecar ends with the runner, so the pod does too.
      initContainers:
        - name: dind
          image: docker:28-dind
          args: [dockerd, --host=unix:///run/dind/docker.sock, --group=123]
          restartPolicy: Always
          securityContext:
            privileged: true
          startupProbe:
            exec:
              command: [docker, --host=unix:///run/dind/docker.sock, info]
            periodSeconds: 2
            failureThreshold: 60
          volumeMounts: &shared
            - { name: socket, mountPath: /run/dind }
            - { name: work, mountPath: /home/runner/_work }
      containers:
        - name: runner
          env:
            - { name: DOCKER_HOST, value: "unix:///run/dind/docker.sock" }
          volumeMounts: *shared
      volumes:
        - { name: socket, emptyDir: {} }
        - { name: work, emptyDir: {} }
