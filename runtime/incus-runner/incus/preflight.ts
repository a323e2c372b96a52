import type { Config } from "../config.ts";
import { type Incus, missing, type Profile } from "./client.ts";
import { isReserved, type LaunchInput, profileDigest } from "./digests.ts";

interface Image {
  fingerprint: string;
  type?: string;
  profiles: string[] | null;
}

/** Incus lists no instances for an unknown project, where an error would be due. */
export async function requireProject(incus: Incus, signal?: AbortSignal): Promise<void> {
  const project = await incus.get(`/projects/${encodeURIComponent(incus.project)}`, signal).catch(missing);
  if (!project) throw new Error(`there is no Incus project "${incus.project}"`);
}

async function resolveImage(incus: Incus, reference: string, signal: AbortSignal): Promise<Image> {
  const image = (id: string) => incus.get<Image>(`/images/${encodeURIComponent(id)}`, signal);
  const direct = await image(reference).catch(missing);
  if (direct) return direct;
  const alias = await incus
    .get<{ target: string }>(`/images/aliases/${encodeURIComponent(reference)}`, signal)
    .catch(missing);
  if (!alias) throw new Error(`there is no image "${reference}" in the Incus project "${incus.project}"`);
  return image(alias.target);
}

const getProfile = (incus: Incus, name: string, signal: AbortSignal) =>
  incus.get<Profile>(`/profiles/${encodeURIComponent(name)}`, signal).catch(missing);

/** Pins the image and the profiles' contents, so that every instance of this run is launched the same. */
export async function preflight(incus: Incus, config: Config["incus"], signal: AbortSignal): Promise<LaunchInput> {
  await requireProject(incus, signal);
  const { fingerprint, type = config.instance_type, profiles } = await resolveImage(incus, config.image, signal);
  if (!/^[0-9a-f]{64}$/.test(fingerprint)) throw new Error(`the image "${config.image}" has no full fingerprint`);
  if (type !== config.instance_type) {
    throw new Error(`the image "${config.image}" is for a ${type}, but incus.instance_type is ${config.instance_type}`);
  }
  const launch: LaunchInput = { instanceType: type, fingerprint, profiles: [], config: {}, devices: {} };
  for (const name of config.profiles.length > 0 ? config.profiles : (profiles ?? ["default"])) {
    const profile = await getProfile(incus, name, signal);
    if (!profile) throw new Error(`there is no profile "${name}" in the Incus project "${incus.project}"`);
    const reserved = Object.keys(profile.config ?? {}).find(isReserved);
    if (reserved) throw new Error(`the profile "${name}" sets the reserved key ${reserved}`);
    launch.profiles.push({ name, sha256: profileDigest(profile) });
    launch.config = { ...launch.config, ...profile.config };
    launch.devices = { ...launch.devices, ...profile.devices };
  }
  if (!Object.values(launch.devices).some((device) => device.type === "disk" && device.path === "/")) {
    const names = launch.profiles.map(({ name }) => name).join(", ");
    throw new Error(`none of the profiles (${names}) has a root disk: name one that does in incus.profiles`);
  }
  // Incus drops empty values, and a proof needs the digest of what it keeps.
  launch.config = Object.fromEntries(Object.entries(launch.config).filter(([, value]) => value !== ""));
  return launch;
}

/** The first pinned profile that has changed or gone. */
export async function driftedProfile(incus: Incus, { profiles }: LaunchInput, signal: AbortSignal) {
  const current = await Promise.all(profiles.map(({ name }) => getProfile(incus, name, signal)));
  return profiles.find(({ sha256 }, i) => !current[i] || profileDigest(current[i]) !== sha256)?.name;
}
