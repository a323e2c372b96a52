# Editors can check this file against the package's generated/formats/incus-config.schema.json.
github:
  config_url: https://github.com/acme/app
  # What workflows put in runs-on.
  scale_set: incus-linux
  # With the GitHub App drop-in:
  # app:
  #   client_id: Iv23li0123456789abcd
  #   installation_id: 12345678

incus:
  project: github-runners
  profiles: [github-runner]
  image: github-runner
  owner: build-host-1
  # diagnostics_dir: /var/log/incus-gh-runner/diagnostics

capacity:
  min_runners: 1
  max_runners: 4

# With a job proof drop-in:
# job_proof:
#   host_id: build-host-1

# metrics:
#   listen: 127.0.0.1:9464
