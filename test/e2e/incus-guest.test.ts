import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { IncusGuest, IncusRunner } from "../../generated/constants.ts";
import { ROOT } from "../support/cli.ts";
import { writeFiles } from "../support/files.ts";
import { addSystemdImage, type IncusBed, startIncus } from "../testbed/incus.ts";
import { eventually } from "../testbed/process.ts";

const forever = new AbortController().signal;

let bed: IncusBed;
beforeAll(async () => {
  bed = await startIncus();
  addSystemdImage(bed, "guest", (root) => {
    execFileSync(join(ROOT, "deploy/guest/install"), [root]);
    writeFiles(root, {
      "etc/default/incus-gh-runner-guest": "",
      "opt/actions-runner/run.sh": '#!/bin/sh\nprintf "%s\\n" "$@" >/tmp/arguments\nexit 3\n',
    });
    chmodSync(join(root, "opt/actions-runner/run.sh"), 0o755);
  });
});
afterAll(() => bed?.stop());

async function boot(name: string, graceSeconds = 0) {
  bed.incus("launch", "guest", name, "--profile", "guest");
  const inside = (command: string) => bed.incus("exec", name, "--", "sh", "-c", command);
  const write = (path: string, text: string) => bed.client.writeFile(name, path, text, "0644", forever);
  await eventually(() => inside("systemctl is-active incus-gh-runner-guest.path"));
  await write("/etc/default/incus-gh-runner-guest", `DIAGNOSTICS_GRACE_SECONDS=${graceSeconds}\n`);
  return {
    inside,
    write,
    deliver: async (payload: string | undefined) => {
      if (payload !== undefined) await write(IncusGuest.payload, payload);
      await write(IncusGuest.payloadReady, "");
    },
    /** Gives the console. */
    poweredOff: async () => {
      await eventually(async () => (await bed.instances()).some((i) => i.name === name && i.status === "Stopped"));
      return (await eventually(() => bed.client.readConsole(name, 1 << 20, forever))).body.toString();
    },
  };
}

test("a guest passes its config on as text, reports the exit code, and powers off even when killed", async () => {
  const { inside, deliver, poweredOff } = await boot("ends", 600);
  const config = `secret $(id) "a" *`;
  await deliver(JSON.stringify({ version: 1, jit_config: config }));
  await eventually(() =>
    expect(JSON.parse(inside(`cat ${IncusGuest.status}`))).toEqual({ version: 1, state: "exited", exit_code: 3 }),
  );
  expect(inside("cat /tmp/arguments")).toBe(`--jitconfig\n${config}\n`);
  expect(inside("stat -c %a:%U /run/incus-gh-runner /run/incus-gh-runner/*")).toBe("700:root\n600:root\n");
  expect(inside("journalctl --no-pager")).not.toContain(config);

  // The poweroff can take the command with it, so only the effect is judged.
  const command = ["systemctl", "kill", "--signal=KILL", "incus-gh-runner-guest"];
  await bed.client.change("POST", "/instances/ends/exec", { command }, forever).catch(() => {});
  expect(await poweredOff()).not.toContain(config);
});

test.each([
  ["missing", undefined, "missing-payload"],
  ["garbled", '{"version":1,"jit_config":"hunter2', "invalid-payload"],
  ["newer", '{"version":2,"jit_config":"hunter2"}', "invalid-payload"],
])("a %s payload starts no runner, and the guest powers off", async (name, payload, error) => {
  const { deliver, poweredOff } = await boot(name);
  await deliver(payload);
  const shown = await poweredOff();
  expect(shown.match(/(?<=^.*incus-gh-runner-guest )\w+=[^\r\n]*/gm)).toEqual([
    `error=${error}`,
    "state=exited",
    "action=poweroff exit_code=1 grace_seconds=0",
  ]);
  expect(shown).not.toContain("hunter2");
});

test("the job's tool copies a proof only once it is final and well formed", async () => {
  const { inside, write } = await boot("proof");
  const fetchProof = (args: string) =>
    inside(`incus-gh-runner-proof ${args} >/dev/null 2>&1; echo $?; cat /tmp/proof* 2>/dev/null; true`);
  const proof = { payloadType: IncusRunner.proofType, payload: "e30=", signatures: [{ keyid: "k", sig: "s" }] };
  for (const args of ["", "--output", "--output /tmp/proof --timeout soon", "--what"]) {
    expect(fetchProof(args), args).toBe("2\n");
  }
  await write(IncusGuest.proof, JSON.stringify(proof));
  expect(fetchProof("--output /tmp/proof --timeout 200ms")).toBe("1\n");

  await write(IncusGuest.proofReady, "");
  await write(IncusGuest.proof, JSON.stringify({ ...proof, signatures: [] }));
  expect(fetchProof("--output /tmp/proof")).toBe("1\n");
  await write(IncusGuest.proof, JSON.stringify(proof));
  expect(fetchProof("--output=/tmp/proof")).toBe(`0\n${JSON.stringify(proof)}`);
});
