import type { IncusHost } from "../../../generated/formats/incus-host.ts";

export const NESTING_EXTENSION = "projects_restricted_virtual_machines_nesting";
export const NESTING_KEY = "restricted.virtual-machines.nesting";

const EXTENSIONS = [
  "container_nic_ipfilter",
  "instance_nic_bridged_port_isolation",
  "network_acl",
  "network_bridge_acl",
  "network_bridge_acl_devices",
  "projects_limits_disk_pool",
  "projects_networks",
  "projects_networks_restricted_access",
  "projects_restricted_storage_pool_access",
  "projects_restrictions",
];

const BLOCKED = [
  "backups",
  "cluster.target",
  ...["interception", "lowlevel", "nesting"].map((what) => `containers.${what}`),
  ...["disk", "gpu", "infiniband", "pci", "proxy", "unix-block", "unix-char", "unix-hotplug", "usb"].map(
    (what) => `devices.${what}`,
  ),
  "snapshots",
  "virtual-machines.lowlevel",
];

const each = (keys: string[], value: string) => Object.fromEntries(keys.map((key) => [key, value]));

const aclKeys = (acl: string) => ({
  "security.acls": acl,
  ...each(["security.acls.default.egress.action", "security.acls.default.ingress.action"], "reject"),
  ...each(["security.acls.default.egress.logged", "security.acls.default.ingress.logged"], "true"),
});

function projectConfig(host: IncusHost): Record<string, string> {
  const { max_runners: runners } = host;
  return {
    ...each(["features.images", "features.profiles", "features.storage.buckets", "features.storage.volumes"], "true"),
    ...each(["features.networks", "images.auto_update_cached"], "false"),
    ...each(["images.auto_update_interval", "limits.containers", "limits.networks"], "0"),
    ...each(["limits.instances", "limits.virtual-machines"], String(runners)),
    "limits.cpu": String(runners * host.cpu),
    "limits.memory": `${runners * host.memory_gib}GiB`,
    ...each(
      ["limits.disk", `limits.disk.pool.${host.storage_pool}`],
      `${runners * host.disk_gib + host.image_cache_gib}GiB`,
    ),
    restricted: "true",
    ...each(
      BLOCKED.map((what) => `restricted.${what}`),
      "block",
    ),
    ...(host.nesting_restriction === "project" && { [NESTING_KEY]: "block" }),
    "restricted.containers.privilege": "unprivileged",
    "restricted.devices.nic": "managed",
    "restricted.networks.access": host.network,
    "restricted.storage-pools.access": host.storage_pool,
  };
}

function egressRules({ dns_address, proxy_address, proxy_port, allow_egress }: IncusHost) {
  const destinations = [
    `udp:${dns_address}:53`,
    `tcp:${dns_address}:53`,
    `tcp:${proxy_address}:${proxy_port}`,
    ...allow_egress,
  ];
  if (proxy_port === 53) throw new Error("the proxy's port must not be 53");
  return destinations.map((destination, index) => {
    const [protocol, address, port] = destination.split(":");
    if (Number(port) > 65535) throw new Error(`the egress rule for ${destination} has no valid port`);
    if (destinations.indexOf(destination) < index) throw new Error(`there are two egress rules for ${destination}`);
    const description = ["DNS", "DNS", "The HTTP proxy"][index] ?? "A further destination";
    return {
      action: "allow",
      state: "enabled",
      description,
      destination: `${address}/32`,
      protocol,
      destination_port: port,
    };
  });
}

function poolConfig({ storage_driver, storage_source: source, lvm_thinpool, lvm_volume_gib }: IncusHost) {
  if (storage_driver === "zfs") return { source, "zfs.pool_name": source };
  if (/[:/]/.test(source + lvm_thinpool)) throw new Error("an LVM name must not hold : or /");
  return { source, "lvm.vg_name": source, "lvm.thinpool_name": lvm_thinpool, "volume.size": `${lvm_volume_gib}GiB` };
}

/** The whole policy: a file is a valid baseline exactly when some choices give it, descriptions aside. */
export function buildBaseline(host: IncusHost) {
  const { project, network, network_acl, profile, storage_pool } = host;
  const byProject = host.nesting_restriction === "project";
  const residual = {
    status: "unsupported-by-incus-7.0-through-7.2",
    future_api_extension: NESTING_EXTENSION,
    compensating_profile_key: "security.nesting",
    compensating_profile_value: "false",
  };
  return {
    schema_version: 1,
    authority: {
      mode: "dedicated-host-unix-socket",
      dedicated_single_purpose_host_required: true,
      unix_socket_is_root_equivalent: true,
    },
    names: { project, network, network_acl, profile, storage_pool },
    server: {
      minimum_version: "7.0",
      required_api_extensions: byProject ? [...EXTENSIONS, NESTING_EXTENSION] : EXTENSIONS,
      firewall_driver: "nftables",
      standalone: true,
      core_https_address: "",
      cluster_https_address: "",
    },
    residual_controls: byProject ? {} : { project_vm_nesting_restriction: residual },
    project: { description: "GitHub Actions runners", config: projectConfig(host) },
    network: {
      description: "The runners' bridge",
      type: "bridge",
      managed: true,
      config: {
        "bridge.driver": "native",
        "dns.mode": "none",
        "dns.nameservers": host.dns_address,
        "ipv4.address": host.bridge_address,
        ...each(["ipv4.dhcp", "ipv4.firewall", "ipv4.nat", "ipv4.routing"], "true"),
        "ipv6.address": "none",
        "raw.dnsmasq": "port=0",
        ...aclKeys(network_acl),
      },
    },
    network_acl: { description: "All that runners may reach", config: {}, ingress: [], egress: egressRules(host) },
    profile: {
      description: "The runners' hardware",
      config: {
        "limits.cpu": String(host.cpu),
        "limits.memory": `${host.memory_gib}GiB`,
        ...each(["boot.autostart", "security.guestapi", "security.nesting"], "false"),
        "security.secureboot": "true",
      },
      devices: {
        eth0: {
          type: "nic",
          network,
          "limits.max": `${host.network_mbit}Mbit`,
          "ipv6.address": "none",
          ...aclKeys(network_acl),
          ...each(
            ["ipv4_filtering", "ipv6_filtering", "mac_filtering", "port_isolation"].map((what) => `security.${what}`),
            "true",
          ),
        },
        root: {
          type: "disk",
          path: "/",
          pool: storage_pool,
          size: `${host.disk_gib}GiB`,
          "limits.max": `${host.disk_io_mib}MiB`,
        },
      },
    },
    storage_pool: {
      description: "The runners' disks and images",
      driver: host.storage_driver,
      config: poolConfig(host),
    },
  };
}

export type Baseline = ReturnType<typeof buildBaseline>;
