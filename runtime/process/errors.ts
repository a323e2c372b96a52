export function messageOf(error: unknown): string {
  // Node reports a failure to reach each of a name's addresses with an empty message.
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join("; ");
  return error instanceof Error ? error.message : String(error);
}
