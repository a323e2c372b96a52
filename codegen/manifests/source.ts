import type { Span } from "../text/code-frame.ts";

/** The text of one file, with LF at the end of every line, the last one included. */
export class Source {
  readonly file: string;
  readonly text: string;
  /** It was found in a folder, where other files than manifests are to be expected. */
  readonly incidental: boolean;
  #lineStarts: number[] = [0];

  constructor(file: string, text: string, incidental = false) {
    const lines = text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
    this.file = file;
    this.text = lines.endsWith("\n") ? lines : `${lines}\n`;
    this.incidental = incidental;
  }

  span(from: number, end = from + 1): Span {
    const start = Math.max(0, Math.min(from, this.text.length - 1));
    const starts = this.#lineStarts;
    for (let last = starts.at(-1) ?? 0; last <= start; starts.push(last)) last = this.text.indexOf("\n", last) + 1;
    let [low, high] = [0, starts.length - 1];
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if ((starts[middle] ?? 0) <= start) low = middle;
      else high = middle;
    }
    return { start, end, line: low + 1, column: start - (starts[low] ?? 0) + 1 };
  }
}
