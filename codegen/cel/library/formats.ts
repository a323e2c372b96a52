import { isBase64, isDate, isDateTime, isUuid } from "../../text/formats.ts";
import {
  dns1035LabelErrors,
  dns1123LabelErrors,
  dns1123SubdomainErrors,
  labelValueErrors,
  qualifiedNameErrors,
} from "../../text/names.ts";
import { parseRequestUri } from "../../text/url.ts";
import { NONE, Opaque, Optional, type Value } from "../run/values.ts";
import { listOf, makeType, optionalOf, STRING } from "../types.ts";
import { fn, method, type Overload, since } from "./overload.ts";

const FORMAT = makeType("object", "kubernetes.NamedFormat");

/** A check, and the length of the pattern that the server charges for it. */
type Format = [errors: (text: string) => string[], patternSize: number];

const unless = (holds: (text: string) => boolean, error: string) => (text: string) => (holds(text) ? [] : [error]);

const DEFINITIONS: Record<string, Format> = {
  dns1123Label: [dns1123LabelErrors, 30],
  dns1123Subdomain: [dns1123SubdomainErrors, 60],
  dns1035Label: [dns1035LabelErrors, 30],
  dns1123LabelPrefix: [(text) => dns1123LabelErrors(text, true), 30],
  dns1123SubdomainPrefix: [(text) => dns1123SubdomainErrors(text, true), 60],
  dns1035LabelPrefix: [(text) => dns1035LabelErrors(text, true), 30],
  qualifiedName: [qualifiedNameErrors, 60],
  labelValue: [labelValueErrors, 40],
  uri: [(text) => [parseRequestUri(text)].filter((result) => typeof result === "string"), 1103],
  uuid: [unless(isUuid, "does not match the UUID format"), 70],
  byte: [unless(isBase64, "invalid base64"), 84],
  date: [unless(isDate, "invalid date"), 71],
  datetime: [unless(isDateTime, "invalid datetime"), 71],
};

const FORMATS = new Map(
  Object.entries(DEFINITIONS).map(([name, format]) => [name, new Opaque(FORMAT, format, Object.is)]),
);

/** Undefined for anything but a format. */
export const patternSizeOf = (value: Value): number | undefined =>
  value instanceof Opaque && value.type === FORMAT ? (value.data as Format)[1] : undefined;

function validate({ data: [check] }: Opaque<Format>, text: string): Value {
  const errors = check(text);
  return errors.length === 0 ? NONE : new Optional(errors);
}

export const FORMAT_FUNCTIONS: Overload[] = since(32, [
  ...Array.from(FORMATS, ([name, format]) => fn(`format.${name}`, [], FORMAT, () => format)),
  fn("format.named", [STRING], optionalOf(FORMAT), (name: string) => new Optional(FORMATS.get(name))),
  method("validate", [FORMAT, STRING], optionalOf(listOf(STRING)), validate),
]);
