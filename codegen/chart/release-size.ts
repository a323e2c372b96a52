import { deflateRawSync } from "node:zlib";
import { type HelmTemplates, INCLUDE } from "./helm-templates.ts";

/** Helm stores a release in one Secret, as base64 of gzipped JSON that holds the chart's files and what they render to. */
export const RELEASE_LIMIT = 1024 * 1024;

/** Deflate looks back 32 KiB, so a part this large costs the same wherever it stands, and is compressed only once. */
const INDEPENDENT = 128 * 1024;

/** Helm compresses harder, which takes several times as long and saves this much. */
const LEVEL = 3;
const HELM_SAVES = { text: 1, base64: 1 };

const deflated = (text: string): number => deflateRawSync(text, { level: LEVEL }).length;

/** Bytes of the stored release. Actions count as their own text, and every conditional object counts. */
export function releaseSize({ files, parts }: HelmTemplates, otherFiles: string[]): number {
  const expansions = new Map<string, { text: string; apart: number }>();

  /** The template with its shared parts in place, but for the independent ones, which are counted in `apart`. */
  function expand(template: string): { text: string; apart: number } {
    let apart = 0;
    const text = template.replace(INCLUDE, (_line, name: string, indent: string) => {
      let part = expansions.get(name) ?? expand(`\n${parts.get(name)}`);
      if (part.text.length >= INDEPENDENT) part = { text: "", apart: part.apart + rendered(part.text) };
      expansions.set(name, part);
      apart += part.apart;
      return part.text.replaceAll("\n", `\n${" ".repeat(Number(indent))}`);
    });
    return { text, apart };
  }
  const rendered = (text: string): number => deflated(JSON.stringify(text)) * HELM_SAVES.text;

  const manifest = expand([...files].flatMap(([path, text]) => (path.endsWith(".yaml") ? [text] : [])).join(""));
  const sources = [...files.values(), ...otherFiles].map((text) => Buffer.from(text).toString("base64"));
  const gzipped = manifest.apart + rendered(manifest.text) + deflated(sources.join("")) * HELM_SAVES.base64;
  return Math.ceil((gzipped * 4) / 3);
}
