import { once } from "node:events";
import { request } from "node:http";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { answerConversion, conversionRoutes, MAX_REVIEW_BYTES } from "../../../runtime/gmc/conversion.ts";
import { createLogger } from "../../../runtime/process/logger.ts";
import { serve } from "../../../runtime/process/servers.ts";
import { ALPHA, BETA, runnerSet, template } from "../../spec/cases/objects.ts";

const server = await serve(conversionRoutes, { host: "127.0.0.1", port: 0, log: createLogger({ component: "test" }) });
const url = `http://127.0.0.1:${server.port}/convert`;
afterAll(() => server.close());

const review = (body: object) =>
  JSON.stringify({ apiVersion: "apiextensions.k8s.io/v1", kind: "ConversionReview", request: body });
const convert = (desiredAPIVersion: string, ...objects) => answerConversion({ uid: "1", desiredAPIVersion, objects });

test("answers a review with every object, in order", async () => {
  const objects = [runnerSet(BETA, {}, { name: "é" }), runnerSet(ALPHA, { maxListeners: 2 }), template(BETA)];
  const answer = await fetch(url, { method: "POST", body: review({ uid: "7", desiredAPIVersion: ALPHA, objects }) });
  expect(await answer.json()).toEqual({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "ConversionReview",
    response: {
      uid: "7",
      result: { status: "Success" },
      convertedObjects: [
        runnerSet(ALPHA, { acquisitionProtocol: "ScaleSet", maxListeners: 10 }, { name: "é" }),
        objects[1],
        template(ALPHA),
      ],
    },
  });
});

test("a v2alpha1 set comes back from v2beta1 as it was", async () => {
  const spec = fc.record({
    acquisitionProtocol: fc.constantFrom("Classic", "ScaleSet"),
    maxListeners: fc.integer({ min: 1 }),
  });
  const annotations = fc.option(fc.dictionary(fc.constantFrom("a", "constructor"), fc.string(), { minKeys: 1 }));
  const roundTrip = (fields, given) => {
    const set = runnerSet(ALPHA, fields, { annotations: given });
    expect(convert(ALPHA, ...convert(BETA, set).convertedObjects).convertedObjects).toEqual([set]);
  };
  await fc.assert(fc.property(spec, annotations, roundTrip), { seed: 1 });
});

test("a failure names the object and the cause, and converts nothing", () => {
  const broken = runnerSet(
    BETA,
    {},
    { name: "linux", annotations: { "conversion.actions-gateway.com/max-listeners": "ten" } },
  );
  expect(convert(ALPHA, runnerSet(BETA), broken)).toEqual({
    uid: "1",
    result: { status: "Failure", message: expect.stringMatching(/^RunnerSet tenant\/linux: .*max-listeners.*"ten"/) },
  });
  expect(convert("actions-gateway.com/v3", runnerSet(BETA)).result.status).toBe("Failure");
});

test.each(["", "null", "{", "[]", review({}), review({ uid: "1", desiredAPIVersion: BETA, objects: [null] })])(
  "refuses the body %j",
  async (body) => {
    expect((await fetch(url, { method: "POST", body })).status).toBe(400);
  },
);

test("refuses another method, and an oversized review before reading it", async () => {
  expect((await fetch(url)).status).toBe(405);
  const outgoing = request(url, { method: "POST", headers: { "content-length": MAX_REVIEW_BYTES + 1 } });
  outgoing.flushHeaders();
  const [response] = await once(outgoing, "response");
  outgoing.destroy();
  expect(response.statusCode).toBe(413);
});
