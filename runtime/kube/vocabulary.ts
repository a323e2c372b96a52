import type { Notice } from "./events.ts";
import type { Finding } from "./status.ts";

type Reasons = { True: readonly string[]; False: readonly string[] };
type Events = Record<Notice["type"], readonly string[]>;

/** Makes one kind's findings and Events. Only what the spec lists for that kind compiles. */
export function vocabulary<Conditions extends Record<string, Reasons>, E extends Events>(_: Conditions, events: E) {
  const eventOf = (reason: string) => (["Normal", "Warning"] as const).find((type) => events[type].includes(reason));
  const finding =
    <Status extends keyof Reasons>(status: Status) =>
    <Type extends keyof Conditions & string>(
      type: Type,
      reason: Conditions[Type][Status][number],
      message: string,
    ): Finding => ({
      type,
      status: status === "True",
      reason,
      message,
      event: eventOf(reason),
    });
  return {
    yes: finding("True"),
    no: finding("False"),
    notice: (reason: E[keyof Events][number], message: string): Notice => ({
      type: eventOf(reason) ?? "Normal",
      reason,
      message,
    }),
  };
}
