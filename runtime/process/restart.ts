/** Some of Node's settings can be changed only at start, so the process replaces itself once. Node 20 cannot, and runs untuned. */
export function restartWith(flags: string[], env: NodeJS.ProcessEnv = process.env): void {
  const { execve } = process as { execve?: (file: string, args: string[], env: NodeJS.ProcessEnv) => never };
  if (flags.every((flag) => process.execArgv.includes(flag))) return;
  execve?.(process.execPath, [process.execPath, ...flags, ...process.execArgv, ...process.argv.slice(1)], env);
}
