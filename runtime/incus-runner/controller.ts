import { parseDuration } from "../process/duration.ts";
import type { Logger } from "../process/logger.ts";
import { aborted } from "../process/program.ts";
import { withDeadline } from "../scaler/deadline.ts";
import { Scaler } from "../scaler/scaler.ts";
import type { Policy } from "../scaler/types.ts";
import { BUILD } from "./build.ts";
import { type Config, proofSettings, socketPath } from "./config.ts";
import { connectGitHub, ensureScaleSet, openFirstSession, SESSION_OWNER } from "./connect.ts";
import { Diagnostics } from "./diagnostics.ts";
import { IncusBackend } from "./incus/backend.ts";
import { Incus } from "./incus/client.ts";
import type { Machine } from "./incus/fleet.ts";
import { atMost } from "./incus/guests.ts";
import { Ownership } from "./incus/ownership.ts";
import { preflight } from "./incus/preflight.ts";
import { readKey } from "./proof/envelope.ts";
import { proofQueue } from "./proof/queue.ts";
import { stateWriter } from "./state-file.ts";
import { startTelemetry } from "./telemetry.ts";
import { Wedged, watchOver } from "./watchdog.ts";

function policyOf({ capacity, concurrency, incus, timeouts, github, retry }: Config) {
  const bootstrapMs = parseDuration(incus.bootstrap_timeout);
  return {
    minRunners: capacity.min_runners,
    maxRunners: capacity.max_runners,
    concurrency: concurrency.incus_operations,
    scaleDown: "known-idle",
    startTimeoutMs: bootstrapMs,
    connectTimeoutMs: bootstrapMs,
    // A guest ends by itself once its runner is deregistered. These are for one that hangs instead.
    fenceGraceMs: bootstrapMs,
    exitGraceMs: bootstrapMs,
    auditIntervalMs: Math.min(bootstrapMs, 60_000),
    operationTimeoutMs: parseDuration(timeouts.incus_operation),
    pollTimeoutMs: parseDuration(github.message_poll_timeout),
    retry: { initialMs: parseDuration(retry.initial), maxMs: parseDuration(retry.maximum) },
  } satisfies Partial<Policy>;
}

/** Throws at once for whatever is wrong at the start. After that it rides out failures, unless it is wedged. */
export async function runController(config: Config, log: Logger, signal: AbortSignal): Promise<void> {
  const drainAsked = new Promise((resolve) => process.on("SIGUSR2", resolve));
  const policy = policyOf(config);
  const shutdownMs = parseDuration(config.timeouts.shutdown);
  const { project, owner, image, instance_type: instanceType, diagnostics_dir } = config.incus;
  const proofs = proofSettings(config);
  const signer = proofs && { hostId: proofs.hostId, key: readKey(proofs.keyFile, "PRIVATE") };
  const github = connectGitHub(config, policy.retry, process.env);
  const saveState = config.state_dir ? stateWriter(config, log) : undefined;
  const telemetry = await startTelemetry(config.metrics.listen, log);
  const diagnostics = diagnostics_dir ? new Diagnostics(diagnostics_dir) : undefined;
  await diagnostics?.prepare().catch((err: unknown) => log.warn({ err }, "console logs cannot be kept"));

  const incus = new Incus(socketPath(config, process.env), project);
  const ownership = new Ownership(incus, owner, instanceType);
  const launch = await withDeadline(policy.operationTimeoutMs, signal, (limit) =>
    preflight(incus, config.incus, limit),
  );
  if (instanceType === "container") log.warn("jobs run in containers, which isolate less than virtual machines");
  let scaleSet = await ensureScaleSet(github, config, signal);
  const firstSession = await openFirstSession(github, config, {
    scaleSetId: scaleSet.id,
    delays: policy.retry,
    log,
    signal,
  });

  const prove =
    signer &&
    proofQueue(
      { ...signer, incus, ownership, instanceType },
      { limit: Math.max(1, policy.maxRunners), log, onOutcome: (outcome) => telemetry.proof(outcome) },
    );

  const intervalMs = parseDuration(config.reconcile_interval);
  const bootstrapMs = policy.startTimeoutMs;
  const machines = new IncusBackend({
    incus,
    ownership,
    launch,
    imageReference: image,
    bootstrapMs,
    intervalMs,
    diagnostics,
    log,
  });
  const { backend, wedged } = watchOver<Machine>(machines, policy.operationTimeoutMs + shutdownMs);
  const scaler: Scaler<Machine> = new Scaler({
    github,
    backend,
    policy,
    log,
    firstSession,
    owner: SESSION_OWNER,
    findScaleSet: async (stop) => (scaleSet = await ensureScaleSet(github, config, stop)),
    onEvent(event) {
      telemetry.event(event);
      if (event.type === "retired") machines.fleet.awaitEnd(event.name);
    },
    async onJob(job) {
      telemetry.job(job);
      if (job.type !== "JobStarted") return;
      log.info(
        { runner: job.runnerName, job: job.jobId, repository: `${job.owner}/${job.repository}` },
        "a job started",
      );
      const machine = machines.fleet.identityOf(job.runnerName);
      if (machine) await prove?.({ job, scaleSet, machine });
    },
    onStatus(status) {
      telemetry.status(status, machines.drift !== undefined);
      saveState?.(status.session, () => scaler.runners());
    },
  });
  log.info({ ...BUILD, scaleSet: scaleSet.name, project, image: launch.fingerprint }, "started");

  const drained = drainAsked.then(async () => {
    log.info("draining: idle runners go now, and busy ones after their jobs");
    scaler.setMode("drain");
    await scaler.empty();
    log.info("drained");
  });
  let isClean: boolean;
  try {
    await Promise.race([aborted(signal), drained, wedged]);
  } finally {
    [isClean] = await Promise.all([scaler.stop(shutdownMs), atMost(shutdownMs, machines.settle())]);
  }
  if (!isClean) throw new Wedged("wedged: operations did not end within twice timeouts.shutdown");
}
