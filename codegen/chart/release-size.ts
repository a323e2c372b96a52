import { constants, deflateRawSync } from "node:zlib";
import { type HelmTemplates, INCLUDE } from "./helm-templates.ts";

/** Helm stores a release in one Secret, as base64 of gzipped JSON that holds the chart's files and what they render to. */
export const RELEASE_LIMIT = 1024 * 1024;

/** Deflate looks back 32 KiB, so a part this large costs the same wherever it stands, and is compressed only once. */
const INDEPENDENT = 128 * 1024;

/** Go's deflate is a little less dense than Node's, and a release holds some metadata: about 3% with Helm 3.19. */
const MARGIN = 1.04;

export interface ReleaseContent extends HelmTemplates {
  /** The texts of the chart's files outside `templates/`. */
  others: string[];
}

interface Expansion {
  text: string;
  /** The compressed bytes of the independent parts, which `text` leaves out. */
  apart: number;
}

/** Bytes of the stored release. Actions count as their own text, and every conditional object counts. */
export function releaseSize({ files, parts, others }: ReleaseContent, level = constants.Z_BEST_COMPRESSION): number {
  const deflated = (text: string): number => deflateRawSync(text, { level }).length;
  const rendered = ({ text, apart }: Expansion): number => apart + deflated(JSON.stringify(text));
  const expansions = new Map<string, Expansion>();

  function expand(template: string): Expansion {
    let apart = 0;
    const text = template.replace(INCLUDE, (_line, name: string, indent: string) => {
      let part = expansions.get(name) ?? expand(`\n${parts.get(name)}`);
      if (part.text.length >= INDEPENDENT) part = { text: "", apart: rendered(part) };
      expansions.set(name, part);
      apart += part.apart;
      return part.text.replaceAll("\n", `\n${" ".repeat(Number(indent))}`);
    });
    return { text, apart };
  }

  const manifest = expand([...files].flatMap(([path, text]) => (path.endsWith(".yaml") ? [text] : [])).join(""));
  const sources = [...files.values(), ...others].map((text) => Buffer.from(text).toString("base64"));
  return Math.ceil(((rendered(manifest) + deflated(sources.join(""))) * 4 * MARGIN) / 3);
}

/** The size of a release that would not fit. Compressing as hard as Helm does is slow, so a light pass comes first. */
export function excessiveSize(content: ReleaseContent): number | undefined {
  if (releaseSize(content, constants.Z_BEST_SPEED) <= RELEASE_LIMIT) return undefined;
  const size = releaseSize(content);
  return size > RELEASE_LIMIT ? size : undefined;
}
