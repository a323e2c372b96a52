import { expect, it } from "vitest";
import { createLogger, describeError } from "../../../runtime/process/logger.ts";

function logged(fields, message = "hello") {
  let line = "";
  createLogger({ component: "test" }, { write: (text) => (line += text) }).info(fields, message);
  return JSON.parse(line);
}

it("writes one JSON object with the component and the level's name", () => {
  expect(logged({ n: 1 })).toMatchObject({ component: "test", level: "info", msg: "hello", n: 1 });
});

it("blanks fields named like secrets, at any depth", () => {
  const fields = {
    a: { b: { accessToken: 'x"y', encodedJITConfig: "z" } },
    Authorization: "Basic x",
    secret: "a-name",
  };
  expect(logged(fields)).toMatchObject({
    a: { b: { accessToken: "[redacted]", encodedJITConfig: "[redacted]" } },
    Authorization: "[redacted]",
    secret: "a-name",
  });
});

const SECRET = "hunter2hunter2hunter2";

it.each([
  `ghs_${SECRET}`,
  `hvs.${SECRET}`,
  `Bearer ${SECRET}`,
  `eyJhbGciOiJSUzI1NiJ9.${SECRET}.${SECRET}`,
  `https://me:${SECRET}@host/`,
  `https://host/?a=1&sig=${SECRET}`,
  `-----BEGIN RSA PRIVATE KEY-----\n${SECRET}\n-----END RSA PRIVATE KEY-----`,
])("blanks %j wherever it stands", (text) => {
  const line = logged({ note: text, err: new Error(text) }, `before "${text}" after`);
  expect(JSON.stringify(line)).not.toContain("hunter2");
  expect(line.msg).toMatch(/^before .*\[redacted\].* after$/);
});

it("logs an error's causes but not what is attached to it", () => {
  const cause = new AggregateError([new Error("one"), new Error("two")]);
  const err = Object.assign(new Error("failed", { cause }), { request: { body: SECRET } });
  expect(logged({ err }).err).toBe("failed: one; two");
});

it("describes an error that is its own cause", () => {
  const error = new Error("again");
  error.cause = error;
  expect(describeError(error)).toBe("again");
});
