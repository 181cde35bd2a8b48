import { BUILTIN_PROVIDER, type ProviderSource, TERRAFORM_REGISTRY } from "../../addresses/provider.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { parseProviderSource } from "../../syntax/addresses.ts";
import { attributeAsBlocks, bodyContent } from "../../syntax/content.ts";
import type { Attribute } from "../../syntax/tree.ts";
import type { ProviderRequirement } from "../model.ts";
import { isConstant } from "../references.ts";
import { constantString, listItems, shape } from "./arguments.ts";
import { checkLocalName, decodeProviderReference } from "./provider.ts";
import { decodeConstraint } from "./version-constraint.ts";

const REQUIREMENT = shape(["source", "version", "configuration_aliases"]);

/** What a local name means when `required_providers` does not say. */
export function impliedRequirement(name: string): ProviderRequirement {
  const source: ProviderSource =
    name === "terraform" ? BUILTIN_PROVIDER : { host: TERRAFORM_REGISTRY, namespace: "hashicorp", type: name };
  return { source, explicitHost: false, constraints: [], aliases: [], range: undefined };
}

/** One entry of `required_providers`: an object, or just a version constraint. */
export function decodeRequirement(entry: Attribute, diagnostics: Diagnostics): ProviderRequirement {
  const { name, nameRange: range } = entry;
  checkLocalName(name, range, diagnostics);
  const [object] = entry.expression.kind === "object" ? (attributeAsBlocks(entry) ?? []) : [];
  const attributes = object && bodyContent(object.body, REQUIREMENT, diagnostics).attributes;
  const [source, version] = ["source", "version"].map((key) => {
    const attribute = attributes?.get(key);
    const computed = attribute && !isConstant(attribute.expression) ? attribute.expression : undefined;
    return { computed, constant: computed ? undefined : attribute };
  });
  const constraint = decodeConstraint(attributes ? version?.constant : entry, diagnostics);
  const address = constantString(source?.constant, diagnostics);
  return {
    ...impliedRequirement(name),
    ...decodeSource(address, source?.constant?.expression.range, diagnostics),
    unresolved: (source?.computed ?? version?.computed) && { source: source?.computed, version: version?.computed },
    constraints: constraint === undefined ? [] : [constraint],
    aliases: decodeAliases(name, attributes?.get("configuration_aliases"), diagnostics),
    range,
  };
}

export function decodeSource(
  text: string | undefined,
  range: Range | undefined,
  diagnostics: Diagnostics,
): Pick<ProviderRequirement, "source" | "explicitHost"> | undefined {
  if (text === undefined) return undefined;
  const source = parseProviderSource(text);
  if (source) return { source, explicitHost: text.split("/").length === 3 };
  const detail = `${JSON.stringify(text)} is not a provider's address. Write "NAMESPACE/TYPE" or "HOST/NAMESPACE/TYPE", as in "hashicorp/aws", without a "terraform-provider-" prefix.`;
  diagnostics.push(error("Invalid provider source string", detail, range));
  return undefined;
}

function decodeAliases(name: string, attribute: Attribute | undefined, diagnostics: Diagnostics): string[] {
  return listItems(attribute, diagnostics).flatMap((item) => {
    const reference = decodeProviderReference(item, diagnostics);
    if (reference && (reference.name !== name || reference.key)) {
      const detail = `An alias of this provider is written ${name}.ALIAS.`;
      diagnostics.push(error("Invalid configuration_aliases value", detail, item.range));
    }
    return reference?.alias ?? [];
  });
}
