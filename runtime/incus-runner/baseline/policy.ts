import { validateIncusHost } from "../../../generated/formats/incus-host.ts";
import { isRecord, valid } from "../documents.ts";
import { type Baseline, buildBaseline, NESTING_KEY } from "./build.ts";
import { differences } from "./compare.ts";

const dig = (value: unknown, ...keys: string[]): unknown =>
  keys.reduce((node, key) => (isRecord(node) && Object.hasOwn(node, key) ? node[key] : undefined), value);

/** The choices that a baseline must have been built from. Any that is wrong shows up when it is built again. */
function choicesIn(file: unknown): unknown {
  const count = (...keys: string[]) => Number.parseInt(String(dig(file, ...keys)), 10) || undefined;
  const egress = dig(file, "network_acl", "egress");
  const rules = (Array.isArray(egress) ? egress : []).map((rule) => ({
    protocol: String(dig(rule, "protocol")),
    address: String(dig(rule, "destination")).replace(/\/32$/, ""),
    port: Number(dig(rule, "destination_port")),
  }));
  const names = ["project", "network", "network_acl", "profile", "storage_pool"].map((key) => [
    key,
    dig(file, "names", key),
  ]);
  const runners = count("project", "config", "limits.instances");
  const disk = count("profile", "devices", "root", "size");
  const total = count("project", "config", "limits.disk");
  return {
    ...Object.fromEntries(names),
    max_runners: runners,
    cpu: count("profile", "config", "limits.cpu"),
    memory_gib: count("profile", "config", "limits.memory"),
    disk_gib: disk,
    image_cache_gib: runners && disk && total && total - runners * disk,
    network_mbit: count("profile", "devices", "eth0", "limits.max"),
    disk_io_mib: count("profile", "devices", "root", "limits.max"),
    bridge_address: dig(file, "network", "config", "ipv4.address"),
    dns_address: dig(file, "network", "config", "dns.nameservers"),
    proxy_address: rules[2]?.address,
    proxy_port: rules[2]?.port,
    allow_egress: rules.slice(3).map(({ protocol, address, port }) => `${protocol}:${address}:${port}`),
    storage_driver: dig(file, "storage_pool", "driver"),
    storage_source: dig(file, "storage_pool", "config", "source"),
    lvm_thinpool: dig(file, "storage_pool", "config", "lvm.thinpool_name"),
    lvm_volume_gib: count("storage_pool", "config", "volume.size"),
    nesting_restriction: dig(file, "project", "config", NESTING_KEY) === undefined ? "profile" : "project",
  };
}

/** Descriptions protect nothing, so a file may have its own. */
function adoptDescriptions(built: unknown, file: unknown): void {
  if (Array.isArray(built) && Array.isArray(file)) built.forEach((item, index) => adoptDescriptions(item, file[index]));
  if (!isRecord(built) || !isRecord(file)) return;
  if ("description" in built && typeof file.description === "string") built.description = file.description;
  for (const [key, value] of Object.entries(built)) adoptDescriptions(value, file[key]);
}

/** Refuses a baseline that was loosened by hand, which a host could match and still be open. */
export function checkPolicy(name: string, file: unknown): Baseline {
  const what = `${name} does not meet the isolation policy`;
  const baseline = buildBaseline(valid(what, validateIncusHost(choicesIn(file))));
  adoptDescriptions(baseline, file);
  const found = differences(baseline, file);
  if (found.length > 0) throw new Error(`${what}:\n  ${found.join("\n  ")}`);
  return baseline;
}
