import type { IncomingMessage } from "node:http";
import { Install } from "../../generated/constants.ts";
import { convert } from "../../generated/conversions.ts";
import type { Handler } from "../process/servers.ts";

const API_VERSION = "apiextensions.k8s.io/v1";

/** A list is converted in one review; this is room for about 20,000 RunnerSets. */
export const MAX_REVIEW_BYTES = 64 * 1024 * 1024;

interface Convertible {
  apiVersion?: string;
  kind?: string;
  metadata?: { namespace?: string; name?: string };
}

export interface ConversionRequest {
  uid: string;
  desiredAPIVersion: string;
  objects: Convertible[];
}

export interface ConversionResponse {
  uid: string;
  result: { status: "Success" } | { status: "Failure"; message: string };
  convertedObjects?: Convertible[];
}

/** All of the objects in the desired version, or a failure that names the first one that cannot be converted. */
export function answerConversion({ uid, desiredAPIVersion, objects }: ConversionRequest): ConversionResponse {
  const convertedObjects: Convertible[] = [];
  for (const object of objects) {
    try {
      convertedObjects.push(convert(object, desiredAPIVersion));
    } catch (error) {
      const { namespace, name } = object.metadata ?? {};
      const message = `${object.kind} ${namespace ? `${namespace}/` : ""}${name}: ${(error as Error).message}`;
      return { uid, result: { status: "Failure", message } };
    }
  }
  return { uid, result: { status: "Success" }, convertedObjects };
}

/** Undefined when the body is over the limit. */
async function readBody(request: IncomingMessage): Promise<string | undefined> {
  if (Number(request.headers["content-length"]) > MAX_REVIEW_BYTES) return undefined;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_REVIEW_BYTES) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function parseReview(body: string): ConversionRequest | undefined {
  let review: { apiVersion?: unknown; request?: Partial<ConversionRequest> } | null;
  try {
    review = JSON.parse(body) as typeof review;
  } catch {
    return undefined;
  }
  const { uid, desiredAPIVersion, objects } = review?.request ?? {};
  if (review?.apiVersion !== API_VERSION || typeof uid !== "string" || typeof desiredAPIVersion !== "string")
    return undefined;
  const areObjects = Array.isArray(objects) && objects.every((each) => typeof each === "object" && each !== null);
  return areObjects ? { uid, desiredAPIVersion, objects } : undefined;
}

/** The conversion webhook, as routes for `serve`. */
export const conversionRoutes: Record<string, Handler> = {
  async [Install.webhookPath](request, response) {
    const refuse = (status: number, text: string): void =>
      void response.writeHead(status, { connection: "close" }).end(`${text}\n`);
    if (request.method !== "POST") return refuse(405, "POST a ConversionReview");
    const body = await readBody(request);
    if (body === undefined) return refuse(413, `a review may have at most ${MAX_REVIEW_BYTES} bytes`);
    const review = parseReview(body);
    if (!review) return refuse(400, `the body is not a ConversionReview request of ${API_VERSION}`);
    const answer = { apiVersion: API_VERSION, kind: "ConversionReview", response: answerConversion(review) };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(answer));
  },
};
