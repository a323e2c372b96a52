export { type Controls, createFakeGitHub, type FakeGitHub } from "./fake.ts";
export { FAULTS, type Fault } from "./faults.ts";
export { runnerInJitConfig } from "./jit.ts";
export { NO_FINDINGS } from "./ledger.ts";
export { memoryTransport } from "./memory-transport.ts";
export type { FakeOptions, JobSpec } from "./options.ts";
export { type RunningFakeGitHub, type ServerOptions, startFakeGitHub } from "./server.ts";
export { type RemoteFakeGitHub, spawnFakeGitHub } from "./spawn.ts";
