import { constants } from "actions-gateway/spec";

const KEY = "user.incus-gh-runner.";

export const IncusKeys = constants("Config keys that the Incus runner writes on its instances.", {
  prefix: [KEY, "What they all start with. A profile may set no such key."],
  owner: [`${KEY}owner`, "The controller's incus.owner. Only exact matches are counted or deleted."],
  correlationId: [`${KEY}correlation-id`, "The UUID in the instance's name."],
  createdAt: [`${KEY}created-at`, "When the controller asked for it."],
  image: [`${KEY}image`, "The image's full fingerprint."],
  imageReference: [`${KEY}image-reference`, "The image as configured."],
  profiles: [`${KEY}profiles`, "JSON: the name and digest of each profile that was copied in."],
  launchDigest: [`${KEY}launch-configuration-sha256`, "The digest of everything it was launched with."],
  runnerId: [`${KEY}jit-runner-id`, "Its runner's id at GitHub."],
  runnerName: [`${KEY}jit-runner-name`, "Its runner's name at GitHub."],
  scaleSetId: [`${KEY}jit-scale-set-id`, "Its scale set's id."],
  instanceUuid: [`${KEY}instance-uuid`, "Its volatile.uuid when it was registered. A copy of it has another."],
});

export const IncusGuest = constants("Files through which the Incus runner and a guest talk.", {
  payload: ["/run/incus-gh-runner/payload.json", "The runner's JIT config. The guest deletes it."],
  payloadReady: ["/run/incus-gh-runner/payload.ready", "Written after the payload. It starts the guest's service."],
  status: ["/run/incus-gh-runner/status.json", "The guest's state."],
  proof: ["/run/incus-gh-runner-proof/job-proof.dsse.json", "The job's proof."],
  proofReady: ["/run/incus-gh-runner-proof/job-proof.ready", "Written after the proof, which is final from then."],
});

export const IncusRunner = constants("Fixed values of the Incus runner.", {
  namePrefix: ["incus-gh-runner-", "An instance's name, and its runner's, is this and a UUID."],
  configFile: ["/etc/incus-gh-runner/config.yaml", "Read, if it exists, when --config is not given."],
  stateDir: ["/run/incus-gh-runner-controller", "The systemd unit's state_dir, where status looks by default."],
  validateSocket: ["/var/lib/incus/unix.socket", "The socket that validate reads by default."],
  proofType: ["application/vnd.meigma.incus-gh-runner.job-provenance.v1+json", "A proof's DSSE payload type."],
  proofClaim: ["github_job_started_for_jit_runner_provisioned_to_incus_vm", "What a proof attests."],
});
