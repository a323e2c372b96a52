export type Style = Record<"bold" | "dim" | "red" | "green" | "yellow" | "cyan", (text: string) => string>;

function styleOf(paint: (open: number, close: number) => (text: string) => string): Style {
  return {
    bold: paint(1, 22),
    dim: paint(2, 22),
    red: paint(31, 39),
    green: paint(32, 39),
    yellow: paint(33, 39),
    cyan: paint(36, 39),
  };
}

export const PLAIN = styleOf(() => (text) => text);
const COLOURED = styleOf((open, close) => (text) => `\x1b[${open}m${text}\x1b[${close}m`);

/** Colour for a terminal, unless NO_COLOR or the like says otherwise; plain text for anything else. */
export function styleFor(stream: NodeJS.WriteStream): Style {
  return stream.isTTY && stream.hasColors() ? COLOURED : PLAIN;
}

/** Text from a user's file, with each character that would command a terminal replaced by one that shows. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "\ufffd");
}
