import { VERSION } from "../process/metrics.ts";

// The bundler defines these.
declare const BUILD_COMMIT: string | undefined;
declare const BUILD_DATE: string | undefined;

export const PROGRAM = "incus-gh-runner";

export const BUILD = {
  version: VERSION,
  commit: (typeof BUILD_COMMIT === "string" && BUILD_COMMIT) || "none",
  date: (typeof BUILD_DATE === "string" && BUILD_DATE) || "unknown",
};
