import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { validateIncusHost } from "../../../generated/formats/incus-host.ts";
import { buildBaseline, NESTING_EXTENSION } from "../../../runtime/incus-runner/baseline/build.ts";
import { checkHost } from "../../../runtime/incus-runner/baseline/host.ts";
import { checkPolicy } from "../../../runtime/incus-runner/baseline/policy.ts";
import { Incus } from "../../../runtime/incus-runner/incus/client.ts";
import { startFakeIncus } from "../../fakes/incus.ts";
import { scratch } from "../../support/cli.ts";
import { writeFiles } from "../../support/files.ts";
import { incusRunner } from "./program.ts";

const build = (choices: object = {}) =>
  buildBaseline(
    validateIncusHost({ dns_address: "192.0.2.53", proxy_address: "192.0.2.10", storage_source: "tank", ...choices })
      .value,
  );

/** An Incus 7 that is set up as the baseline says. */
async function hostFor(baseline: ReturnType<typeof build>, version = "7.3") {
  const fake = await startFakeIncus(join(scratch(), "incus.sock"));
  onTestFinished(() => fake.stop());
  const { names, project, network, network_acl: acl, profile, storage_pool: pool } = structuredClone(baseline);
  const known = baseline.server.required_api_extensions.filter((name) => name !== NESTING_EXTENSION);
  const server = {
    auth: "trusted",
    api_extensions: version >= "7.3" ? [...known, NESTING_EXTENSION] : known,
    config: {},
    environment: { server_version: version, server_clustered: false, firewall: "nftables" },
  };
  acl.egress = acl.egress.toReversed().map((rule) => ({ ...rule, source: "" }));
  pool.config["volatile.initial_source"] = "/dev/sdb";
  fake.resources
    .set("", server)
    .set(`/projects/${names.project}`, { ...project, used_by: [] })
    .set(`/networks/${names.network}`, network)
    .set(`/network-acls/${names.network_acl}`, acl)
    .set(`/profiles/${names.profile}`, profile)
    .set(`/storage-pools/${names.storage_pool}`, pool);
  return { fake, server, acl, profile, check: () => checkHost(new Incus(fake.socket, "default"), baseline) };
}

test("a written baseline validates against a matching host, by reading only", async () => {
  const flags = [
    "--dns-address=192.0.2.53",
    "--proxy-address=192.0.2.10",
    "--storage-source=vg",
    "--storage-driver=lvm",
  ];
  const { stdout } = await incusRunner([
    "baseline",
    ...flags,
    "--max-runners=3",
    "--allow-egress=tcp:192.0.2.7:443,udp:192.0.2.8:123",
  ]);
  expect(JSON.parse(stdout).project.config).toMatchObject({
    "limits.cpu": "6",
    "limits.memory": "12GiB",
    "limits.disk": "82GiB",
  });
  const { fake } = await hostFor(JSON.parse(stdout));
  const dir = scratch();
  writeFiles(dir, { "b.json": `\uFEFF${stdout.replaceAll("\n", "\r\n")}` });
  expect(await incusRunner(["validate", join(dir, "b.json"), "--socket", fake.socket])).toMatchObject({
    exitCode: 0,
    stdout: `Incus isolation baseline matches ${join(dir, "b.json")}\n`,
    stderr: "",
  });
  expect(fake.calls.filter((call) => !call.startsWith("GET"))).toEqual([]);
});

test.each(["7.0.1", "7.3"])(
  "a baseline from before the project could block nesting passes on %s, with a notice",
  async (version) => {
    const { check } = await hostFor(build({ nesting_restriction: "profile" }), version);
    expect(await check()).toEqual({ problems: [], notices: [expect.stringContaining("nested virtualization")] });
  },
);

test("every drift is named", async () => {
  const { check, server, acl, profile } = await hostFor(build(), "7.2");
  server.config["core.https_address"] = ":8443";
  acl.egress[0].destination_port = "22";
  profile.config["raw.qemu"] = "-x";
  expect((await check()).problems).toEqual([
    "core.https_address drift detected: it must be empty",
    expect.stringContaining("--nesting-restriction profile"),
    'network ACL drift detected: egress[0].destination_port is "22", not "3128"',
    'profile drift detected: config["raw.qemu"] must not be set',
  ]);
});

function* leaves(node: object): Generator<[object, string]> {
  for (const [key, value] of Object.entries(node)) {
    if (typeof value === "object") yield* leaves(value);
    else yield [node, key];
  }
}

test.each(["zfs", "lvm"])("no value of a %s baseline can be dropped or spoiled, but for descriptions", (driver) => {
  const file = build({ storage_driver: driver, allow_egress: ["tcp:192.0.2.7:443"] });
  expect(checkPolicy("b", file)).toEqual(file);
  for (const [node, key] of leaves(file)) {
    const value = node[key];
    for (const other of [undefined, `${value} x`]) {
      node[key] = other;
      if (key === "description" && other) expect(checkPolicy("b", file)).toEqual(file);
      else expect(() => checkPolicy("b", file), key).toThrow();
    }
    node[key] = value;
  }
});

test.each([
  [{ proxy_port: 53 }, "must not be 53"],
  [{ allow_egress: ["udp:192.0.2.53:53"] }, "two egress rules"],
  [{ allow_egress: ["tcp:192.0.2.7:99999"] }, "no valid port"],
])("%j gives no baseline", (choices, message) => {
  expect(() => build(choices)).toThrow(message);
});
