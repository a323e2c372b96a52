import { toYaml, yamlScalar } from "../manifests/write.ts";
import type { Schema } from "../schema/types.ts";
import { isGroup } from "../spec/chart/inputs.ts";
import { own, type ValueMap } from "./portable/values.ts";

const WIDTH = 100;

function comment(text: string, margin: string): string {
  const words = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  const lines = words.match(new RegExp(`\\S.{0,${WIDTH - margin.length - 3}}(?= |$)|\\S+`, "g")) ?? [];
  return lines.map((line) => `${margin}# ${line}\n`).join("");
}

/** `values.yaml`: every default, under its description. */
export function valuesFile({ properties = {} }: Schema, defaults: ValueMap, margin = ""): string {
  const entries = Object.entries(properties).map(([key, schema]) => {
    const value = own(defaults, key);
    const body =
      isGroup(schema) && Object.keys(schema.properties).length > 0
        ? `${margin}${yamlScalar(key)}:\n${valuesFile(schema, value as ValueMap, `${margin}  `)}`
        : toYaml({ [key]: value }).replace(/^(?=.)/gm, margin);
    return comment(schema.description ?? "", margin) + body;
  });
  return entries.join(margin ? "" : "\n");
}
