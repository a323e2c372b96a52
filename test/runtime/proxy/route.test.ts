import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { Allowlist, readAllowlist } from "../../../runtime/proxy/allowlist.ts";
import { parseAuthority } from "../../../runtime/proxy/request.ts";
import { Resolver } from "../../../runtime/proxy/resolver.ts";
import { route } from "../../../runtime/proxy/route.ts";
import { scratch } from "../../support/cli.ts";

// Nothing here opens a socket or asks a name server.
const PUBLIC = "203.0.113.7";

/** The addresses that would be dialled, or the status of the refusal. */
async function verdict(authority, grants, answer = [PUBLIC]) {
  const lookup = async () => (answer.length > 0 ? answer : Promise.reject(new Error("no such host")));
  const result = await route(parseAuthority(authority), new Allowlist(grants), new Resolver(lookup, 60_000));
  return Array.isArray(result) ? result : result.status;
}

it("allows only GitHub's names when nothing is granted", async () => {
  for (const host of [
    "github.com",
    "API.github.com.",
    "x.y.actions.githubusercontent.com",
    "a.blob.core.windows.net",
  ]) {
    expect(await verdict(`${host}:443`, {}), host).toEqual([PUBLIC]);
  }
  for (const host of ["example.com", "evilgithub.com", "github.com.evil.test", "com", PUBLIC, "constructor"]) {
    expect(await verdict(`${host}:443`, {}), host).toBe(403);
  }
});

it("extends a granted domain to its subdomains, and never to an address that ends like it", async () => {
  const grants = { hosts: ["*.Example.com", "113.7"] };
  expect(await verdict("a.b.example.com:22", grants)).toEqual([PUBLIC]);
  expect(await verdict("badexample.com:443", grants)).toBe(403);
  expect(await verdict(`${PUBLIC}:443`, grants)).toBe(403);
});

it.each(
  [
    ["0.0.0.0", "10.1.2.3", "100.100.100.200", "127.0.0.1", "168.63.129.16", "169.254.169.254", "172.31.255.255"],
    ["192.0.0.192", "192.168.0.1", "198.18.0.1", "224.0.0.1", "255.255.255.255", "::", "::1", "::127.0.0.1"],
    ["::ffff:127.0.0.1", "::ffff:a9fe:a9fe", "::ffff:0:a00:1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:a00:1::"],
    ["2001::1", "fd00:ec2::254", "fe80::1", "fec0::1", "ff02::1"],
  ].flat(),
)("refuses %s to an allowed name and to GitHub's ranges, but not to a listed CIDR", async (address) => {
  const literal = `${address.includes(":") ? `[${address}]` : address}:443`;
  const everything = ["0.0.0.0/0", "::/0"];
  expect(await verdict("github.com:443", { githubRanges: everything }, [address])).toBe(403);
  expect(await verdict(literal, { githubRanges: everything })).toBe(403);
  expect(await verdict("any.test:443", { cidrs: everything }, [address])).toEqual([address]);
});

it("allows the public neighbours of internal ranges, and public addresses behind NAT64", async () => {
  const addresses = ["9.255.255.255", "11.0.0.0", "172.32.0.0", "223.255.255.255", "2001:db8::1", "64:ff9b::cb00:7107"];
  expect(await verdict("github.com:443", {}, addresses)).toEqual(addresses);
});

it("keeps only the addresses that pass, from an answer that mixes them", async () => {
  const answer = ["10.0.0.1", "198.51.100.1", "fe80::1%eth0", PUBLIC];
  expect(await verdict("github.com:443", {}, answer)).toEqual(["198.51.100.1", PUBLIC]);
  expect(await verdict("ghcr.io:443", { githubRanges: ["203.0.113.0/24"] }, answer)).toEqual([PUBLIC]);
});

it("opens an Enterprise Server's private address on its own port and subdomains only", async () => {
  const grants = { enterpriseHosts: ["ghes.corp", "other.corp:8443", "10.9.9.9", "not a host"] };
  const ask = (authority) => verdict(authority, grants, ["10.0.0.1"]);
  for (const each of ["ghes.corp:443", "codeload.ghes.corp:443", "other.corp:8443"])
    expect(await ask(each)).toEqual(["10.0.0.1"]);
  for (const each of ["ghes.corp:22", "db.ghes.corp:443", "other.corp:443", "10.0.0.1:443"])
    expect(await ask(each)).toBe(403);
  expect(await ask("10.9.9.9:443")).toEqual(["10.9.9.9"]);
});

it("reports a failed lookup only for a listed name", async () => {
  expect(await verdict("github.com:443", {}, [])).toBe(502);
  expect(await verdict("other.test:443", { cidrs: ["10.0.0.0/8"] }, [])).toBe(403);
});

it("asks once for a burst, and again after a failure", async () => {
  const lookup = vi.fn().mockRejectedValueOnce(new Error("no")).mockResolvedValue([PUBLIC]);
  const resolver = new Resolver(lookup, 60_000);
  await expect(resolver.resolve("a", true)).rejects.toThrow("no");
  await Promise.all([1, 2, 3].map(() => resolver.resolve("a", true)));
  expect(lookup).toHaveBeenCalledTimes(2);
});

it("keeps threads free for listed names while unlisted ones hang", async () => {
  const lookup = vi.fn((host) => (host === "github.com" ? Promise.resolve([PUBLIC]) : new Promise<string[]>(() => {})));
  const resolver = new Resolver(lookup, 50);
  const hanging = Promise.allSettled(Array.from({ length: 100 }, (_, i) => resolver.resolve(`slow${i}.test`, false)));
  expect(await resolver.resolve("github.com", true)).toEqual([PUBLIC]);
  expect((await hanging).every(({ status }) => status === "rejected")).toBe(true);
  expect(lookup).toHaveBeenCalledTimes(2);
});

const load = (text) => readAllowlist(join(scratch({ "list.json": text }), "list.json"), { hosts: ["env.test"] });

it("adds the file, as an editor saves it, to the environment's lists", () => {
  const list = load('\uFEFF{\r\n"hosts": ["file.test"]\r\n}\r\n');
  expect(["file.test", "env.test", "x.test"].map((host) => list.lists({ host, port: 443 }))).toEqual([
    true,
    true,
    false,
  ]);
});

it.each([
  ["[]", "must be a JSON object"],
  ['{"host":[]}', '"host" is none of hosts, cidrs'],
  ['{"hosts":"a"}', "hosts must be a list of strings"],
  ['{"hosts":["https://a"]}', '"https://a" is not a domain'],
  ['{"hosts":["*."]}', '"*." is not a domain'],
  ['{"cidrs":["10.0.0.0"]}', '"10.0.0.0" is not a CIDR range'],
])("refuses the allowlist %s", (text, message) => {
  const cause = expect.objectContaining({ message: expect.stringContaining(message) });
  expect(() => load(text)).toThrow(expect.objectContaining({ message: expect.stringContaining("list.json"), cause }));
});
