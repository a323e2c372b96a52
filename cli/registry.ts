import type { Command } from "./command.ts";

export interface Entry {
  summary: string;
  load(): Promise<{ default: Command }>;
}

/** Every command, by the words that name it. A command's code loads only when it runs. */
export const commands: Record<string, Entry> = {
  init: { summary: "Start a project from a small sample.", load: () => import("./commands/init.ts") },
  import: { summary: "Start a project from existing CRDs and policies.", load: () => import("./commands/import.ts") },
  generate: {
    summary: "Compile the project into CRDs, policies, charts and types.",
    load: () => import("./commands/generate.ts"),
  },
  "dry-run": {
    summary: "Give the API server's verdict on manifests, offline.",
    load: () => import("./commands/dry-run.ts"),
  },
  migrate: { summary: "Turn v1 tenants into v2 objects.", load: () => import("./commands/migrate.ts") },
  diff: { summary: "Show what a change to CRDs and policies breaks.", load: () => import("./commands/diff.ts") },
  synth: { summary: "Turn a cdk8s app into a checked GitOps folder.", load: () => import("./commands/synth.ts") },
  status: { summary: "Show what is ready, and what blocks the rest.", load: () => import("./commands/status.ts") },
  "bundle build": { summary: "Render the v2 CRDs into one file.", load: () => import("./commands/bundle-build.ts") },
  "bundle sign": { summary: "Sign a file with a key, or keylessly.", load: () => import("./commands/bundle-sign.ts") },
  "bundle verify": { summary: "Check a file's signature.", load: () => import("./commands/bundle-verify.ts") },
  "bundle apply": {
    summary: "Install or upgrade the CRDs of a signed file.",
    load: () => import("./commands/bundle-apply.ts"),
  },
};
