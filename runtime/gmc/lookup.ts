import { Labels, Managers } from "../../generated/constants.ts";
import type { Client } from "../kube/client.ts";
import { type KubeObject, keyOf, type Log, nameOf, type Resource } from "../kube/objects.ts";
import { Watcher } from "../kube/watcher.ts";

interface LookupOptions<T, Answer> {
  log: Log;
  signal: AbortSignal;
  metadataOnly?: boolean;
  read(object: T | undefined): Answer;
  onChange(key: string): void;
}

/**
 * Answers about the few objects of a kind that tenants refer to, at no cost in memory for all the others. It lists
 * nothing: each object is read once, and a watch of names says when to read it again.
 */
export class Lookup<T extends KubeObject, Answer> extends Watcher<T> {
  readonly #options: LookupOptions<T, Answer>;
  readonly #answers = new Map<string, Promise<Answer>>();
  #started?: Promise<void>;

  constructor(client: Client, resource: Resource<T>, options: LookupOptions<T, Answer>) {
    const labelSelector = `${Labels.appManagedBy} notin (${Managers.gmc},${Managers.agc})`;
    super(client, resource, { log: options.log, labelSelector, metadataOnly: true });
    this.#options = options;
  }

  async get(key: string): Promise<Answer> {
    this.#started ??= this.start(this.#options.signal);
    await this.#started;
    const known = this.#answers.get(key);
    if (known) return known;
    const { metadataOnly } = this.#options;
    const { namespace, name } = nameOf(key);
    // The API server answers 400 rather than 404 for a name that no object can have.
    const found = /^[a-z0-9][a-z0-9.-]*$/.test(name)
      ? this.client.get(this.resource, { namespace, name }, { metadataOnly })
      : undefined;
    const answer = Promise.resolve(found).then((object) => this.#options.read(object));
    this.#answers.set(key, answer);
    answer.catch(() => this.forget(key));
    return answer;
  }

  forget(key: string): void {
    this.#answers.delete(key);
  }

  protected async snapshot(signal: AbortSignal): Promise<string> {
    // Only the list's version is wanted, so it asks for a name that nothing has.
    const nothing = { namespace: "default", fieldSelector: "metadata.name=-", metadataOnly: true, signal };
    let version = "";
    for await (const page of this.client.pages(this.resource, nothing)) version = page.metadata.resourceVersion;
    this.absent();
    return version;
  }

  protected absent(): void {
    for (const key of this.#answers.keys()) this.#expire(key);
  }

  protected changed(object: T): void {
    this.#expire(keyOf(object.metadata));
  }

  #expire(key: string): void {
    if (this.#answers.delete(key)) this.#options.onChange(key);
  }
}
