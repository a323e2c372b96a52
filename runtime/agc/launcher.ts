import { DataKeys, Paths, WorkerDefaults } from "../../generated/constants.ts";

// Worker images are the user's own and hold nothing of ours, so what runs before the runner is inline shell.

/** Enters the runner's directory, adds the private authorities to the image's own, and becomes its arguments. */
export const PRELUDE = `trap 'exit 143' TERM INT
cd "\${RUNNER_HOME_DIR:-${WorkerDefaults.home}}" || exit 1
if [ -n "$PROXY_CA_CERT_PATH$GITHUB_CA_CERT_PATH" ]; then
  bundle=$PWD/proxy-ca-bundle.crt
  for roots in "$SSL_CERT_FILE" /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/cert.pem ""; do
    [ -r "$roots" ] && break
  done
  [ -r "$NODE_EXTRA_CA_CERTS" ] || NODE_EXTRA_CA_CERTS=
  for file in "$roots" "$NODE_EXTRA_CA_CERTS" "$PROXY_CA_CERT_PATH" "$GITHUB_CA_CERT_PATH"; do
    [ -z "$file" ] || { cat "$file" && echo; } || exit 1
  done >"$bundle" || exit 1
  export SSL_CERT_FILE="$bundle" NODE_EXTRA_CA_CERTS="$bundle"
  export GIT_SSL_CAINFO="\${GIT_SSL_CAINFO:-$bundle}" GIT_PROXY_SSL_CAINFO="\${GIT_PROXY_SSL_CAINFO:-$bundle}"
  export REQUESTS_CA_BUNDLE="\${REQUESTS_CA_BUNDLE:-$bundle}"
  # No variable tells curl what to trust for a proxy.
  [ -z "$PROXY_CA_CERT_PATH" ] || printf '\\nproxy-cacert = "%s"\\n' "$PROXY_CA_CERT_PATH" >>.curlrc
  export CURL_HOME="\${CURL_HOME:-$PWD}"
fi
exec "$@"`;

export const GITHUB_CA_FILE = `${Paths.githubCa}/${DataKeys.ca}`;
export const PROXY_CA_FILE = `${Paths.proxyCa}/${DataKeys.certificate}`;

/** What the runner exits with when GitHub refuses its version. */
export const VERSION_REFUSED = 7;

/**
 * Runs GitHub's run.sh under a PID 1 that has its SIGTERM relay in place first. Job control keeps the child from
 * inheriting an ignored SIGINT, which is the signal that run.sh passes on.
 */
const RELAY = `stopping= runner= timer=
relay() {
  stopping=1
  [ -n "$runner" ] && [ -z "$timer" ] || return 0
  kill -TERM "$runner"
  set -m
  { sleep "\${WORKER_SHUTDOWN_GRACE:-25s}" && kill -KILL "$runner"; } >/dev/null 2>&1 &
  timer=$!
  set +m
}
trap relay TERM INT
config=$(cat "$PAYLOAD_SECRET_PATH/${DataKeys.jitConfig}") || exit 1
[ -z "$stopping" ] || exit 143
set -m
ACTIONS_RUNNER_INPUT_JITCONFIG=$config RUNNER_MANUALLY_TRAP_SIG=1 \\
  ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE=1 ./run.sh &
runner=$!
set +m
[ -z "$stopping" ] || relay
while kill -0 "$runner" 2>/dev/null; do wait "$runner"; done
wait "$runner"
code=$?
[ -z "$timer" ] || kill -- "-$timer" 2>/dev/null
exit $code`;

export const SCALE_SET_COMMAND = ["bash", "-c", RELAY];
