import type * as childProcess from "node:child_process";
import type * as fileSystem from "node:fs";
import type { Duplex } from "node:stream";

export interface EntryFiles {
  payload: string;
  jitConfig: string;
  /** Not empty once GitHub has cancelled the job. */
  cancelled: string;
}

/**
 * Does in a worker pod what GitHub's `Runner.Listener` does once it has a job. Its source text is what the pod runs,
 * on the Node that the runner ships, so it may use nothing from outside itself and nothing newer than Node 16.
 */
export function runWorker(fs: typeof fileSystem, { spawn }: typeof childProcess, files: EntryFiles): void {
  const [JOB, CANCEL, SHUTDOWN] = [1, 2, 3];
  const payload = fs.readFileSync(files.payload, "utf8");
  const config = JSON.parse(Buffer.from(fs.readFileSync(files.jitConfig, "utf8"), "base64").toString()) as Partial<
    Record<string, string>
  >;
  for (const name of [".runner", ".credentials", ".credentials_rsaparams"]) {
    fs.writeFileSync(name, Buffer.from(config[name] ?? "", "base64"), { mode: 0o600 });
  }

  function send(type: number, text = "") {
    const body = Buffer.from(text, "utf16le");
    const header = Buffer.alloc(8);
    header.writeInt32LE(type, 0);
    header.writeInt32LE(body.length, 4);
    input.write(Buffer.concat([header, body]));
  }
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => send(SHUTDOWN));

  const worker = spawn("bin/Runner.Worker", ["spawnclient", "3", "4"], {
    stdio: ["ignore", "inherit", "inherit", "pipe", "pipe"],
  });
  const [input, output] = worker.stdio.slice(3) as [Duplex, Duplex];
  // A worker that dies breaks its pipes, and its exit code says the rest.
  for (const pipe of [input, output]) pipe.on("error", () => {}).resume();
  worker.on("error", (error) => {
    process.stderr.write(`cannot start ${process.cwd()}/bin/Runner.Worker: ${error.message}\n`);
    process.exit(127);
  });
  // It exits with 100 plus the job's conclusion. Any other code, even 0, means that it reported none.
  worker.on("exit", (code) => process.exit(code === 100 || code === 101 ? 0 : code || 1));
  send(JOB, payload);
  (function watch() {
    if (fs.statSync(files.cancelled, { throwIfNoEntry: false })?.size) send(CANCEL);
    else setTimeout(watch, 500);
  })();
}
