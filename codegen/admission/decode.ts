import { formatPath, stringAt } from "../json/access.ts";
import { stringifyJson } from "../json/stringify.ts";
import type { Json, JsonObject } from "../json/value.ts";
import { MAX_REQUEST_BYTES } from "../kubernetes/constants.ts";
import { DecodeError, type GoStruct, goDecode, type UnknownField } from "../schema/go-decode.ts";
import { goQuote } from "../schema/go-format.ts";
import { type Decoded, type Kind, Malformed, Refusal, refuse } from "./kind.ts";
import type { AdmissionError, AdmissionRequest } from "./types.ts";

/** A count that is at least a sixth of the value's bytes as JSON, which is the most that escaping adds. */
function roughSize(value: Json | undefined): number {
  if (typeof value === "string") return value.length + 1;
  if (typeof value !== "object" || value === null) return 5;
  let size = 1;
  if (Array.isArray(value)) for (const item of value) size += roughSize(item);
  else for (const key in value) size += key.length + 1 + roughSize(value[key]);
  return size;
}

/** Decodes into a Go type, as the server does every built-in kind. */
export function decodeTyped(type: GoStruct, given: JsonObject): ReturnType<Kind["decode"]> {
  const unknown: UnknownField[] = [];
  try {
    return { object: goDecode(type, given, unknown) as Decoded, unknown };
  } catch (error) {
    throw error instanceof DecodeError ? new Malformed(error.message, error.path) : error;
  }
}

/** Decodes an object of the state, and refuses the request that needs it if that fails. */
export function readStored(type: GoStruct, stored: JsonObject): Decoded {
  try {
    return goDecode(type, stored) as Decoded;
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    return refuse(
      `the stored ${stringAt(stored, "kind")} ${stringAt(stored, "metadata", "name")} cannot be read: ${error.message}`,
    );
  }
}

export interface Body {
  object: Decoded;
  /** The unknown and duplicate fields that `Warn` lets through. */
  strays: AdmissionError[];
}

/** Reads a request's object with the field validation it asks for. */
export function decodeBody(
  request: AdmissionRequest,
  { kind, version }: { kind: string; version: string },
  decode: (object: JsonObject) => ReturnType<Kind["decode"]>,
): Body {
  const given = request.object ?? refuse(`a ${request.operation} request needs an object`);
  if (roughSize(given) * 6 > MAX_REQUEST_BYTES && Buffer.byteLength(stringifyJson(given)) > MAX_REQUEST_BYTES) {
    refuse(`Request entity too large: limit is ${MAX_REQUEST_BYTES}`);
  }
  const unhandled = (why: string) => `${kind} in version "${version}" cannot be handled as a ${kind}: ${why}`;
  try {
    const { object, unknown } = decode(given);
    const { fieldValidation = "Strict", duplicateFields = [] } = request;
    if (fieldValidation === "Ignore" || unknown.length + duplicateFields.length === 0) return { object, strays: [] };
    const strays: AdmissionError[] = [
      ...duplicateFields.map((path) => ({ field: "", message: `duplicate field ${goQuote(formatPath(path))}`, path })),
      ...unknown.map(({ spelling, ...each }) => ({
        field: "",
        message: `unknown field "${spelling ?? formatPath(each.path)}"`,
        ...each,
      })),
    ];
    if (fieldValidation === "Warn") return { object, strays };
    throw new Refusal(
      strays.map((each) => ({ ...each, message: unhandled(`strict decoding error: ${each.message}`) })),
    );
  } catch (error) {
    if (error instanceof Malformed) refuse(unhandled(error.message), error.path);
    throw error;
  }
}
