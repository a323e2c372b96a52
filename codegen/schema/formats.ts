import { parseSchemaDuration } from "../text/duration.ts";
import { isBase64, isDate, isDateTime, isRequestUri, isUuid } from "../text/formats.ts";
import { parseCidr, parseIp } from "../text/ip.ts";

type FormatCheck = (text: string) => boolean;

/** Builds the expression on first use: Unicode classes are slow to compile. */
function matching(source: string, flags = "u"): FormatCheck {
  let regex: RegExp | undefined;
  return (text) => {
    regex ??= new RegExp(`^(?:${source})$`, flags);
    return regex.test(text);
  };
}

const LETTER = String.raw`a-zA-Z0-9\p{S}\p{L}`;
const looksLikeHostname = matching(
  String.raw`[${LETTER}]-?[${LETTER}]{0,62}|(?:[${LETTER}](?:[\-${LETTER}]{0,61}[${LETTER}])?\.)+[a-zA-Z\p{L}]{2,63}`,
);

const isHostname: FormatCheck = (text) =>
  Buffer.byteLength(text) <= 255 &&
  text.split(".").every((label) => Buffer.byteLength(label) <= 63) &&
  looksLikeHostname(text);

function isAddress(text: string): boolean {
  const address = parseIp(text);
  return typeof address !== "string" && address.zone === "";
}

/** The `ipv4` and `cidr` formats take leading zeros, which `ipv6` does not. */
const withoutLeadingZeros = (text: string): string => text.replace(/(?<![\da-f])0+(?=[\da-f])/gi, "");

// RFC 5322, as Go's `mail.ParseAddress` reads it: `a@b`, `Name <a@b>` or a group of one.
const ATOM = String.raw`[^\0- \x7f()<>\[\]:;@\\,".]`;
const DOTTED = String.raw`${ATOM}+(?:\.${ATOM}+)*`;
const QUOTED = String.raw`(?:[^\0-\x08\n-\x1f\x7f"\\]|\\[^\0-\x08\n-\x1f\x7f])`;
const MAILBOX = String.raw`[ \t]*(?:${DOTTED}|"${QUOTED}+")@[ \t]*(?:${DOTTED}|\[[\da-fA-F:.]+\])`;
const PHRASE = String.raw`(?:${ATOM}|[. \t]|"${QUOTED}*")`;
const COMMENTS = String.raw`(?:[ \t]|\((?:[^()\\]|\\.|\([^()]*\))*\))*`;
const ADDRESS = `(?:${MAILBOX}|${PHRASE}*<${MAILBOX}>)${COMMENTS}`;
const looksLikeEmail = matching(`${ADDRESS}|${PHRASE}+:${ADDRESS};${COMMENTS}`);

function isEmail(text: string): boolean {
  const literal = /@[ \t]*\[([\da-f:.]+)\]/i.exec(text)?.[1];
  return looksLikeEmail(text) && (literal === undefined || isAddress(literal));
}

function isMac(text: string): boolean {
  const octets = text.replace(/[:.-]/g, "").length / 2;
  const grouped = /^(?:[\da-f]{2}([:-])(?:[\da-f]{2}\1)+[\da-f]{2}|(?:[\da-f]{4}\.)+[\da-f]{4})$/i;
  return [6, 8, 20].includes(octets) && grouped.test(text);
}

function weightedSum(digits: string, weigh: (digit: number, index: number) => number): number {
  return digits.split("").reduce((sum, char, index) => sum + weigh(char === "X" ? 10 : Number(char), index), 0);
}

const isbnDigits = (text: string): string => text.replace(/[\t\n\f\r -]/g, "");

function isIsbn10(text: string): boolean {
  const digits = isbnDigits(text);
  return /^\d{9}[\dX]$/.test(digits) && weightedSum(digits, (digit, index) => digit * (index + 1)) % 11 === 0;
}

function isIsbn13(text: string): boolean {
  const digits = isbnDigits(text);
  return /^\d{13}$/.test(digits) && weightedSum(digits, (digit, index) => digit * (index % 2 ? 3 : 1)) % 10 === 0;
}

const looksLikeCard = matching(
  String.raw`4\d{12}(?:\d{3})?|5[1-5]\d{14}|6(?:011|5\d\d)\d{12}|3[47]\d{13}|3(?:0[0-5]|[68]\d)\d{11}|(?:2131|1800|35\d{3})\d{11}`,
);

function isCreditCard(text: string): boolean {
  const digits = text.replace(/\D/g, "");
  const luhn = (digit: number, index: number) =>
    (digits.length - index) % 2 ? digit : digit * 2 - (digit > 4 ? 9 : 0);
  return looksLikeCard(digits) && weightedSum(digits, luhn) % 10 === 0;
}

function uuidOf(version: number): FormatCheck {
  const marks = new RegExp(`^.{12}${version}${version === 3 ? "" : "...[89ab]"}`, "i");
  return (text) => isUuid(text) && marks.test(text.replaceAll("-", ""));
}

const CHANNEL = String.raw`[\t\n\f\r ]*(?:[1-9]?\d|1\d\d|2[0-4]\d|25[0-5])[\t\n\f\r ]*`;

const FORMATS = new Map<string, FormatCheck>([
  ["bsonobjectid", matching("[0-9a-fA-F]{24}")],
  ["uri", isRequestUri],
  ["email", isEmail],
  ["hostname", isHostname],
  ["ipv4", (text) => text.includes(".") && isAddress(withoutLeadingZeros(text))],
  ["ipv6", (text) => text.includes(":") && isAddress(text)],
  ["cidr", (text) => typeof parseCidr(withoutLeadingZeros(text)) !== "string"],
  ["mac", isMac],
  ["uuid", isUuid],
  ["uuid3", uuidOf(3)],
  ["uuid4", uuidOf(4)],
  ["uuid5", uuidOf(5)],
  ["isbn", (text) => isIsbn10(text) || isIsbn13(text)],
  ["isbn10", isIsbn10],
  ["isbn13", isIsbn13],
  ["creditcard", isCreditCard],
  ["ssn", matching(String.raw`\d{3}[\- ]\d{2}[\- ]\d{4}`)],
  ["hexcolor", matching("#?(?:[0-9a-fA-F]{3}){1,2}")],
  ["rgbcolor", matching(String.raw`rgb\(${CHANNEL},${CHANNEL},${CHANNEL}\)`)],
  ["byte", isBase64],
  ["password", () => true],
  ["date", isDate],
  ["duration", (text) => parseSchemaDuration(text) !== undefined],
  ["datetime", isDateTime],
]);

/** Undefined for a format that the server ignores. Dashes in a format's name do not count. */
export const formatCheck = (format: string): FormatCheck | undefined => FORMATS.get(format.replaceAll("-", ""));
