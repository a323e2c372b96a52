import { s } from "actions-gateway/spec";

export const nonBlank = () => s.string().pattern(/\S/).title("more than white space");

export const duration = () =>
  s
    .string()
    .pattern(/^\+?(0|((\d+(\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h))+)$/)
    .title("a duration such as 30s or 1h30m");

export const sha256 = () =>
  s
    .string()
    .pattern(/^[0-9a-f]{64}$/)
    .title("64 lower-case hexadecimal digits");
