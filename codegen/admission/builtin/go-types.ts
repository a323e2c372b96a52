import { goTypes } from "../../kubernetes/go-types.ts";
import { DEFAULTS } from "./defaults.ts";

/** The Go type of a definition in the OpenAPI snapshot. Decoding into it also fills in the server's defaults. */
export const structType = goTypes((name, { properties = {} }) => {
  const [group, , short] = name.split(".").slice(-3);
  const constants = Object.entries(properties).filter(
    ([, field]) => field.default && typeof field.default !== "object",
  );
  const custom = DEFAULTS[`${group}.${short}`];
  return {
    finish(value) {
      for (const [key, field] of constants) value[key] ??= field.default;
      custom?.(value as never);
    },
  };
});
