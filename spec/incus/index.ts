import { config } from "./config.ts";
import { guestPayload, guestStatus } from "./guest.ts";
import { host } from "./host.ts";
import { proof, proofEnvelope } from "./proof.ts";

export { incusRunner } from "./component.ts";
export * as incusConstants from "./constants.ts";

export const incusFormats = [config, guestPayload, guestStatus, proofEnvelope, proof, host];
