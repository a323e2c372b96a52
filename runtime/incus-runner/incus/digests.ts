import { createHash } from "node:crypto";
import { IncusKeys } from "../../../generated/constants.ts";
import type { Devices, Profile, Settings } from "./client.ts";

export interface ProfileReference {
  name: string;
  sha256: string;
}

export interface LaunchInput {
  instanceType: string;
  fingerprint: string;
  profiles: ProfileReference[];
  config: Settings;
  devices: Devices;
}

/** Keys that Incus or this controller writes, which are no part of what an instance was launched with. */
export const isReserved = (key: string): boolean =>
  ["volatile.", "image.", IncusKeys.prefix].some((prefix) => key.startsWith(prefix));

/** JSON as Go writes it, which existing proofs were hashed from. */
export const goJson = (value: unknown): string =>
  JSON.stringify(value).replace(
    /[<>&\u2028\u2029]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

/** Go sorts a map's keys by their bytes. An object cannot hold that order, because it puts integer keys first. */
function sortedMap(map: Settings | Devices | null): string {
  if (map == null) return "null";
  const members = Object.entries<string | Settings>(map)
    .sort(([a], [b]) => Buffer.compare(Buffer.from(a), Buffer.from(b)))
    .map(([key, value]) => `${goJson(key)}:${typeof value === "string" ? goJson(value) : sortedMap(value)}`);
  return `{${members.join(",")}}`;
}

export const sha256 = (data: string | Uint8Array): string => createHash("sha256").update(data).digest("hex");

const members = ({ config, devices }: Profile) => `"config":${sortedMap(config)},"devices":${sortedMap(devices)}`;

export const profileDigest = (profile: Profile): string => sha256(`{${members(profile)}}`);

export function launchDigest(launch: LaunchInput): string {
  const profiles = launch.profiles.map(({ name, sha256 }) => ({ name, sha256 }));
  const head = goJson({
    version: 1,
    instance_type: launch.instanceType,
    image_fingerprint: launch.fingerprint,
    profiles,
  });
  return sha256(`${head.slice(0, -1)},${members(launch)}}`);
}
