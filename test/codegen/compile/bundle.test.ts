import { expect, it } from "vitest";
import { compileProject, widgetConfig } from "../../support/project.ts";

it.each(["md", "txt", "yaml"])("a .%s file imported as text loses its byte order mark and CRLF", async (ending) => {
  const { model } = await compileProject({
    "ag.config.ts": `import about from "./about.${ending}";\n${widgetConfig("s.object().doc(about)")}`,
    [`about.${ending}`]: "\uFEFFOne.\r\nTwo.",
  });
  expect(model.kinds[0].crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.description).toBe("One.\nTwo.");
});
