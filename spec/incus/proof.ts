import { format, s } from "actions-gateway/spec";
import { IncusRunner } from "./constants.ts";
import { nonBlank, sha256 } from "./fields.ts";

const text = () => nonBlank().required();
const id = () => s.int64().min(1).required();
const base64 = () =>
  s
    .string()
    .pattern(/^[\w+/-]+={0,2}$/)
    .title("base64")
    .required();

export const proofEnvelope = format({
  name: "incus-proof-envelope",
  schema: s
    .object({
      payloadType: s.enum(IncusRunner.proofType).required(),
      payload: base64().doc("The proof."),
      signatures: s
        .list(
          s.object({
            keyid: s.string().required().doc("`sha256:` and the digest of the public key's SPKI DER."),
            sig: base64().doc("Ed25519 over DSSE's pre-authentication encoding."),
          }),
        )
        .minItems(1)
        .maxItems(1)
        .required(),
    })
    .doc("A signed job proof: a DSSE envelope of at most 64 KiB."),
});

export const proof = format({
  name: "incus-proof",
  schema: s
    .object({
      version: s.integer().enum(1).required(),
      claim: s.enum(IncusRunner.proofClaim).required(),
      issued_at: s
        .string()
        .pattern(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/)
        .title("an RFC 3339 time")
        .required(),
      host: s.object({ id: text(), controller_version: text(), controller_commit: text() }).required(),
      github: s
        .object({
          owner: text(),
          repository: text(),
          workflow_ref: text(),
          workflow_run_id: id(),
          job_id: text(),
          runner_request_id: s.int64().min(0).required().doc("0 on github.com."),
          runner_id: id(),
          runner_name: text(),
          event_name: text(),
          scale_set_id: id(),
          scale_set_name: text(),
        })
        .required()
        .doc("From GitHub's message that the job started."),
      machine: s
        .object({
          incus_project: text(),
          instance_name: text().doc("Equal to `github.runner_name`."),
          instance_uuid: text(),
          image_fingerprint: sha256().required(),
          launch_configuration_sha256: sha256()
            .required()
            .doc("Covers the instance type, the image, the profiles, and the config and devices that they gave."),
          profiles: s.list(s.object({ name: text(), sha256: sha256().required() })).required(),
        })
        .required(),
    })
    .doc("A job proof's payload. No string is longer than 4096 bytes."),
});
