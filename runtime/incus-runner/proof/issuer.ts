import { createPublicKey, type KeyObject } from "node:crypto";
import { IncusGuest, IncusKeys, IncusRunner } from "../../../generated/constants.ts";
import type { IncusProof } from "../../../generated/formats/incus-proof.ts";
import type { JobMessage } from "../../github/messages.ts";
import { BUILD } from "../build.ts";
import type { Incus, Instance } from "../incus/client.ts";
import { isReserved, launchDigest, type ProfileReference } from "../incus/digests.ts";
import { type Identity, isRunning, type Ownership, uuidOf } from "../incus/ownership.ts";
import { MAX_PROOF_BYTES, signProof, verifyProof } from "./envelope.ts";

export interface Issuer {
  incus: Incus;
  ownership: Ownership;
  instanceType: string;
  hostId: string;
  key: KeyObject;
}

export interface StartedJob {
  job: JobMessage;
  scaleSet: { id: number; name: string };
  machine: Identity;
}

/** What the instance is, recomputed from the instance and checked against what was recorded at its creation. */
function describeMachine({ incus, instanceType }: Issuer, instance: Instance): IncusProof["machine"] {
  const { config, devices } = instance;
  const profiles = JSON.parse(config[IncusKeys.profiles] ?? "[]") as ProfileReference[];
  const fingerprint = config[IncusKeys.image] ?? "";
  const launched = Object.fromEntries(Object.entries(config).filter(([key]) => !isReserved(key)));
  const digest = launchDigest({ instanceType, fingerprint, profiles, config: launched, devices });
  if (digest !== config[IncusKeys.launchDigest] || instance.profiles.length > 0) {
    throw new Error("the instance's configuration has changed since its creation");
  }
  return {
    incus_project: incus.project,
    instance_name: instance.name,
    instance_uuid: uuidOf(instance),
    image_fingerprint: fingerprint,
    launch_configuration_sha256: digest,
    profiles,
  };
}

/** Signs that this job started on this instance, and gives the proof to the job. Doing it twice changes nothing. */
export async function issueProof(issuer: Issuer, started: StartedJob, signal: AbortSignal): Promise<void> {
  const { incus, ownership, hostId, key } = issuer;
  const { job, scaleSet, machine } = started;
  const { name, uuid } = machine;
  const current = async () => {
    const instance = await ownership.require(machine, signal);
    if (!isRunning(instance)) throw new Error("the instance is not running");
    return instance;
  };

  const instance = await current();
  const binding = {
    [IncusKeys.runnerId]: String(job.runnerId),
    [IncusKeys.runnerName]: job.runnerName,
    [IncusKeys.scaleSetId]: String(scaleSet.id),
    [IncusKeys.instanceUuid]: uuid,
  };
  const differing = Object.entries(binding).find(([field, value]) => instance.config[field] !== value);
  if (differing) throw new Error(`the instance's ${differing[0]} is not that of the job`);
  const described = describeMachine(issuer, instance);

  const read = (path: string) => incus.readFile(name, path, { maxBytes: MAX_PROOF_BYTES, signal });
  if (await read(IncusGuest.proofReady)) {
    const { proof } = verifyProof((await read(IncusGuest.proof)) ?? Buffer.of(), createPublicKey(key), hostId);
    const { github } = proof;
    if (github.job_id === job.jobId && github.runner_id === job.runnerId && proof.machine.instance_uuid === uuid)
      return;
    throw new Error("the instance already holds the proof of another job");
  }

  const envelope = signProof(
    {
      version: 1,
      claim: IncusRunner.proofClaim,
      issued_at: new Date().toISOString(),
      host: { id: hostId, controller_version: BUILD.version, controller_commit: BUILD.commit },
      github: {
        owner: job.owner,
        repository: job.repository,
        workflow_ref: job.workflowRef,
        workflow_run_id: job.runId,
        job_id: job.jobId,
        runner_request_id: job.requestId,
        runner_id: job.runnerId,
        runner_name: job.runnerName,
        event_name: job.eventName,
        scale_set_id: scaleSet.id,
        scale_set_name: scaleSet.name,
      },
      machine: described,
    },
    key,
  );
  await current();
  await incus.writeFile(name, IncusGuest.proof, envelope, "0444", signal);
  await current();
  await incus.writeFile(name, IncusGuest.proofReady, "", "0444", signal);
}
