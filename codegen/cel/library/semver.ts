import { goQuote } from "../../schema/go-format.ts";
import { CelError, narrowed, Opaque, type Value } from "../run/values.ts";
import { BOOL, INT, makeType, STRING } from "../types.ts";
import { fn, method, type Overload, ordering, since } from "./overload.ts";

const SEMVER = makeType("object", "kubernetes.Semver");
const PARTS = ["major", "minor", "patch"];

interface Version {
  numbers: bigint[];
  prerelease: (bigint | string)[];
}

function readNumber(text: string, label: string): bigint | CelError {
  if (/^0./.test(text)) return new CelError(`${label} must not contain leading zeroes ${goQuote(text)}`);
  if (text !== "" && text.length <= 20 && BigInt(text) < 2n ** 64n) return BigInt(text);
  return new CelError(`strconv.ParseUint: parsing ${goQuote(text)}: ${text ? "value out of range" : "invalid syntax"}`);
}

function readPart(text: string, name: string): bigint | CelError {
  if (/\D/.test(text)) return new CelError(`Invalid character(s) found in ${name} number ${goQuote(text)}`);
  return readNumber(text, `${name.charAt(0).toUpperCase()}${name.slice(1)} number`);
}

function readPrerelease(text: string): bigint | string | CelError {
  if (text === "") return new CelError("Prerelease is empty");
  if (/^\d+$/.test(text)) return readNumber(text, "Numeric PreRelease version");
  return /^[\da-z-]+$/i.test(text) ? text : new CelError(`Invalid character(s) found in prerelease ${goQuote(text)}`);
}

function buildError(text: string): CelError | undefined {
  if (text === "") return new CelError("Build meta data is empty");
  return /^[\da-z-]+$/i.test(text)
    ? undefined
    : new CelError(`Invalid character(s) found in build meta data ${goQuote(text)}`);
}

function readVersion(text: string): Version | CelError {
  if (text === "") return new CelError("Version string empty");
  const match = /^([^.]*)\.([^.]*)\.([^+-]*)(?:-([^+]*))?(?:\+(.*))?$/s.exec(text);
  if (!match) return new CelError("No Major.Minor.Patch elements found");
  const numbers = PARTS.map((name, i) => readPart(match[i + 1] ?? "", name));
  const prerelease = match[4]?.split(".").map(readPrerelease) ?? [];
  const failure = [...numbers, ...prerelease, ...(match[5]?.split(".").map(buildError) ?? [])].find(
    (part) => part instanceof CelError,
  );
  return failure ?? ({ numbers, prerelease } as Version);
}

/** Drops a "v" and leading zeros, and fills in a missing minor or patch. */
function readLenient(text: string): Version | CelError {
  const [major = "", minor, ...rest] = text.replace(/^v/, "").split(".");
  const given = [major, ...(minor === undefined ? [] : [minor]), ...(rest.length > 0 ? [rest.join(".")] : [])];
  const parts = given.map((part) => (part.length > 1 ? part.replace(/^0+/, "").replace(/^(?!\d)/, "0") : part));
  if (parts.length < 3 && /[+-]/.test(parts.at(-1) ?? "")) {
    return new CelError("short version cannot contain PreRelease/Build meta data");
  }
  return readVersion([...parts, "0", "0"].slice(0, 3).join("."));
}

/** Numbers come before words, and a list before a longer one that starts the same. */
function compareLists(a: (bigint | string)[], b: (bigint | string)[]): number {
  for (const [i, x] of a.entries()) {
    const y = b[i];
    if (y === undefined) return 1;
    if (typeof x !== typeof y) return typeof x === "bigint" ? -1 : 1;
    if (x !== y) return x < y ? -1 : 1;
  }
  return a.length - b.length;
}

function compare(a: Version, b: Version): number {
  const released = Number(a.prerelease.length === 0) - Number(b.prerelease.length === 0);
  return compareLists(a.numbers, b.numbers) || released || compareLists(a.prerelease, b.prerelease);
}

function toSemver(text: string, lenient = false): Value {
  const version = lenient ? readLenient(text) : readVersion(text);
  return version instanceof CelError
    ? version
    : new Opaque(SEMVER, version, (a: Version, b: Version) => compare(a, b) === 0);
}

export const SEMVERS: Overload[] = since(34, [
  ...[[STRING], [STRING, BOOL]].flatMap((parameters) => [
    fn("semver", parameters, SEMVER, toSemver),
    fn("isSemver", parameters, BOOL, (text: string, lenient?: boolean) => toSemver(text, lenient) instanceof Opaque),
  ]),
  ...PARTS.map((name, i) =>
    method(name, [SEMVER], INT, ({ data }: Opaque<Version>) => narrowed(BigInt.asIntN(64, data.numbers[i] ?? 0n))),
  ),
  ...ordering(SEMVER, compare),
]);
