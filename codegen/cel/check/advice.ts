import { didYouMean } from "../../text/suggest.ts";
import type { Issue } from "../issue.ts";
import { FUNCTIONS } from "../library/index.ts";
import { escapeName, unescapeName } from "../syntax/names.ts";
import { describeType, optionalValue, type Type } from "../types.ts";
import { macroNames, macroSince } from "./expand.ts";
import type { NodeOf } from "./node.ts";

export type Advice = Pick<Issue, "fix" | "needs">;

export function needsVersion(what: string, minor: number, otherwise = ""): Advice {
  return { needs: `1.${minor}`, fix: `${what} needs Kubernetes 1.${minor} or later${otherwise}` };
}

/** What other languages call CEL's functions. */
const ELSEWHERE = new Map(
  Object.entries({
    length: "size",
    len: "size",
    every: "all",
    some: "exists",
    any: "exists",
    includes: "contains",
    toLowerCase: "lowerAscii",
    toUpperCase: "upperAscii",
    test: "matches",
  }),
);

/** Rules and policies have different names for the value that they judge. */
export const IN_POLICIES = new Map(Object.entries({ self: "object", oldSelf: "oldObject" }));
export const IN_RULES = new Map(Object.entries({ object: "self", oldObject: "oldSelf" }));

export function unknownFunction({ name, member, args }: NodeOf<"call">, qualified: string | undefined): Advice {
  const known = qualified !== undefined && FUNCTIONS.has(qualified) ? qualified : name;
  const since = (member ? macroSince(name, args.length - 1) : undefined) ?? FUNCTIONS.get(known)?.[0]?.since;
  if (since)
    return needsVersion(`${known}()${name === "all" || name.startsWith("exists") ? " in this form" : ""}`, since);
  if (macroNames().includes(name)) return { fix: `call it as in list.${name}(item, ...)` };
  if (ELSEWHERE.has(name)) return { fix: `did you mean "${ELSEWHERE.get(name)}"?` };
  const names = [...FUNCTIONS.keys(), ...macroNames(), "has"].filter((each) => /^[a-z][\w.]*$/i.test(each));
  return {
    fix:
      (qualified &&
        didYouMean(
          qualified,
          names.filter((each) => each.includes(".")),
        )) ??
      didYouMean(name, names),
  };
}

export function unknownField(owner: Type, field: string): Advice {
  const property = unescapeName(field) ?? field;
  if (owner.shape?.property(property)?.visible === false) {
    return { fix: `rules cannot see "${property}", because its schema gives it no type` };
  }
  const names = [...(owner.fields?.keys() ?? [])];
  const dashed = names.find((name) => name.startsWith(`${field}__dash__`));
  if (dashed) return { fix: `write "${unescapeName(dashed)}" as ${dashed}` };
  const escaped = escapeName(field);
  const fix = escaped && names.includes(escaped) ? `did you mean "${escaped}"?` : didYouMean(field, names);
  return { fix: fix ?? (names.length > 0 && names.length <= 12 ? `its fields are ${names.join(", ")}` : undefined) };
}

export function noOverload({ name, overloads }: NodeOf<"call">, given: Type[]): Advice {
  if (given.some((type) => optionalValue(type))) {
    return { fix: "an optional needs .orValue(fallback), or .hasValue() and .value()" };
  }
  if (given.some((type) => type.kind === "null")) return { fix: "test for an absent field with has()" };
  if (!/^[a-z]/i.test(name)) return {};
  const signatures = overloads.map(({ member, parameters }) => {
    const names = parameters.map(describeType);
    return `${member ? `${names.shift()}.` : ""}${name}(${names.join(", ")})`;
  });
  return { fix: `it takes ${signatures.join(", or ")}` };
}
