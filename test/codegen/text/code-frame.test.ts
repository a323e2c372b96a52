import { expect, test } from "vitest";
import { codeFrame, spanAt } from "../../../codegen/text/code-frame.ts";
import { styleFor } from "../../../codegen/text/style.ts";

test("marks a range under numbered lines", () => {
  const text = `${"\n".repeat(8)}spec:\r\n\tsize: big\r\nnext\n`;
  expect(codeFrame(text, spanAt(text, 10, 8, 40), { label: "here" }).split("\n")).toEqual([
    " 8 |",
    " 9 | spec:",
    "10 |  size: big",
    "   |        ^^^ here",
  ]);
});

test("shows only the part of a long line that matters", () => {
  const text = `${"a".repeat(5000)}HERE${"b".repeat(5000)}`;
  const [line, carets] = codeFrame(text, spanAt(text, 1, 5001, 4)).split("\n");
  expect(line.length).toBeLessThan(120);
  expect(carets.indexOf("^^^^")).toBe(line.indexOf("HERE"));
});

test("has colour only on a terminal, and never passes on the file's own escapes", () => {
  const text = "a: \x1b[2J";
  const frame = (isTTY: boolean) =>
    codeFrame(text, spanAt(text, 1, 1), { style: styleFor({ isTTY, hasColors: () => true }) });
  expect(frame(false)).not.toContain("\x1b");
  expect(frame(true)).toContain("\x1b[31m^");
  expect(frame(true)).not.toContain("\x1b[2J");
});
