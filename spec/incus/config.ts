import { type Fields, format, s } from "actions-gateway/spec";
import { duration, nonBlank } from "./fields.ts";

const section = <F extends Fields>(fields: F) => s.object(fields).with({ default: {} });

const querySafe = () =>
  s
    .string()
    .pattern(String.raw`^[^\s\x00-\x1f\x7f-\x9f&#+%;]([^\x00-\x1f\x7f-\x9f&#+%;]*[^\s\x00-\x1f\x7f-\x9f&#+%;])?$`)
    .title("a name with no outer white space, no control character and none of & # + % ;");

const optionalText = () => s.string().default("");

const github = section({
  config_url: s.string().required().doc("`https://HOST/ORG` or `https://HOST/OWNER/REPO`."),
  scale_set: querySafe()
    .required()
    .doc("The scale set, created if missing. It is also the runners' one label, for `runs-on`."),
  runner_group: querySafe()
    .default("default")
    .doc("A repository must use `default`. An organization must name a group of its own."),
  message_poll_timeout: duration().default("0s").doc("Ends each poll early: at least 5s, or 0s to leave it to GitHub."),
  token_file: optionalText().doc("A file with a personal access token."),
  app: section({
    client_id: optionalText().doc("The GitHub App's client id."),
    installation_id: s.integer().min(0).default(0).doc("Its installation."),
    private_key_file: optionalText().doc("A file with its private key."),
  }).doc("A GitHub App. Set all three fields or none."),
});

const incus = section({
  socket: optionalText().doc(
    "When empty: `INCUS_SOCKET`, or `unix.socket` in `INCUS_DIR`, `/run/incus` or `/var/lib/incus`.",
  ),
  project: nonBlank().required().doc("The project that holds the runners."),
  image: nonBlank().required().doc("An alias or fingerprint in that project. It is resolved once, at start."),
  owner: nonBlank().required().doc("Marks this controller's instances. No two controllers may share one."),
  profiles: s.list(nonBlank()).default([]).doc("Copied onto each instance, in order. When empty, the image's."),
  instance_type: s
    .enum("virtual-machine", "container")
    .default("virtual-machine")
    .doc("Containers share the host's kernel, so they isolate less."),
  bootstrap_timeout: duration().default("5m").doc("How long an instance may take to start its runner."),
  diagnostics_dir: optionalText().doc("Where console logs are kept. Off when empty."),
});

export const config = format({
  name: "incus-config",
  envPrefix: "INCUS_GH_RUNNER_",
  flags: {
    "capacity.min_runners": "min-runners",
    "capacity.max_runners": "max-runners",
    "concurrency.incus_operations": "incus-operations",
    reconcile_interval: "reconcile-interval",
    "timeouts.incus_operation": "operation-timeout",
    "timeouts.shutdown": "shutdown-timeout",
  },
  schema: s
    .object({
      github,
      incus,
      job_proof: section({
        host_id: optionalText().doc("Names this host in its proofs."),
        signing_key_file: optionalText().doc("An Ed25519 private key in PKCS#8 PEM."),
      }).doc("Signed proofs that tie a job to its instance. Set both fields or neither."),
      capacity: section({
        min_runners: s.integer().min(0).default(0).doc("Idle runners kept ready beside the busy ones."),
        max_runners: s.integer().min(0).default(1).doc("The most instances at any time."),
      }),
      concurrency: section({
        incus_operations: s.integer().min(1).default(2).doc("Creations, fences and deletions in flight together."),
      }),
      reconcile_interval: duration().default("1s").doc("The pause between inventories. Demand never waits for it."),
      timeouts: section({
        incus_operation: duration().default("5m").doc("For one creation, deletion or inventory."),
        shutdown: duration().default("30s").doc("For operations to finish after SIGTERM, and again to be cancelled."),
      }),
      retry: section({
        initial: duration().default("1s").doc("The pause after a first failure. It doubles with each further one."),
        maximum: duration().default("30s").doc("The longest pause."),
      }),
      metrics: section({
        listen: optionalText().doc("`HOST:PORT` for `/metrics`, `/healthz` and `/readyz`. Off when empty."),
      }),
      state_dir: optionalText().doc(
        "A private folder for the session id and the running jobs. It makes recovery from a crash immediate,",
        "and lets `status` tell busy from ready. The systemd unit sets it.",
      ),
      log_level: s.enum("info", "debug").default("info").doc("How much is logged."),
    })
    .doc("The Incus runner's configuration file, in YAML. A flag wins over a variable, and a variable over the file."),
});
