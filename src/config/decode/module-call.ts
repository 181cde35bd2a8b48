import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { bodyContent } from "../../syntax/content.ts";
import { keywordOf } from "../../syntax/static.ts";
import type { Block, Expression } from "../../syntax/tree.ts";
import type { ModuleCall, ProviderReference } from "../model.ts";
import { isConstant } from "../references.ts";
import {
  checkName,
  constantBool,
  constantString,
  duplicate,
  onlyBlock,
  ownBody,
  rejectReserved,
  repetitionOf,
  shape,
} from "./arguments.ts";
import { decodeDependsOn } from "./dependencies.ts";
import { freeArguments } from "./free-arguments.ts";
import { aliasedName, decodeProviderReference } from "./provider.ts";
import { decodeRollout } from "./rollout.ts";
import { decodeConstraint } from "./version-constraint.ts";

const CALL = shape(
  ["source", "version", "count", "for_each", "depends_on", "providers", "ignore_nested_deprecations"],
  { _: 0, lifecycle: 0, locals: 0, provider: 1 },
  { required: ["source"], partial: true, maps: ["providers"] },
);
const LIFECYCLE = shape(["enabled"], { rollout: 0 });

export function decodeModuleCall({ labels: [name = ""], body, header }: Block, diagnostics: Diagnostics): ModuleCall {
  checkName("module instance", name, header, diagnostics);
  const content = bodyContent(body, CALL, diagnostics);
  const { attributes } = content;
  rejectReserved(content, ["locals", "provider"], diagnostics);
  const lifecycle = onlyBlock(content, "lifecycle", diagnostics);
  const settings = lifecycle && bodyContent(lifecycle.body, LIFECYCLE, diagnostics);
  const enabled = settings?.attributes.get("enabled");
  const [source, version] = [attributes.get("source"), attributes.get("version")];
  const computed = [source, version].some((attribute) => attribute && !isConstant(attribute.expression));
  const providers = attributes.get("providers")?.expression;
  const inputs = freeArguments(ownBody(content, diagnostics), diagnostics);
  return {
    name,
    source: computed ? "" : (constantString(source, diagnostics) ?? ""),
    version: computed ? undefined : decodeConstraint(version, diagnostics),
    unresolved: computed && source ? { source: source.expression, version: version?.expression } : undefined,
    ignoreNestedDeprecations: constantBool(attributes.get("ignore_nested_deprecations"), diagnostics),
    repetition: repetitionOf([attributes.get("count"), attributes.get("for_each"), enabled], diagnostics),
    dependsOn: decodeDependsOn(attributes.get("depends_on"), diagnostics),
    providers: providers && decodePassedProviders(providers, diagnostics),
    inputs: new Map([...inputs].map(([input, { expression }]) => [input, expression])),
    rollout: settings && decodeRollout(settings, diagnostics),
    range: header,
  };
}

export function decodePassedProviders(
  expression: Expression,
  diagnostics: Diagnostics,
): Map<string, ProviderReference> {
  const passed = new Map<string, ProviderReference>();
  if (expression.kind !== "object") {
    const detail = '"providers" takes a map that is written out, such as { aws = aws.west }.';
    diagnostics.push(error("Invalid expression", detail, expression.range));
    return passed;
  }
  for (const { key, value } of expression.items) {
    const inChild = decodeProviderReference(bareKey(key), diagnostics);
    const inParent = decodeProviderReference(value, diagnostics);
    if (!inChild || !inParent) continue;
    const earlier = passed.get(aliasedName(inChild));
    if (earlier) diagnostics.push(duplicate("provider address", earlier.range, key.range));
    if (inChild.key) {
      const detail = "Only the right side can pick an instance of a provider.";
      diagnostics.push(error("Invalid module provider configuration", detail, key.range));
    }
    passed.set(aliasedName(inChild), inParent);
  }
  return passed;
}

/** The parser gives a bare key as a string, which here would pass for Terraform 0.11's quoted form. */
function bareKey(key: Expression): Expression {
  const { file, start, end } = key.range;
  if (key.kind !== "literal" || file.text[start] === '"' || keywordOf(key)) return key;
  return { kind: "variable", name: file.text.slice(start, end), range: key.range };
}
