import { cel, column, kind, s, version } from "actions-gateway/spec";

const retention = s
  .object({
    minCopies: s.int32().range(1, 100).default(1).doc("Copies that are kept however old they are."),
    maxCopies: s.int32().range(1, 100).default(7).doc("Above this number, the oldest copies are deleted."),
  })
  .rule(cel`self.minCopies <= self.maxCopies`, "minCopies must not be above maxCopies")
  .default({ minCopies: 1, maxCopies: 7 });

const destination = s.union("type", {
  Bucket: { bucket: s.string().length(3, 63).doc("The bucket's name.") },
  Volume: { volume: s.string().length(1, 253).doc("The name of a PersistentVolumeClaim.") },
});

const spec = s.object({
  database: s.string().length(1, 63).required().immutable().doc("The database to copy."),
  interval: s.duration({ min: "5m" }).default("24h").doc("The time between copies."),
  destination: destination.required().doc("Where copies go."),
  retention: retention.doc("How many copies to keep."),
});

export const backup = kind({
  group: "example.com",
  kind: "Backup",
  plural: "backups",
  doc: "Copies a database at a fixed interval.",
  versions: [
    version("v1", {
      spec: spec.required(),
      status: s.object({ conditions: s.conditions() }),
      columns: [column("Database", ".spec.database"), column.condition("Ready"), column.age()],
    }),
  ],
});
