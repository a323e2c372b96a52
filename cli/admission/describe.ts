import type { AdmissionError } from "../../codegen/admission/types.ts";
import type { Identity } from "./identity.ts";

/** An error as the server words it: its field, if it has one, and then its message. */
export const describeError = ({ field, message }: AdmissionError): string =>
  field && field !== "<nil>" ? `${field}: ${message}` : message;

/** Such as `RunnerSet team-a/linux`. */
export const describeObject = ({ kind, namespace, name }: Identity): string =>
  `${kind} ${namespace && `${namespace}/`}${name}`.trim();
