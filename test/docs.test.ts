import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { commands } from "../cli/registry.ts";
import { ROOT } from "./support/cli.ts";

const manual = readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`);
const pages = ["README.md", "CHANGELOG.md", ...manual];

const read = (page) => readFileSync(join(ROOT, page), "utf8");
const prose = (page) => read(page).replace(/^```[^]*?^```/gm, "");
const linksIn = (page) =>
  Array.from(
    prose(page)
      .replace(/`[^`\n]*`/g, "")
      .matchAll(/\]\((?!https?:)([^)\s]+)\)/g),
    ([, link]) => link,
  );
const anchorsIn = (page) =>
  Array.from(prose(page).matchAll(/^#+ (.*)/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

it.each(pages)("%s links only to what exists", (page) => {
  const broken = linksIn(page).filter((link) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsIn(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

it("the README lists every page of the manual", () => {
  expect(manual.filter((page) => !linksIn("README.md").includes(page))).toEqual([]);
});

it.each(Object.entries(commands))("the manual gives `ag %s` only flags that it has", async (name, command) => {
  const { flags } = (await command.load()).default;
  const used = pages
    .flatMap((page) => Array.from(read(page).matchAll(new RegExp(`\\bag ${name} ([^\`|#\\n]*)`, "g"))))
    .flatMap(([, rest]) => Array.from(rest.matchAll(/(?<!\S)--([a-z-]+)/g), ([, flag]) => flag));
  expect(used.filter((flag) => !(flag in flags || flag.replace(/^no-/, "") in flags))).toEqual([]);
});
