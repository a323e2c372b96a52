import { lstat, mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";

export const MAX_CONSOLE_BYTES = 1 << 20;
const MAX_FILES = 256;
const SUFFIX = ".console.log";
const TRUNCATED = Buffer.from(`\n[incus-gh-runner: console log truncated at ${MAX_CONSOLE_BYTES} bytes]\n`);

/** Console logs of deleted instances, in a private folder of bounded size. A job can write to its console. */
export class Diagnostics {
  readonly #dir: string;
  #last: Promise<unknown> = Promise.resolve();

  constructor(dir: string) {
    // With a trailing slash, lstat would follow a symbolic link.
    this.#dir = dir.replace(/(?<=.)\/+$/, "");
  }

  /** Saves go one at a time, so that the limit on files holds. */
  save(name: string, { body, truncated }: { body: Buffer; truncated: boolean }): Promise<void> {
    const content = truncated
      ? Buffer.concat([body.subarray(0, MAX_CONSOLE_BYTES - TRUNCATED.length), TRUNCATED])
      : body;
    const saved = this.#last.then(async () => {
      await this.prepare();
      await this.#makeRoom();
      await writeFile(join(this.#dir, basename(name) + SUFFIX), content, { mode: 0o600, flag: "wx" });
    });
    this.#last = saved.catch(() => {});
    return saved;
  }

  async prepare(): Promise<void> {
    await mkdir(this.#dir, { recursive: true, mode: 0o700 });
    const stats = await lstat(this.#dir);
    if (!stats.isDirectory() || (stats.mode & 0o777) !== 0o700) {
      throw new Error(`${this.#dir} must be a directory of mode 0700, and not a symbolic link`);
    }
  }

  async #makeRoom(): Promise<void> {
    const paths = (await readdir(this.#dir))
      .filter((name) => name.endsWith(SUFFIX))
      .map((name) => join(this.#dir, name));
    const logs = (await Promise.all(paths.map(async (path) => ({ path, stats: await lstat(path) }))))
      .filter(({ stats }) => stats.isFile())
      .sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
    const kept = new Set(logs.filter(({ stats }) => stats.size <= MAX_CONSOLE_BYTES).slice(0, MAX_FILES - 1));
    for (const log of logs) if (!kept.has(log)) await rm(log.path, { force: true });
  }
}
