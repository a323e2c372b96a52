import { IncusKeys } from "../../../generated/constants.ts";
import { type Incus, type Instance, instancePath, missing } from "./client.ts";

/** A name can be reused. The UUID, which Incus makes, cannot. */
export interface Identity {
  name: string;
  uuid: string;
}

export const uuidOf = (instance: Instance): string => instance.config["volatile.uuid"] ?? "";

export const isRunning = ({ status }: Instance): boolean => status === "Running" || status === "Ready";

/** Decides which instances are this controller's. It guards against mistakes: any project member can set the marker. */
export class Ownership {
  readonly owner: string;
  readonly #incus: Incus;
  readonly #type: string;

  constructor(incus: Incus, owner: string, instanceType: string) {
    this.#incus = incus;
    this.owner = owner;
    this.#type = instanceType;
  }

  /** A copy of one of ours carries the marker too, but not the UUID that it was registered with. */
  #owns(instance: Instance): boolean {
    const uuid = uuidOf(instance);
    const { [IncusKeys.owner]: owner, [IncusKeys.instanceUuid]: bound = uuid } = instance.config;
    return owner === this.owner && uuid !== "" && bound === uuid;
  }

  async list(signal?: AbortSignal): Promise<Instance[]> {
    const all = await this.#incus.get<Instance[]>("/instances", signal, {
      recursion: "1",
      "instance-type": this.#type,
    });
    return all.filter((instance) => this.#owns(instance));
  }

  /** The instance as it is now, or undefined when it is gone, replaced or no longer ours. */
  async fetch({ name, uuid }: { name: string; uuid?: string }, signal: AbortSignal) {
    const instance = await this.#incus.get<Instance>(instancePath(name), signal).catch(missing);
    return instance && this.#owns(instance) && (uuid ?? uuidOf(instance)) === uuidOf(instance) ? instance : undefined;
  }

  async require(identity: { name: string; uuid?: string }, signal: AbortSignal) {
    const instance = await this.fetch(identity, signal);
    if (!instance) throw new Error(`${identity.name} was deleted or replaced`);
    return instance;
  }
}
