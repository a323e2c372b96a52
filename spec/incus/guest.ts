import { format, s } from "actions-gateway/spec";

const version = s.integer().enum(1).required();

export const guestPayload = format({
  name: "incus-guest-payload",
  schema: s
    .object({ version, jit_config: s.string().minLength(1).required().doc("A secret, good for one job.") })
    .doc("What the controller pushes into a new instance."),
});

export const guestStatus = format({
  name: "incus-guest-status",
  schema: s
    .object({
      version,
      state: s
        .enum("starting", "running", "exited", "failed")
        .required()
        .doc("`running` is written just before the runner starts, so it does not prove a connection."),
      exit_code: s.integer().doc("The runner's, once it has exited."),
    })
    .preserveUnknown()
    .doc("What a guest reports, in at most 64 KiB. It renames the file into place."),
});
