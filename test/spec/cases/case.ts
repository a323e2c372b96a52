/** Stands in for a patch where the request is a delete. */
export const DELETE = Symbol("delete");

/**
 * Requests that differ only in what one rule or policy check is about. Each is a merge patch of `object`, which is
 * stored first when the case is about updates, before any policy is installed.
 */
export interface Case {
  promise: string;
  object: { apiVersion: string; kind: string; metadata: { name?: string; namespace?: string } };
  stored?: true;
  as?: string;
  subresource?: string;
  admitted: (object | typeof DELETE)[];
  refused: (object | typeof DELETE)[];
  /** The field that a rule blames, or the name of the policy. */
  by: { field: string } | { policy: string; warns?: true };
  /** A part of the message. */
  says: string;
}

export const specs = (...patches: object[]) => patches.map((spec) => ({ spec }));
