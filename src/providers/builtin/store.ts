import { blockSchema } from "../../schema/build.ts";
import type { NestedBlockSchema } from "../../schema/schema.ts";
import { NULL, nullValue, unknownValue } from "../../values/construct.ts";
import { identical } from "../../values/equality.ts";
import { BOOL, DYNAMIC } from "../../values/type.ts";
import type { Value } from "../../values/value.ts";
import { attribute, withAttributes } from "./attributes.ts";
import { unsupported } from "./provider.ts";

/** The `store` block of `terraform_data`, which keeps a value that may be ephemeral. */
export const STORE: NestedBlockSchema = {
  nesting: "single",
  block: blockSchema({
    input: { type: DYNAMIC, optional: true, writeOnly: true },
    output: { type: DYNAMIC, computed: true },
    sensitive_output: { type: DYNAMIC, computed: true, sensitive: true },
    version: { type: DYNAMIC, optional: true },
    sensitive: { type: BOOL, optional: true },
    replace: { type: BOOL, optional: true },
  }),
};

/** With a `version`, only a new version takes the input in. Without one, any other input does. */
export function planStore(prior: Value, proposed: Value): { readonly value: Value; readonly replaces: boolean } {
  const [input, version] = [attribute(proposed, "input"), attribute(proposed, "version")];
  const held = heldIn(prior);
  const isEmpty = input.kind === "null" && held.kind === "null";
  const isSame = version.kind === "null" ? identical(held, input) : identical(version, attribute(prior, "version"));
  const next = isEmpty ? nullValue(input.type) : isSame ? held : unknownValue(input.type);
  return { value: holding(proposed, next), replaces: flag(proposed, "replace") && next.kind === "unknown" };
}

export function applyStore(planned: Value, config: Value): Value {
  return heldIn(planned).kind === "unknown" ? holding(planned, attribute(config, "input")) : planned;
}

function heldIn(store: Value): Value {
  return attribute(store, flag(store, "sensitive") ? "sensitive_output" : "output");
}

function holding(store: Value, value: Value): Value {
  const [output, secret] = flag(store, "sensitive") ? [NULL, value] : [value, NULL];
  return withAttributes(store, { input: NULL, output, sensitive_output: secret });
}

function flag(store: Value, name: string): boolean {
  const value = attribute(store, name);
  if (value.kind === "unknown") unsupported(`"${name}" in a store block must be known while planning.`);
  return value.kind === "bool" && value.value;
}
