import { isObject, type Json, type JsonObject } from "../../json/value.ts";
import { INT_OR_STRING, QUANTITY, type Structure, structureOf } from "../../kubernetes/structures.ts";
import {
  BOOL,
  DecodeError,
  type GoField,
  type GoStruct,
  type GoType,
  goDecode,
  goList,
  goMap,
  goScalar,
  goStruct,
  goTime,
  INT32,
  INT64,
  RAW,
  STRING,
} from "../../schema/go-decode.ts";
import { OBJECT_META } from "../../schema/metadata.ts";
import { base64Error } from "../../text/formats.ts";
import { formatQuantity, parseQuantity } from "../../text/quantity.ts";
import { DEFAULTS } from "./defaults.ts";
import { presence } from "./presence.ts";

const META = "io.k8s.apimachinery.pkg.apis.meta.v1";
const EXTENSIONS = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1";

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

/** A schema, or one of the other forms its keyword takes. Go decodes these without reporting unknown fields. */
function schemaOr(isOtherForm: (value: Json) => boolean, error: string): GoType {
  return goScalar("v1.JSONSchemaProps", null, (value) => {
    if (isObject(value)) return goDecode(structType(`${EXTENSIONS}.JSONSchemaProps`), value);
    if (isOtherForm(value)) return value;
    if (error) throw new DecodeError(error);
    return null;
  });
}

const types = new Map<string, GoType>([
  [QUANTITY, quantity(-9)],
  [INT_OR_STRING, goScalar("int32", 0, (value) => (typeof value === "string" ? value : INT32.read(value)))],
  [`${META}.ObjectMeta`, OBJECT_META],
  [`${META}.Time`, goTime(0)],
  [`${META}.MicroTime`, goTime(6)],
  [`${EXTENSIONS}.CustomResourceSubresourceStatus`, goStruct("v1.CustomResourceSubresourceStatus", {})],
  [`${EXTENSIONS}.JSONSchemaPropsOrArray`, schemaOr(Array.isArray, "")],
  [
    `${EXTENSIONS}.JSONSchemaPropsOrBool`,
    schemaOr((value) => typeof value === "boolean", "boolean or JSON schema expected"),
  ],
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
  const { properties, required = [] } = structureOf(name);
  const [group, version, short = ""] = name.split(".").slice(-3);
  const entries = Object.entries(properties ?? {});
  const constants = entries.filter(([, field]) => field.default && typeof field.default !== "object");
  const custom = DEFAULTS[`${group}.${short}`];
  let fields: Map<string, GoField> | undefined;
  const struct: GoStruct = {
    kind: "struct",
    name: `${version}.${short}`,
    // Resolved on first use, so that a run builds only the types its objects reach.
    get fields() {
      fields ??= new Map(
        entries.map(([key, field]) => [
          key,
          { type: typeOf(field), written: presence(short, key, field, required.includes(key)) },
        ]),
      );
      return fields;
    },
    finish(value: JsonObject) {
      for (const [key, field] of constants) value[key] ??= field.default;
      custom?.(value as never);
    },
  };
  const type = properties ? struct : RAW;
  types.set(name, type);
  return type;
}

/** The Go type of a definition in the OpenAPI snapshot. Decoding into it also fills in the server's defaults. */
export function structType(name: string): GoStruct {
  const type = namedType(name);
  if (type.kind !== "struct") throw new Error(`${name} is not a struct`);
  return type;
}
