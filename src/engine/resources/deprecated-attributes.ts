import { formatName } from "../../addresses/address.ts";
import type { BlockNode, Node } from "../../config/graph/model.ts";
import { type Diagnostics, warning } from "../../diagnostics/diagnostic.ts";
import type { ResourceSchema } from "../../schema/schema.ts";
import type { ModuleInstance } from "../evaluate/module-instance.ts";

/** Warns of each attribute that a node reads by name, and that its provider has deprecated. */
export function warnOfDeprecatedAttributes(
  session: { readonly diagnostics: Diagnostics; schemaOf(node: BlockNode): ResourceSchema | undefined },
  node: Node,
  module: ModuleInstance,
): void {
  for (const { to, from, reference } of node.edges) {
    if (to.kind !== "block" || reference?.kind !== "block" || reference.attribute === undefined) continue;
    const { attribute, range } = reference;
    if (!session.schemaOf(to)?.block.attributes.get(attribute)?.deprecated) continue;
    if (!module.enclosing(from)?.warnsOfDeprecations()) continue;
    const detail = `The attribute "${attribute}" of ${formatName(to.config)} is deprecated. See the provider's documentation for what replaces it.`;
    session.diagnostics.push(warning("Deprecated attribute", detail, range));
  }
}
