// Whatever is `bytes` here in place of a message is decoded only when it is needed.
import { bytes, entries, flag, integer, message, nested, optional, repeated, text } from "./codec.ts";
import { Problem, ServerCapabilities } from "./messages.ts";

export const MARKDOWN = 1;

/** By the number that stands for each on the wire. */
export const NESTINGS = [undefined, "single", "list", "set", "map", "group"] as const;

const attributeFields = {
  name: text(1),
  type: text(2),
  description: text(3),
  required: flag(4),
  optional: flag(5),
  computed: flag(6),
  sensitive: flag(7),
  descriptionKind: integer(8),
  deprecated: flag(9),
};

const NestedType = message({ attributes: repeated(bytes(1)), nesting: integer(3) });

export const Attribute5 = message({ ...attributeFields, writeOnly: flag(10) });

export const Attribute6 = message({
  ...attributeFields,
  nestedType: optional(nested(10, NestedType)),
  writeOnly: flag(11),
});

const NestedBlock = message({
  name: text(1),
  block: bytes(2),
  nesting: integer(3),
  minItems: integer(4),
  maxItems: integer(5),
});

export const Block = message({
  attributes: repeated(bytes(2)),
  blocks: repeated(nested(3, NestedBlock)),
  description: text(4),
  descriptionKind: integer(5),
  deprecated: flag(6),
  computed: flag(8),
});

export const Schema = message({ version: integer(1), block: bytes(2) });

export const ActionSchema = message({ schema: bytes(1) });

export const FunctionParameter = message({
  name: text(1),
  type: text(2),
  allowNull: flag(3),
  allowUnknown: flag(4),
  description: text(5),
});

export const FunctionSignature = message({
  parameters: repeated(nested(1, FunctionParameter)),
  variadic: optional(nested(2, FunctionParameter)),
  returns: nested(3, message({ type: text(1) })),
  summary: text(4),
  description: text(5),
  deprecation: text(7),
});

const IdentityAttribute = message({
  name: text(1),
  type: text(2),
  required: flag(3),
  optional: flag(4),
  description: text(5),
});

export const IdentityShape = message({ version: integer(1), attributes: repeated(nested(2, IdentityAttribute)) });

export const SchemaResponse = message({
  provider: bytes(1),
  managed: entries(2, bytes),
  data: entries(3, bytes),
  problems: repeated(nested(4, Problem)),
  providerMeta: optional(bytes(5)),
  capabilities: nested(6, ServerCapabilities),
  functions: entries(7, bytes),
  ephemeral: entries(8, bytes),
  actions: entries(11, bytes),
});

export const IdentitySchemaResponse = message({
  identities: entries(1, bytes),
  problems: repeated(nested(2, Problem)),
});
