import { EVENT_ID, getScalarValue, SCALAR_STYLE } from "js-yaml";
import { LIMITS, ReadError, tooDeep } from "./limits.ts";
import { readEvents } from "./yaml-dialect.ts";

interface Placed {
  /** Offsets into the text. An empty scalar has none, and its `start` is -1. */
  start: number;
  end: number;
  tag: string;
}

export interface ScalarNode extends Placed {
  kind: "scalar";
  text: string;
  plain: boolean;
  /** Written after `|` or `>`, on the lines below. */
  block: boolean;
}

/** A mapping's children are its keys and values in turn. */
export interface CollectionNode extends Placed {
  kind: "sequence" | "mapping";
  children: YamlNode[];
  /** Filled in when a key is first looked up. */
  members?: Members;
}

export type Members = Map<string, [key: YamlNode, value: YamlNode]>;

export interface AliasNode extends Placed {
  kind: "alias";
  target: YamlNode;
}

export type YamlNode = ScalarNode | CollectionNode | AliasNode;

/** One document with the place of every node, as offsets into `written`. */
export function parseTree(written: string, isJson: boolean): YamlNode | undefined {
  const { events, text, original } = readEvents(written, isJson);
  const root: CollectionNode = { kind: "sequence", start: 0, end: 0, tag: "", children: [] };
  const open = [root];
  const anchors = new Map<string, YamlNode>();
  for (const event of events) {
    const parent = open.at(-1);
    if (!parent) break;
    if (event.type === EVENT_ID.DOCUMENT) continue;
    if (event.type === EVENT_ID.POP) {
      parent.end = Math.max(parent.start + 2, parent.children.at(-1)?.end ?? 0);
      open.pop();
      continue;
    }
    const anchor = event.anchorStart < 0 ? undefined : text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) {
      const start = original(event.anchorStart - 1);
      const target = anchors.get(anchor ?? "");
      if (!target) throw new ReadError(`no anchor &${anchor} comes before this alias in the same document`, start);
      if (open.some((node) => node === target)) throw new ReadError(`the anchor &${anchor} contains itself`, start);
      parent.children.push({ kind: "alias", start, end: original(event.anchorEnd), tag: "", target });
      continue;
    }
    const tag =
      event.tagStart < 0
        ? ""
        : text.slice(event.tagStart, event.tagEnd).replace(/^!<tag:yaml\.org,2002:(.*)>$/, "!!$1");
    let node: YamlNode;
    if (event.type === EVENT_ID.SCALAR) {
      const quote = event.style === SCALAR_STYLE.SINGLE_QUOTED || event.style === SCALAR_STYLE.DOUBLE_QUOTED ? 1 : 0;
      const [start, end] = [original(event.valueStart - quote), original(event.valueEnd + quote)];
      node = {
        kind: "scalar",
        start,
        end,
        tag,
        text: getScalarValue(text, event),
        plain: event.style === SCALAR_STYLE.PLAIN,
        block: !quote && event.style !== SCALAR_STYLE.PLAIN,
      };
    } else {
      const start = original(event.start);
      if (open.length > LIMITS.depth) throw tooDeep(start);
      const kind = event.type === EVENT_ID.MAPPING ? "mapping" : "sequence";
      node = { kind, start, end: start, tag, children: [] };
      open.push(node);
    }
    parent.children.push(node);
    if (anchor !== undefined) anchors.set(anchor, node);
  }
  return root.children[0];
}

export const followAlias = (node: YamlNode): ScalarNode | CollectionNode =>
  node.kind === "alias" ? followAlias(node.target) : node;

export function pairsOf({ children }: CollectionNode): [key: YamlNode, value: YamlNode][] {
  const pairs: [YamlNode, YamlNode][] = [];
  for (let i = 0; i < children.length; i += 2) pairs.push([children[i]!, children[i + 1]!]);
  return pairs;
}
