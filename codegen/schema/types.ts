import type { Json } from "../json/value.ts";

export type SchemaType = "object" | "array" | "string" | "integer" | "number" | "boolean";

export type RuleReason = "FieldValueInvalid" | "FieldValueForbidden" | "FieldValueRequired" | "FieldValueDuplicate";

export interface ValidationRule {
  rule: string;
  message?: string;
  messageExpression?: string;
  reason?: RuleReason;
  fieldPath?: string;
  optionalOldSelf?: boolean;
}

/** One node of a CRD's OpenAPI v3 schema. Equal subtrees may be one shared object, so never change a node. */
export interface Schema {
  type?: SchemaType;
  title?: string;
  description?: string;
  externalDocs?: { description?: string; url?: string };
  example?: Json;
  format?: string;
  default?: Json;
  nullable?: boolean;
  enum?: Json[];
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: boolean;
  exclusiveMaximum?: boolean;
  multipleOf?: number;
  minLength?: number;
  maxLength?: number;
  pattern?: string;
  items?: Schema;
  minItems?: number;
  maxItems?: number;
  uniqueItems?: boolean;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  minProperties?: number;
  maxProperties?: number;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  not?: Schema;
  "x-kubernetes-preserve-unknown-fields"?: boolean;
  "x-kubernetes-embedded-resource"?: boolean;
  "x-kubernetes-int-or-string"?: boolean;
  "x-kubernetes-list-type"?: "atomic" | "set" | "map";
  "x-kubernetes-list-map-keys"?: string[];
  "x-kubernetes-map-type"?: "atomic" | "granular";
  "x-kubernetes-validations"?: ValidationRule[];
}
