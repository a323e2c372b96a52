import { DataKeys, Labels, Managers, V1Names } from "../../generated/constants.ts";
import { Names } from "../../generated/names.ts";
import { configMaps } from "../kube/builtin.ts";
import { hasCode } from "../kube/errors.ts";
import type { OwnerReference } from "../kube/objects.ts";
import { retry, sleep } from "../process/backoff.ts";
import type { Agc, JobIdentity } from "./types.ts";

/** A job that lost its pod, with what is needed to re-run it after its fleet is gone. */
export interface Loss extends Pick<JobIdentity, "runnerName" | "name" | "attempt"> {
  fleet: { name: string; uid: string; budget: number };
  /** No re-run before this. */
  dueAt: number;
  /** The AGC itself cancelled the run. */
  cancelled?: boolean;
}

export interface RunRecord {
  /** The attempts that the AGC has re-run, or was about to. */
  attempts: number[];
  losses: Loss[];
  touchedAt: number;
}

export interface State {
  /** By `owner/repository/id`. */
  runs: Record<string, RunRecord>;
  /** Runners that lost their pod before GitHub had said whether they had a job: when, by name. */
  runners: Record<string, number>;
  /** By the uid of the RunnerSet and the name of the scale set, with a slash between. */
  scaleSets: Record<string, { id: number; group: number; session?: string }>;
}

const RETRY = { initialMs: 200, maxMs: 10_000 };
/** A quota or a policy may forbid the ConfigMap for good. Jobs must not wait on that. */
const REFUSALS = [403, 413, 422];
const REFUSALS_BELIEVED = 5;
const WRITE_INTERVAL_MS = 50;

/** What must outlive the process and has no pod to carry it, in one ConfigMap that goes with the gateway. */
export class StateStore {
  readonly data: State = { runs: {}, runners: {}, scaleSets: {} };
  readonly #agc: Agc;
  readonly #signal: AbortSignal;
  readonly #name: { namespace: string; name: string };
  readonly #owners: () => OwnerReference[] | undefined;
  #written = JSON.stringify(this.data);
  #last: Promise<void> = Promise.resolve();
  #next: Promise<void> | undefined;

  constructor(agc: Agc, owners: () => OwnerReference[] | undefined, signal: AbortSignal) {
    const { namespace, gateway } = agc.config;
    this.#agc = agc;
    this.#owners = owners;
    this.#signal = signal;
    this.#name = { namespace, name: gateway ? Names.agcState(gateway) : V1Names.agcState };
  }

  async load(): Promise<void> {
    const stored = await this.#persist(() => this.#agc.client.get(configMaps, this.#name));
    try {
      const { runs, runners, scaleSets } = JSON.parse(stored?.data?.[DataKeys.agcState] ?? "{}") as Partial<State>;
      Object.assign(this.data, { runs: { ...runs }, runners: { ...runners }, scaleSets: { ...scaleSets } });
      this.#written = JSON.stringify(this.data);
    } catch (err) {
      this.#agc.log.error({ err, configMap: this.#name.name }, "the stored state is unreadable; starting without it");
    }
  }

  /** Resolves once `data` as it is now is stored, through any outage. Callers share writes, and need not wait. */
  save(): Promise<void> {
    if (this.#next) return this.#next;
    const next = this.#last.then(() => {
      this.#next = undefined;
      return this.#persist(() => this.#write()).catch((err: unknown) => {
        if (!hasCode(err, ...REFUSALS)) throw err;
        this.#agc.log.error({ err }, "the state cannot be stored, so a restart would forget pending re-runs");
      });
    });
    this.#last = next.then(
      () => sleep(WRITE_INTERVAL_MS),
      () => {},
    );
    this.#next = next;
    return next;
  }

  async #write(): Promise<void> {
    const text = JSON.stringify(this.data);
    if (text === this.#written) return;
    // After a failure the server may hold either text.
    this.#written = "";
    const ownerReferences = this.#owners()?.map(({ apiVersion, kind, name, uid }) => ({ apiVersion, kind, name, uid }));
    const metadata = { ...this.#name, labels: { [Labels.appManagedBy]: Managers.agc }, ownerReferences };
    await this.#agc.client.apply(configMaps, { metadata, data: { [DataKeys.agcState]: text } }, { force: true });
    this.#written = text;
  }

  #persist<T>(call: () => Promise<T>): Promise<T> {
    const onError = (err: unknown, failures: number) => {
      if (hasCode(err, ...REFUSALS) && failures >= REFUSALS_BELIEVED) throw err;
      this.#agc.log.warn({ err, configMap: this.#name.name }, "cannot reach the state");
    };
    return retry(call, { ...RETRY, signal: this.#signal, onError });
  }
}
