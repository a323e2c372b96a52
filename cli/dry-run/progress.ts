/** Says on standard error how far a long run is: in place on a terminal, and otherwise a line now and then. */
export function progress(total: () => number) {
  let done = 0;
  let due = Date.now() + 1500;
  let shown = false;
  return {
    step(): void {
      if (++done % 64 !== 0 || Date.now() < due) return;
      const { stderr } = process;
      const text = `Judged ${done} of ${Math.max(done, total())} documents`;
      stderr.write(stderr.isTTY ? `\r${text}` : `${text}\n`);
      shown = stderr.isTTY;
      due = Date.now() + (shown ? 100 : 5000);
    },
    /** Makes room for other output. */
    clear(): void {
      if (shown) process.stderr.write("\r\x1b[K");
      shown = false;
    },
  };
}
