import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { jsonEqual } from "../../codegen/json/equal.ts";
import { mergePatch } from "../../codegen/json/merge-patch.ts";
import { printable } from "../../codegen/text/style.ts";
import { namespaces, secrets } from "../../runtime/kube/builtin.ts";
import type { Client } from "../../runtime/kube/client.ts";
import { ApiError, hasCode } from "../../runtime/kube/errors.ts";
import type { Resource } from "../../runtime/kube/objects.ts";
import { messageOf } from "../../runtime/process/errors.ts";
import { describeObject } from "../admission/describe.ts";
import { identityOf } from "../admission/identity.ts";
import { inParallel, V2_KINDS } from "./live.ts";
import { type StepOptions, stepFor } from "./steps.ts";
import { asJson, asObject, type KubeObject, type Step } from "./types.ts";

const RETRY_PAUSE_MS = 1000;
const MOST_CONFLICTS = 10;
const WRITE = { fieldManager: "ag-migrate", fieldValidation: "Strict" } as const;

/** The API server's words when a webhook did not answer. A policy for another version reports that as a denial. */
const UNREACHABLE =
  /^Internal error occurred: failed calling webhook|conversion webhook for .* failed|failed to configure binding: failed to convert object version/;

const isTransient = (error: unknown): error is ApiError => error instanceof ApiError && UNREACHABLE.test(error.message);

export const nameOf = ({ object }: Step): string => describeObject(identityOf(asJson(object)));

/** Asks on standard error, and takes the end of the input for a no. */
export async function confirm(question: string): Promise<boolean> {
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin });
  const { value = "" } = (await lines[Symbol.asyncIterator]().next()) as { value?: string };
  lines.close();
  if (!process.stdin.isTTY) process.stderr.write("\n");
  return /^y(?:es)?$/i.test(value.trim());
}

export interface ApplyOptions extends StepOptions {
  client: Client;
  /** How long one write waits for a webhook. */
  patienceMs: number;
  onDone(this: void, step: Step): void;
}

function resourceOf({ apiVersion, kind }: KubeObject): Resource {
  const resource = [namespaces, secrets, ...V2_KINDS].find((each) => each.kind === kind);
  if (!resource) throw new Error(`a migration writes no ${kind}`);
  return { ...resource, apiVersion };
}

/** All of an object that a step was decided on. Controllers change its status and finalizers at any time. */
const settingsOf = ({ spec, data, metadata: { uid, labels, annotations } }: KubeObject) =>
  asJson({ spec, data, uid, labels, annotations });

async function write(step: Step, options: ApplyOptions): Promise<Step> {
  const { client, existing } = options;
  const { object, patch } = step;
  const resource = resourceOf(object);
  if (step.result === "created") {
    try {
      await client.create(resource, object, WRITE);
      return step;
    } catch (error) {
      // Another run got there first, or an earlier attempt succeeded and its answer was lost.
      const made = hasCode(error, 409) && (await client.get(resource, object.metadata));
      if (!made) throw error;
      existing.add(asJson(made));
      return write(stepFor(step, { ...options, overwrite: false }), options);
    }
  }
  for (let conflicts = 0; step.existing && patch; conflicts++) {
    const live = await client.get(resource, object.metadata);
    const isLike = (other: KubeObject) => live && jsonEqual(settingsOf(asObject(live)), settingsOf(other));
    if (isLike(mergePatch(step.existing, patch))) break;
    if (!live || !isLike(step.existing)) throw new Error("it changed after it was checked");
    try {
      const guarded = mergePatch(patch, { metadata: { resourceVersion: live.metadata.resourceVersion } });
      await client.patch(resource, object.metadata, guarded, WRITE);
      break;
    } catch (error) {
      if (!hasCode(error, 409) || conflicts === MOST_CONFLICTS) throw error;
    }
  }
  return step;
}

async function writePatiently(step: Step, options: ApplyOptions): Promise<Step> {
  const deadline = Date.now() + options.patienceMs;
  for (let attempt = 0; ; attempt++) {
    try {
      return await write(step, options);
    } catch (error) {
      if (!isTransient(error) || Date.now() >= deadline) throw error;
      if (attempt === 0) console.error(`${nameOf(step)}: waiting for a webhook: ${printable(error.message)}`);
      await sleep(RETRY_PAUSE_MS);
    }
  }
}

/**
 * Takes each tenant's steps in order, several tenants at a time. The first failure stops them all. Gives the refusal,
 * if the server refused a write, and throws for any other failure.
 */
export async function applySteps(
  tenants: Step[][],
  options: ApplyOptions,
): Promise<{ step: Step; message: string } | undefined> {
  let failure: { step: Step; error: unknown } | undefined;
  await inParallel(tenants, async (steps) => {
    for (const step of steps) {
      if (failure) return;
      try {
        const done = await writePatiently(step, options);
        options.onDone(done);
        if (done.result === "differs") return;
      } catch (error) {
        failure ??= { step, error };
      }
    }
  });
  if (!failure) return undefined;
  const { step, error } = failure;
  if (!isTransient(error) && hasCode(error, 400, 403, 422))
    return { step, message: `${nameOf(step)} was refused: ${error.message}` };
  throw new Error(`${nameOf(step)}: ${messageOf(error)}. Run the same command again to go on`, { cause: error });
}
