import type { SecureContextOptions } from "node:tls";
import { isDeepStrictEqual } from "node:util";
import { DataKeys, Install } from "../../generated/constants.ts";
import { customResourceDefinitions, secrets } from "../kube/builtin.ts";
import { Cache } from "../kube/cache.ts";
import type { Client } from "../kube/client.ts";
import type { KubeObject, Log, Resource } from "../kube/objects.ts";
import { type Outcome, WorkQueue } from "../kube/queue.ts";
import { retry } from "../process/backoff.ts";
import type { Watched } from "../process/files.ts";
import { unbracketed } from "../process/ip.ts";
import { aborted } from "../process/program.ts";
import { RunnerSet } from "./api.ts";
import { decode, encode, renewSelfSigned, serviceHosts, tlsFacts } from "./certificates.ts";

const CRD = `${RunnerSet.plural}.${RunnerSet.group}`;

/**
 * The GMC's own certificate, shared by its replicas through a Secret and trusted through the RunnerSet CRD. Every
 * replica runs this, leader or not: each write is conditional on the version read, so they cannot undo one another.
 */
export async function manageCertificate(
  client: Client,
  options: { namespace: string; log: Log; signal: AbortSignal; injectIntoCrd: boolean },
): Promise<Watched<SecureContextOptions>> {
  const { namespace, log, signal, injectIntoCrd } = options;
  const name = { namespace, name: Install.webhookSecret };
  const secretCache = new Cache(client, secrets, { log, namespace, fieldSelector: `metadata.name=${name.name}` });
  const crdCache = new Cache(client, customResourceDefinitions, { log, fieldSelector: `metadata.name=${CRD}` });
  const listeners: ((context: SecureContextOptions) => void)[] = [];
  const watched = {
    current: {} as SecureContextOptions,
    onChange: (listener: (typeof listeners)[0]) => void listeners.push(listener),
  };
  const first = new AbortController();

  async function reconcile(): Promise<Outcome> {
    const crd = injectIntoCrd ? crdCache.get(CRD) : undefined;
    const target = crd?.spec?.conversion?.webhook?.clientConfig;
    // A CRD may give a URL in place of the Service, for a GMC that runs outside the cluster.
    const urlHost = target?.url ? [unbracketed(new URL(target.url).hostname)] : [];
    const hosts = [...new Set([...serviceHosts(Install.webhookService, namespace), ...urlHost])];
    const stored = secretCache.get(name);
    const now = Date.now();
    const pairs = renewSelfSigned(stored?.data, hosts, now);
    const facts = tlsFacts(pairs);
    const caBundle = encode(facts?.trust ?? "");
    const data = { ...pairs, [DataKeys.ca]: caBundle };
    if (!stored) secretCache.record(await client.create(secrets, { metadata: name, type: "kubernetes.io/tls", data }));
    else if (!isDeepStrictEqual(stored.data, data))
      secretCache.record(await client.replace(secrets, { ...stored, data }));

    const cert = decode(pairs[DataKeys.certificate]);
    if (cert !== watched.current.cert) {
      watched.current = { cert, key: decode(pairs[DataKeys.certificateKey]), ca: [], minVersion: "TLSv1.2" };
      for (const listener of listeners) listener(watched.current);
      first.abort();
    }
    if (crd && target && target.caBundle !== caBundle) {
      if (target.service && target.service.namespace !== namespace) {
        log.error({ crd: CRD, calls: target.service.namespace }, `render the CRD chart with --namespace ${namespace}`);
      } else {
        const spec = { conversion: { webhook: { clientConfig: { caBundle } } } };
        const patch = { metadata: { resourceVersion: crd.metadata.resourceVersion }, spec };
        crdCache.record(await client.patch(customResourceDefinitions, crd.metadata, patch));
      }
    }
    return facts && { againInMs: facts.dueAt - now };
  }

  const queue = new WorkQueue({ name: "webhook certificate", log, concurrency: 1, reconcile, maxBackoffMs: 5000 });
  for (const cache of [secretCache, crdCache]) cache.onChange(() => queue.add(CRD));
  await Promise.all([secretCache.start(signal), crdCache.start(signal)]);
  queue.add(CRD);
  queue.start();
  await Promise.race([aborted(first.signal), aborted(signal).then(() => queue.stop())]);
  signal.throwIfAborted();
  return watched;
}

interface WebhookConfiguration extends KubeObject {
  webhooks?: { clientConfig: { service?: { namespace: string; name: string } } }[];
}

const webhookConfigurations: Resource<WebhookConfiguration> = {
  apiVersion: "admissionregistration.k8s.io/v1",
  kind: "ValidatingWebhookConfiguration",
  plural: "validatingwebhookconfigurations",
  namespaced: false,
};

/** Validating webhooks that call the GMC get no answer, and so refuse every write to every gateway and set. */
export async function removeRetiredWebhooks(
  client: Client,
  { name, namespace, log, signal }: { name: string; namespace: string; log: Log; signal: AbortSignal },
): Promise<void> {
  async function remove(): Promise<void> {
    const found = await client.get(webhookConfigurations, { name });
    const callsOnlyUs = found?.webhooks?.every(
      ({ clientConfig: { service } }) => service?.namespace === namespace && service.name === Install.webhookService,
    );
    if (!found || !callsOnlyUs) return;
    await client.delete(webhookConfigurations, { name }, { resourceVersion: found.metadata.resourceVersion });
    log.info({ name }, "deleted a ValidatingWebhookConfiguration; CRD rules and admission policies make its checks");
  }
  const onError = (error: unknown) => log.warn({ name, error }, "cannot remove the retired validating webhooks");
  await retry(remove, { initialMs: 500, maxMs: 60_000, signal, onError }).catch(() => {});
}
