import { format, s } from "actions-gateway/spec";

const OCTET = String.raw`(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`;
const IPV4 = String.raw`${OCTET}(\.${OCTET}){3}`;

const name = (fallback: string) =>
  s
    .string()
    .pattern("^(?!default$)[a-z][a-z0-9-]{0,62}$")
    .title("a lower-case name of at most 63 characters, other than default")
    .default(fallback);

const address = () => s.string().pattern(`^${IPV4}$`).title("an IPv4 address").required();
const count = (maximum: number, fallback: number) => s.integer().range(1, maximum).default(fallback);
const storageName = () =>
  s
    .string()
    .pattern(/^[A-Za-z0-9][\w.:/-]{0,254}$/)
    .title("a storage name");

const fields = {
  project: name("github-runners").doc("The restricted project."),
  network: name("runner-network").length(2, 15).doc("The bridge."),
  network_acl: name("runner-egress").doc("The ACL that limits egress."),
  profile: name("github-runner").doc("The runners' one profile."),
  storage_pool: name("runner-storage").doc("The storage pool."),
  max_runners: count(100, 10).doc("The most VMs that the project allows."),
  cpu: count(64, 2).doc("CPUs for each VM."),
  memory_gib: count(1024, 4).doc("Memory for each VM."),
  disk_gib: count(16384, 20).doc("The root disk of each VM."),
  image_cache_gib: count(16384, 20).doc("Room for images. The project also gets half a GiB for each VM's state."),
  network_mbit: count(100000, 100).doc("Each VM's bandwidth."),
  disk_io_mib: count(100000, 100).doc("Each VM's disk throughput per second."),
  bridge_address: s
    .string()
    .pattern(String.raw`^${IPV4}/(3[0-2]|[12]?\d)$`)
    .title("an IPv4 address with a prefix length")
    .default("10.248.0.1/24")
    .doc("The bridge's own address and subnet."),
  dns_address: address().doc("The one DNS server that runners may reach."),
  proxy_address: address().doc("The HTTP proxy through which they reach everything else."),
  proxy_port: count(65535, 3128).doc("Its port, which may not be 53."),
  allow_egress: s
    .set(
      s.string().pattern(String.raw`^(tcp|udp):${IPV4}:[1-9]\d{0,4}$`).title("a destination such as tcp:192.0.2.7:443"),
    )
    .maxItems(16)
    .default([])
    .doc("Further destinations, each as `PROTOCOL:ADDRESS:PORT`."),
  storage_driver: s.enum("zfs", "lvm").default("zfs").doc("The pool's driver."),
  storage_source: storageName().required().doc("The ZFS pool or dataset, or the LVM volume group."),
  lvm_thinpool: storageName().default("incus-thinpool").doc("For LVM, the thin pool."),
  lvm_volume_gib: count(16384, 32).doc("For LVM, the default volume size."),
  nesting_restriction: s
    .enum("project", "profile")
    .default("project")
    .doc("Where nested virtualization is blocked. `project` needs Incus 7.3; on 7.0 to 7.2 only the profile can."),
};

export const host = format({
  name: "incus-host",
  flags: Object.fromEntries(Object.keys(fields).map((key) => [key, key.replaceAll("_", "-")])),
  schema: s
    .object(fields)
    .doc("The choices in a host baseline, given as flags to `incus-gh-runner baseline`. All else in one is fixed."),
});
