import type { UserInfo } from "../../codegen/admission/types.ts";

/** The user that the API server makes of `kubectl --as` and `--as-group`. */
export function impersonate(username: string, groups: readonly string[] = []): UserInfo {
  const namespace = /^system:serviceaccount:([^:]+):[^:]+$/.exec(username)?.[1];
  const own =
    groups.length === 0 && namespace ? ["system:serviceaccounts", `system:serviceaccounts:${namespace}`] : groups;
  const implied = username === "system:anonymous" ? "system:unauthenticated" : "system:authenticated";
  return {
    username,
    groups: own.includes(implied) || own.includes("system:unauthenticated") ? [...own] : [...own, implied],
  };
}
