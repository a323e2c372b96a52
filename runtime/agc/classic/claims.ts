import { Classic, DataKeys } from "../../../generated/constants.ts";
import { Names } from "../../../generated/names.ts";
import { type Secret, secrets } from "../../kube/builtin.ts";
import { tolerate } from "../../kube/errors.ts";
import type { FleetHost, JobIdentity } from "../types.ts";
import { encode, fleetSecret, textOf } from "./secrets.ts";
import type { Conclusion, Lock } from "./wire/run-service.ts";

export interface Ending {
  conclusion: Conclusion;
  /** GitHub has yet to hear it, from the AGC. A `problem` goes with it. */
  unreported?: boolean;
  problem?: string;
  /** GitHub took the job back, and may deliver it anew. */
  released?: boolean;
}

export interface ClaimState {
  /** The id of the runner that won. */
  runnerId: number;
  lock: Lock;
  job: JobIdentity;
  /** Further deliveries of the same job. The winner renews and completes them. */
  duplicates: { runnerId: number; lock: Lock }[];
  ending?: Ending & { at: number };
}

/** What a worker pod is made from. A claim holds it until the pod exists. */
export interface Work {
  payload: string;
  jitConfig: string;
}

export interface Claim extends ClaimState {
  name: string;
  uid: string;
  createdAt: number;
  work: Work | undefined;
}

export function readClaim(secret: Secret): Claim | undefined {
  const { name, uid = "", labels, creationTimestamp = "" } = secret.metadata;
  if (labels?.[Classic.claimLabel] === undefined) return undefined;
  const payload = textOf(secret, DataKeys.payload);
  const work = payload ? { payload, jitConfig: textOf(secret, DataKeys.jitConfig) } : undefined;
  try {
    const state = JSON.parse(textOf(secret, Classic.claim)) as ClaimState;
    const whole = state.lock.url && Array.isArray(state.duplicates);
    return whole ? { ...state, name, uid, createdAt: Date.parse(creationTimestamp), work } : undefined;
  } catch {
    return undefined;
  }
}

const dataOf = ({ runnerId, lock, job, duplicates, ending }: ClaimState, work: Work | undefined) => ({
  [Classic.claim]: JSON.stringify({ runnerId, lock, job, duplicates, ending }),
  [DataKeys.payload]: work?.payload,
  [DataKeys.jitConfig]: work?.jitConfig,
});

/**
 * One Secret per job, named after it. GitHub may give a job to several runners, even those of two AGCs during a
 * migration, and whoever creates the Secret runs it. It is also what a restarted AGC resumes from.
 */
export class Claims {
  readonly #host: FleetHost;

  constructor(host: FleetHost) {
    this.#host = host;
  }

  /** Gives the job's claim, which is the caller's if it has the caller's `runnerId`. Repeating it changes nothing. */
  async enter(key: string, state: ClaimState, work: Work, duplicate: Lock): Promise<Claim> {
    const { runnerId } = state;
    const name = Names.classicClaim(key);
    const secret = fleetSecret(this.#host, name, { [Classic.claimLabel]: state.lock.planId }, dataOf(state, work));
    const created = await this.#host.agc.client.create(secrets, secret).catch(tolerate(409));
    const claim = created
      ? readClaim(created)
      : await this.update(name, (found) =>
          found.ending || [found, ...found.duplicates].some((each) => each.runnerId === runnerId)
            ? undefined
            : { duplicates: [...found.duplicates, { runnerId, lock: duplicate }] },
        );
    if (!claim) throw new Error(`the Secret ${name} is being deleted, or is not a claim`);
    return claim;
  }

  /** Those of the whole namespace, as they are stored now. */
  async list(): Promise<Claim[]> {
    const { client, config } = this.#host.agc;
    const stored = await client.list(secrets, { namespace: config.namespace, labelSelector: Classic.claimLabel });
    return stored.flatMap((secret) => readClaim(secret) ?? []);
  }

  get(name: string): Promise<Claim | undefined> {
    return this.update(name, () => undefined);
  }

  /** Applies `change` to the claim as it is stored, and gives the outcome, or undefined if the claim is gone. */
  async update(name: string, change: (claim: Claim) => Partial<Claim> | undefined): Promise<Claim | undefined> {
    const { client, config } = this.#host.agc;
    for (;;) {
      const secret = await client.get(secrets, { namespace: config.namespace, name });
      const stored = secret && readClaim(secret);
      const changes = stored && change(stored);
      if (!changes) return stored;
      const claim = { ...stored, ...changes };
      const data = encode(dataOf(claim, claim.work));
      if (await client.replace(secrets, { ...secret, data }).catch(tolerate(404, 409))) return claim;
    }
  }

  async remove({ name, uid }: Claim): Promise<void> {
    const { client, config } = this.#host.agc;
    await client.delete(secrets, { namespace: config.namespace, name }, { uid }).catch(tolerate(409));
  }
}
