import { failedAs } from "../../github/errors.ts";
import { describeError } from "../../process/logger.ts";
import type { FleetHost, Report } from "../types.ts";
import { isVersionTooOld } from "./wire/broker.ts";

/** `register` calls GitHub's REST API and stores the runner. `listen` calls the broker. */
export type Stage = "register" | "listen";

interface Trouble {
  error: unknown;
  failures: number;
  rateLimitedSince: number | undefined;
}

/** How a fleet's calls are going. A stage is well again as soon as it works for any runner. */
export class Health {
  readonly #host: FleetHost;
  readonly #troubles = new Map<Stage, Trouble>();

  constructor(host: FleetHost) {
    this.#host = host;
  }

  ok(stage: Stage): void {
    if (this.#troubles.delete(stage)) this.#host.changed();
  }

  fail(stage: Stage, error: unknown): void {
    const before = this.#troubles.get(stage);
    const rateLimitedSince = failedAs(error, "rate-limited") ? (before?.rateLimitedSince ?? Date.now()) : undefined;
    const failures = (before?.failures ?? 0) + 1;
    this.#troubles.set(stage, { error, failures, rateLimitedSince });
    if (stage === "register" && failures === 2) this.#host.warn("AgentPoolError", describeError(error));
    this.#host.changed();
  }

  report(): Omit<Report, "sessions" | "drained"> {
    const troubles = [...this.#troubles.values()];
    const [register, listen] = [this.#troubles.get("register"), this.#troubles.get("listen")];
    const outdated = listen && isVersionTooOld(listen.error) ? listen : undefined;
    const refused = troubles.find(
      (each) => each !== outdated && each.failures > 1 && failedAs(each.error, "unauthorized"),
    );
    const limits = troubles.flatMap(({ rateLimitedSince }) => rateLimitedSince ?? []);
    const cause = register ?? listen;
    return {
      blocker: cause && {
        reason: !register
          ? "ListenerStartFailed"
          : failedAs(register.error, "not-found")
            ? "RunnerGroupNotFound"
            : "AgentProvisioningFailed",
        message: describeError(cause.error),
      },
      unauthorized: refused && describeError(refused.error),
      versionTooOld: outdated && describeError(outdated.error),
      rateLimitedSince: limits.length > 0 ? Math.min(...limits) : undefined,
    };
  }
}
