/** Some of Node's settings can be changed only at start, so the process replaces itself once. Windows cannot. */
export function restartWith(flags: string[], env: NodeJS.ProcessEnv = process.env): void {
  if (flags.every((flag) => process.execArgv.includes(flag))) return;
  process.execve?.(process.execPath, [process.execPath, ...flags, ...process.execArgv, ...process.argv.slice(1)], env);
}
