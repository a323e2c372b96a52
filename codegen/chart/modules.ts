import type { JSONSchema } from "json-schema-to-typescript";
import type { GeneratedFile } from "../emit/emitter.ts";
import { declareType } from "../emit/types/declare.ts";
import { literal } from "../emit/typescript.ts";
import type { LoweredChart } from "./lower.ts";
import type { Expression, Member } from "./portable/render.ts";
import renderSource from "./portable/render.ts?raw";
import type { ValueSchema } from "./portable/values.ts";
import valuesSource from "./portable/values.ts?raw";

export const supportModules: GeneratedFile[] = [
  { path: "generated/charts/render.ts", content: renderSource },
  { path: "generated/charts/values.ts", content: valuesSource },
];

/** The schema without one of its keywords, at any depth. */
function without(keyword: "description" | "required", schema: ValueSchema & { description?: string }): ValueSchema {
  const { [keyword]: _, ...rest } = schema;
  const { properties, items, additionalProperties } = schema;
  const inner = (child: ValueSchema): ValueSchema => without(keyword, child);
  return {
    ...rest,
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([key, child]) => [key, inner(child)])),
    }),
    ...(items && { items: inner(items) }),
    ...(schema.type === "object" && {
      additionalProperties:
        typeof additionalProperties === "object" ? inner(additionalProperties) : (additionalProperties ?? true),
    }),
  };
}

/** A string parses faster than the same data as source, and costs the type checker nothing. */
const parsed = (data: unknown): string => `JSON.parse('${JSON.stringify(data).replace(/['\\]/g, "\\$&")}')`;

function renderModule(name: string, about: string, objects: Member[], shared: Record<string, Expression>): string {
  const parts = Object.entries(shared).map(([key, part]) => `    ${literal(key)}: ${parsed(part)},\n`);
  return `import { type Program, type Release, renderProgram } from "../render.ts";
import type { ValueMap } from "../values.ts";
import { inputs, type Values } from "./inputs.ts";

const program: Program = {
  objects: [\n${objects.map((object) => `    ${parsed(object)},\n`).join("")}  ],
  shared: {\n${parts.join("")}  },
};

/** ${about} as \`helm template\` renders them. Values merge over the defaults; bad ones throw a ValuesError. */
export function ${name}(values: Values = {}, release: Partial<Release> = {}): ValueMap[] {
  return renderProgram(inputs, program, values, release);
}
`;
}

/** Functions that render the chart without Helm. The policies have their own, which loads no CRD. */
export async function chartModules({ inputs, files, shared, policies }: LoweredChart): Promise<GeneratedFile[]> {
  const folder = `generated/charts/${inputs.chart}`;
  const type = await declareType("Values", without("required", inputs.schema) as JSONSchema);
  const data = parsed({ ...inputs, schema: without("description", inputs.schema) });
  const objects = files.flatMap((file) => file.objects);
  return [
    {
      path: `${folder}/inputs.ts`,
      content: `import type { Inputs } from "../render.ts";\n\n${type}\nexport const inputs: Inputs = ${data};\n`,
    },
    { path: `${folder}/index.ts`, content: renderModule("render", "The chart's objects,", objects, shared) },
    ...(policies.length > 0
      ? [
          {
            path: `${folder}/policies.ts`,
            content: renderModule("policies", "The chart's policies and bindings,", policies, {}),
          },
        ]
      : []),
  ];
}
