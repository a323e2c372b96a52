import { isObject, type Json } from "../json/value.ts";
import {
  BOOL,
  DecodeError,
  type GoField,
  type GoStruct,
  type GoType,
  goList,
  goMap,
  goScalar,
  goStruct,
  goTime,
  INT32,
  INT64,
  RAW,
  STRING,
} from "../schema/go-decode.ts";
import { OBJECT_META } from "../schema/metadata.ts";
import { base64Error } from "../text/formats.ts";
import { formatQuantity, parseQuantity } from "../text/quantity.ts";
import { presence } from "./presence.ts";
import { INT_OR_STRING, QUANTITY, type Structure, structureOf } from "./structures.ts";

const META = "io.k8s.apimachinery.pkg.apis.meta.v1";
const EXTENSIONS = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1";
export const JSON_SCHEMA = `${EXTENSIONS}.JSONSchemaProps`;

/** A quantity, which Go writes back in its canonical spelling, rounded up to this power of ten. */
function quantity(finest: number): GoType {
  return goScalar("resource.Quantity", "0", (value) => {
    const parsed = parseQuantity(typeof value === "object" ? "?" : String(value).trim());
    if (typeof parsed === "string") throw new DecodeError(parsed);
    if (parsed.exponent >= finest) return formatQuantity(parsed);
    const unit = 10n ** BigInt(Math.min(finest - parsed.exponent, 40));
    const digits = (parsed.digits + (parsed.digits < 0n ? 1n - unit : unit - 1n)) / unit;
    return formatQuantity({ ...parsed, digits, exponent: finest });
  });
}

const RESOURCE_LIST = { ...goMap(quantity(-3)), name: "v1.ResourceList" };
const FLOAT64 = goScalar("float64", 0, (value) =>
  typeof value === "number" || typeof value === "bigint" ? Number(value) : undefined,
);

const BYTES = goScalar("[]uint8", "", (value) => {
  if (typeof value !== "string") return undefined;
  const error = base64Error(value, "standard");
  if (error) throw new DecodeError(error);
  return Buffer.from(value, "base64").toString("base64");
});

const IGNORED = goScalar("v1.JSONSchemaProps", null, () => null);
const ALLOWS = goScalar("bool", null, (value) => {
  if (typeof value !== "boolean") throw new DecodeError("boolean or JSON schema expected");
  return value;
});

const SPECIAL_TYPES: [string, GoType][] = [
  [QUANTITY, quantity(-9)],
  [INT_OR_STRING, goScalar("int32", 0, (value) => (typeof value === "string" ? value : INT32.read(value)))],
  [`${META}.ObjectMeta`, OBJECT_META],
  [`${META}.Time`, goTime(0)],
  [`${META}.MicroTime`, goTime(6)],
  [`${EXTENSIONS}.CustomResourceSubresourceStatus`, goStruct("v1.CustomResourceSubresourceStatus", {})],
];

/** What a decoder does to the structs of the OpenAPI snapshot beyond reading them. */
export type Dialect = (name: string, structure: Structure) => Pick<GoStruct, "finish" | "decoded">;

/** The Go types of the definitions in the OpenAPI snapshot, by full name. */
export function goTypes(dialect: Dialect): (name: string) => GoStruct {
  /** A schema, or one of the other forms that its keyword takes. */
  const schemaOr = (other: (value: Json) => GoType): GoType => ({
    kind: "union",
    name: "v1.JSONSchemaProps",
    pick: (value) => (isObject(value) ? namedType(JSON_SCHEMA) : other(value)),
  });
  const types = new Map<string, GoType>([
    ...SPECIAL_TYPES,
    [`${JSON_SCHEMA}OrArray`, schemaOr((value) => (Array.isArray(value) ? goList(namedType(JSON_SCHEMA)) : IGNORED))],
    [`${JSON_SCHEMA}OrBool`, schemaOr(() => ALLOWS)],
  ]);

  function typeOf({ $ref, type, format, items, additionalProperties }: Structure): GoType {
    if ($ref) return namedType($ref);
    if (items) return goList(typeOf(items));
    if (additionalProperties)
      return additionalProperties.$ref === QUANTITY ? RESOURCE_LIST : goMap(typeOf(additionalProperties));
    if (type === "string") return format === "byte" ? BYTES : STRING;
    if (type === "integer") return format === "int32" ? INT32 : INT64;
    return type === "boolean" ? BOOL : type === "number" ? FLOAT64 : RAW;
  }

  function namedType(name: string): GoType {
    const known = types.get(name);
    if (known) return known;
    const structure = structureOf(name);
    const { properties, required = [] } = structure;
    const [version, short = ""] = name.split(".").slice(-2);
    let fields: Map<string, GoField> | undefined;
    const struct: GoStruct = {
      kind: "struct",
      name: `${version}.${short}`,
      // Resolved on first use, so that a run builds only the types its objects reach.
      get fields() {
        fields ??= new Map(
          Object.entries(properties ?? {}).map(([key, field]) => [
            key,
            { type: typeOf(field), written: presence(short, key, field, required.includes(key)) },
          ]),
        );
        return fields;
      },
      ...dialect(name, structure),
    };
    const type = properties ? struct : RAW;
    types.set(name, type);
    return type;
  }

  return (name) => {
    const type = namedType(name);
    if (type.kind !== "struct") throw new Error(`${name} is not a struct`);
    return type;
  };
}
