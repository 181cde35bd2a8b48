import { type Diagnostics, error, warning } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { isProviderName } from "../../syntax/addresses.ts";
import { bodyContent } from "../../syntax/content.ts";
import { nameOf, traversalOf } from "../../syntax/traversal.ts";
import type { Block, Expression } from "../../syntax/tree.ts";
import type { ProviderConfig, ProviderReference } from "../model.ts";
import { bare, checkName, constantString, ownBody, rejectReserved, shape } from "./arguments.ts";
import { decodeConstraint } from "./version-constraint.ts";

const RESERVED = ["count", "depends_on", "source"];
const PROVIDER = shape(
  ["alias", "version", "for_each", ...RESERVED],
  { _: 0, lifecycle: 0, locals: 0 },
  { partial: true },
);

export function decodeProvider({ labels: [name = ""], body, header }: Block, diagnostics: Diagnostics): ProviderConfig {
  checkLocalName(name, header, diagnostics);
  const content = bodyContent(body, PROVIDER, diagnostics);
  const { attributes } = content;
  rejectReserved(content, ["lifecycle", "locals"], diagnostics);
  for (const { name: argument, nameRange } of attributes.values()) {
    if (RESERVED.includes(argument)) {
      const detail = `A provider block cannot have "${argument}".`;
      diagnostics.push(error("Reserved argument name in provider block", detail, nameRange));
    } else if (argument === "version") {
      const summary = "Version constraints inside provider configuration blocks are deprecated";
      diagnostics.push(warning(summary, "Move it to required_providers, in the terraform block.", nameRange));
    }
  }
  const alias = constantString(attributes.get("alias"), diagnostics);
  if (alias !== undefined) checkName("provider alias", alias, header, diagnostics);
  const forEach = attributes.get("for_each");
  if (forEach && alias === undefined) {
    const detail = "A provider block with for_each needs an alias.";
    diagnostics.push(error('Alias required when using "for_each"', detail, forEach.nameRange));
  }
  const version = decodeConstraint(attributes.get("version"), diagnostics);
  return { name, alias, forEach: forEach?.expression, version, body: ownBody(content, diagnostics), range: header };
}

export function checkLocalName(name: string, range: Range, diagnostics: Diagnostics): void {
  if (isProviderName(name) && name === name.toLowerCase()) return;
  const detail = `"${name}" cannot name a provider. Use lower-case letters and digits, with single dashes between them.`;
  diagnostics.push(error("Invalid provider local name", detail, range));
}

export function decodeProviderReference(given: Expression, diagnostics: Diagnostics): ProviderReference | undefined {
  const { range } = given;
  const traversal = traversalOf(bare((given.kind === "invalid" && given.dottedKey) || given, diagnostics));
  const [first, second, extra] = traversal?.steps ?? [];
  if (!traversal || first?.kind === "index" || second?.kind === "attribute" || extra) {
    const detail = "Write the provider's local name, then a dot and its alias if it has one: aws or aws.west.";
    diagnostics.push(error("Invalid provider configuration reference", detail, range));
    return undefined;
  }
  checkLocalName(traversal.root.name, range, diagnostics);
  return { name: traversal.root.name, alias: nameOf(first), key: second?.key, range };
}

/** "aws" or "aws.west" */
export function aliasedName({ name, alias }: Pick<ProviderReference, "name" | "alias">): string {
  return alias === undefined ? name : `${name}.${alias}`;
}

/** The provider that the type of a resource or an action names by its first word. */
export function impliedProvider(type: string, range: Range, diagnostics: Diagnostics): ProviderReference {
  const [name = ""] = type.split("_");
  if (!isProviderName(name)) {
    const detail = `A type starts with its provider's name, and "${name}" cannot be one.`;
    diagnostics.push(error("Invalid provider local name", detail, range));
  }
  return { name: name.toLowerCase(), alias: undefined, key: undefined, range };
}
