import { BUILTIN_PROVIDER, type ProviderSource, TERRAFORM_REGISTRY } from "../../addresses/provider.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { parseProviderSource } from "../../syntax/addresses.ts";
import { attributeAsBlocks, bodyContent } from "../../syntax/content.ts";
import type { Attribute } from "../../syntax/tree.ts";
import type { ProviderRequirement } from "../model.ts";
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
  const version = decodeConstraint(attributes ? attributes.get("version") : entry, diagnostics);
  return {
    ...impliedRequirement(name),
    ...decodeSource(attributes?.get("source"), diagnostics),
    constraints: version === undefined ? [] : [version],
    aliases: decodeAliases(name, attributes?.get("configuration_aliases"), diagnostics),
    range,
  };
}

function decodeSource(
  attribute: Attribute | undefined,
  diagnostics: Diagnostics,
): Pick<ProviderRequirement, "source" | "explicitHost"> | undefined {
  const text = constantString(attribute, diagnostics);
  if (text === undefined) return undefined;
  const source = parseProviderSource(text);
  if (source) return { source, explicitHost: text.split("/").length === 3 };
  const detail = `${JSON.stringify(text)} is not a provider's address. Write "NAMESPACE/TYPE" or "HOST/NAMESPACE/TYPE", as in "hashicorp/aws", without a "terraform-provider-" prefix.`;
  diagnostics.push(error("Invalid provider source string", detail, attribute?.expression.range));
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
