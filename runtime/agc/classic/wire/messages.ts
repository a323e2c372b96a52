import { constants, createDecipheriv, privateDecrypt } from "node:crypto";
import { Fields, unreadable } from "../../../github/fields.ts";
import { type RunnerConfig, runnerKey, withoutSlash } from "./jit-config.ts";

const SOURCE = "poll as a runner";

/** One offer of a job to one runner. */
export interface Delivery {
  requestId: string;
  runServiceUrl: string;
  billingOwnerId: string;
}

type Content =
  | { type: "job"; delivery: Delivery; acknowledge: boolean }
  | { type: "cancel"; jobId: string; timeoutMs: number }
  | { type: "redirect"; brokerUrl: string }
  | { type: "new-token" | "new-config" | "pipeline-job" | "other" };

/** The id is text because it can pass 2^53. */
export type Message = Content & { id: string };

/** The AES key of a session whose messages are encrypted. */
export function sessionKey(session: Fields, runner: RunnerConfig): Buffer | undefined {
  const key = session.has("encryptionKey") ? session.object("encryptionKey") : undefined;
  const value = Buffer.from(key?.string("value", "") ?? "", "base64");
  if (value.length === 0) return undefined;
  if (!key?.boolean("encrypted")) return value;
  const oaepHash = session.boolean("useFipsEncryption") ? "sha256" : "sha1";
  return privateDecrypt({ key: runnerKey(runner), padding: constants.RSA_PKCS1_OAEP_PADDING, oaepHash }, value);
}

function decrypt(body: string, key: Buffer, iv: string): string {
  try {
    const cipher = createDecipheriv(`aes-${key.length * 8}-cbc`, key, Buffer.from(iv, "base64"));
    return Buffer.concat([cipher.update(body, "base64"), cipher.final()]).toString();
  } catch {
    throw unreadable(SOURCE, "cannot be decrypted with the session's key");
  }
}

/** A .NET TimeSpan, `[d.]hh:mm:ss`. GitHub's runner allows a cancelled job at least a minute. */
function cancelTimeout(text: string): number {
  const [days = 0, hours = 0, minutes = 0, seconds = 0] = (/^(?:(\d+)\.)?(\d+):(\d+):(\d+)/.exec(text) ?? [])
    .slice(1)
    .map((part) => Number(part) || 0);
  return Math.max(60, ((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
}

function content(type: string, read: () => Fields): Content {
  switch (type.toLowerCase()) {
    case "runnerjobrequest": {
      const body = read();
      const delivery = {
        requestId: body.string("runner_request_id"),
        runServiceUrl: withoutSlash(body.string("run_service_url")),
        billingOwnerId: body.string("billing_owner_id", ""),
      };
      return { type: "job", delivery, acknowledge: body.boolean("should_acknowledge") };
    }
    case "jobcancellation": {
      const body = read();
      return { type: "cancel", jobId: body.string("jobId"), timeoutMs: cancelTimeout(body.string("timeout", "")) };
    }
    case "brokermigration":
      return { type: "redirect", brokerUrl: withoutSlash(read().string("brokerBaseUrl")) };
    case "forcetokenrefresh":
      return { type: "new-token" };
    case "runnerrefreshconfig":
      return { type: "new-config" };
    case "pipelineagentjobrequest":
      return { type: "pipeline-job" };
    default:
      return { type: "other" };
  }
}

export function readMessage(text: string, key: Buffer | undefined): Message {
  const envelope = Fields.parse(text, SOURCE);
  // A quote inside a JSON string has a backslash before it, so this cannot match in the body.
  const id = /(?<!\\)"messageId"\s*:\s*"?(\d+)/i.exec(text)?.[1] ?? "0";
  const [body, iv] = [envelope.string("body", ""), envelope.string("iv", "")];
  const read = () => Fields.parse(key && iv ? decrypt(body, key, iv) : body, SOURCE);
  return { id, ...content(envelope.string("messageType"), read) };
}
