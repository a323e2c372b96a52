import { parseArgs } from "node:util";
import { readRegularFile } from "../documents.ts";
import { MAX_PROOF_BYTES, readKey, verifyProof } from "../proof/envelope.ts";

export function proof(args: string[]): void {
  const options = { "public-key": { type: "string" }, "expected-host-id": { type: "string" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [action, path, ...rest] = positionals;
  const { "public-key": keyFile, "expected-host-id": hostId } = values;
  if (action !== "verify" || !path || rest.length > 0 || !keyFile || !hostId?.trim()) {
    throw new Error("usage: proof verify --public-key FILE --expected-host-id ID PROOF");
  }
  const key = readKey(keyFile, "PUBLIC");
  const { payload } = verifyProof(readRegularFile("the proof", path, MAX_PROOF_BYTES), key, hostId.trim());
  process.stdout.write(payload.at(-1) === 0x0a ? payload : Buffer.concat([payload, Buffer.from("\n")]));
}
