import { testRules } from "actions-gateway/admission";
import { test } from "vitest";

const { allows, refuses } = await testRules();

const backup = (spec: object = {}, labels: object = {}): object => ({
  apiVersion: "example.com/v1",
  kind: "Backup",
  metadata: { name: "orders", labels },
  spec: { database: "orders", destination: { type: "Bucket", bucket: "backups" }, ...spec },
});

test("a database and a destination are enough", () => allows(backup()));
test("copies are at least five minutes apart", () => refuses(backup({ interval: "1m" }), "at least 5m"));
test("a volume needs its name", () => refuses(backup({ destination: { type: "Volume" } }), "volume must be set"));
test("the database is fixed", () => refuses(backup({ database: "users" }), "cannot change", { old: backup() }));
test("production keeps three copies", () => refuses(backup({}, { tier: "production" }), "at least 3 copies"));
