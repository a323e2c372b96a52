/** A file's source as a string. The build and vitest both provide it. */
declare module "*?raw" {
  const source: string;
  export default source;
}
