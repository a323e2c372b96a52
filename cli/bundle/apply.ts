import { setTimeout as sleep } from "node:timers/promises";
import { differs } from "../../codegen/diff/change.ts";
import type { CustomResourceDefinition } from "../../codegen/kubernetes/definitions.ts";
import { Groups } from "../../generated/constants.ts";
import type { Client } from "../../runtime/kube/client.ts";
import { hasCode } from "../../runtime/kube/errors.ts";
import type { Resource } from "../../runtime/kube/objects.ts";
import { type LiveCrd, strandings } from "./stranding.ts";

const CRDS: Resource<LiveCrd> = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  plural: "customresourcedefinitions",
  namespaced: false,
};

const WRITE = { fieldManager: "ag-bundle", fieldValidation: "Strict" } as const;

export interface Outcome {
  name: string;
  result: "created" | "configured" | "unchanged" | "refused" | "not applied";
  reasons?: string[];
}

interface Step {
  name: string;
  crd: LiveCrd;
  live?: LiveCrd;
}

type Conversion = NonNullable<CustomResourceDefinition["spec"]["conversion"]>;

/**
 * The whole new `spec.conversion`, when an apply cannot get there: it merges, and the server refuses what is then
 * left of another manager's webhook. An injected CA stays.
 */
function replacedConversion({ crd, live }: Step): Conversion | undefined {
  const before = live?.spec.conversion?.webhook?.clientConfig;
  if (!before) return undefined;
  const { conversion } = crd.spec;
  if (!conversion?.webhook?.clientConfig) return { strategy: "None" };
  const { clientConfig } = conversion.webhook;
  if ((clientConfig.url === undefined) === (before.url === undefined)) return undefined;
  return {
    ...conversion,
    webhook: { ...conversion.webhook, clientConfig: { caBundle: before.caBundle, ...clientConfig } },
  };
}

/** The first marks a CRD of the Go implementation, and the second has cert-manager overwrite the GMC's CA. */
const HANDED_OVER = ["controller-gen.kubebuilder.io/version", "cert-manager.io/inject-ca-from"] as const;

/** A patch for what an apply leaves, because another manager owns it. An injector that you add later stays. */
function withoutHandedOver({ crd, live }: Step): object | undefined {
  const left = HANDED_OVER.filter((key) => live?.metadata.annotations?.[key] && !crd.metadata.annotations?.[key]);
  if (crd.spec.group !== Groups.v2 || !left.includes(HANDED_OVER[0])) return undefined;
  return { metadata: { annotations: Object.fromEntries(left.map((key) => [key, null])) } };
}

async function write(client: Client, step: Step, dryRun: boolean): Promise<LiveCrd> {
  const { name, crd, live } = step;
  const conversion = replacedConversion(step);
  if (conversion && live) {
    // In one write with the new schemas, so that no object is read under one half of the change.
    const body = [{ op: "replace", path: "/spec", value: { ...crd.spec, conversion } }];
    const query = { ...WRITE, dryRun: dryRun ? "All" : undefined };
    const path = `/apis/${CRDS.apiVersion}/${CRDS.plural}/${name}`;
    const patched = await client.request<LiveCrd>("PATCH", path, {
      body,
      query,
      contentType: "application/json-patch+json",
    });
    if (dryRun) return patched;
  }
  const applied = await client.apply(CRDS, crd, { ...WRITE, force: true, dryRun });
  const cleanup = dryRun ? undefined : withoutHandedOver(step);
  return cleanup ? client.patch(CRDS, { name }, cleanup, WRITE) : applied;
}

async function objections(client: Client, step: Step): Promise<string[]> {
  const reasons = new Set<string>();
  if (step.live) for await (const reason of strandings(client, step.live, step.crd)) reasons.add(reason);
  if (reasons.size > 0) return [...reasons];
  try {
    await write(client, step, true);
    return [];
  } catch (error) {
    if (hasCode(error, 400, 422)) return [error.message];
    throw error;
  }
}

async function established(client: Client, written: LiveCrd, deadline: number): Promise<void> {
  const { name } = written.metadata;
  for (let crd: LiveCrd | undefined = written; ; crd = await client.get(CRDS, { name })) {
    const conditions = crd?.status?.conditions ?? [];
    const clash = conditions.find(({ type, status }) => type === "NamesAccepted" && status === "False");
    if (clash) throw new Error(`${name} was applied, but the server does not accept its names: ${clash.message}`);
    if (conditions.some(({ type, status }) => type === "Established" && status === "True")) return;
    if (Date.now() > deadline) throw new Error(`${name} was applied, but was not Established in time`);
    await sleep(50);
  }
}

function resultOf(live: LiveCrd | undefined, written: LiveCrd): Outcome["result"] {
  if (!live) return "created";
  const content = ({ metadata, spec }: LiveCrd) => [metadata.labels, metadata.annotations, spec];
  return differs(content(live), content(written)) ? "configured" : "unchanged";
}

/** Installs or upgrades CRDs. Every one is checked, and tried as a dry run, before any is written. */
export async function applyCrds(
  client: Client,
  crds: readonly CustomResourceDefinition[],
  { dryRun, timeoutMs }: { dryRun: boolean; timeoutMs: number },
): Promise<Outcome[]> {
  const steps = await Promise.all(
    crds.map(async (crd) => {
      const name = crd.metadata.name ?? "";
      const step: Step = { name, crd: crd as LiveCrd, live: await client.get(CRDS, { name }) };
      return { ...step, reasons: await objections(client, step) };
    }),
  );
  if (steps.some(({ reasons }) => reasons.length > 0)) {
    return steps.map(({ name, reasons }) =>
      reasons.length > 0 ? { name, result: "refused", reasons } : { name, result: "not applied" },
    );
  }
  const deadline = Date.now() + timeoutMs;
  return Promise.all(
    steps.map(async (step): Promise<Outcome> => {
      const written = await write(client, step, dryRun);
      if (!dryRun) await established(client, written, deadline);
      return { name: step.name, result: resultOf(step.live, written) };
    }),
  );
}
