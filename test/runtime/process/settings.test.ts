import { expect, it } from "vitest";
import { parseDuration } from "../../../runtime/process/duration.ts";
import { parseSettings, usage } from "../../../runtime/process/settings.ts";

const described = {
  elect: { flag: "leader-elect", type: "boolean", description: "Elects." },
  secure: { flag: "secure", type: "boolean", default: true, description: "Secures." },
  lease: { flag: "lease", env: "LEASE", type: "duration", default: "15s", description: "Lasts." },
  port: { env: "PORT", type: "integer", default: 80, minimum: 0, maximum: 65535, description: "Listens." },
  level: { env: "LEVEL", type: "string", values: ["info", "debug"], description: "Logs." },
  image: { env: "IMAGE", type: "string", required: true, description: "Runs." },
  names: { flag: "names", type: "list", description: "Names." },
  ranges: { flag: "ranges", type: "cidrs", description: "Ranges." },
  old: { flag: "old", type: "string", removed: "set the value new", description: "Gone." },
} as const;

const parse = (argv, env = {}) => parseSettings(described, argv, { IMAGE: "i", ...env });

it("gives defaults for what is unset or empty", () => {
  const defaults = { elect: false, secure: true, lease: 15_000, port: 80, image: "i", names: [], ranges: [] };
  expect(parse([], { PORT: "", LEASE: "" })).toEqual(defaults);
});

it("reads flags in every form that Go does, and prefers them to variables", () => {
  const argv = ["-leader-elect", "--secure=false", "--lease", "1m30s", "-names=a, b=c,,", "--ranges=10.0.0.0/8,::/0"];
  expect(parse(argv, { LEASE: "1s" })).toMatchObject({
    elect: true,
    secure: false,
    lease: 90_000,
    names: ["a", "b=c"],
    ranges: ["10.0.0.0/8", "::/0"],
  });
});

it("names every mistake and its place at once", () => {
  const argv = ["--constructor", "stray", "--secure=maybe", "--ranges=10.0.0.0", "--old=x", "--names"];
  expect(() => parse(argv, { IMAGE: "", PORT: "65536", LEVEL: "loud", LEASE: "5" })).toThrow(
    [
      "unknown flag --constructor",
      'unexpected argument "stray"',
      "--names needs a value",
      '--secure: "maybe" is not true or false',
      'LEASE: "5" is not a duration such as 30s or 1h30m',
      'PORT: "65536" is not at most 65535',
      'LEVEL: "loud" is not one of info, debug',
      "IMAGE is required",
      '--ranges: "10.0.0.0" is not a CIDR range such as 192.0.2.0/24',
      "--old is no longer supported: set the value new",
    ].join("\n"),
  );
});

it("describes what can still be set", () => {
  expect(usage("x", described)).toContain("--lease or LEASE (duration, default 15s)\n      Lasts.");
  expect(usage("x", described)).not.toContain("--old");
});

it("reads Go's durations and nothing else", () => {
  const valid = { 0: 0, "1h2m3s": 3_723_000, "1.5s": 1500, ".5m": 30_000, "-1s": -1000, "250ms": 250, "2000us": 2 };
  for (const [text, ms] of Object.entries(valid)) expect(parseDuration(text)).toBe(ms);
  for (const text of ["", "1", "s", "1d", "1s ", " 1s", "1s2", "--1s"]) expect(() => parseDuration(text)).toThrow();
});
