import { formatInstance, quote } from "../../addresses/address.ts";
import { aliasedName } from "../../config/decode/provider.ts";
import { decodeResource } from "../../config/decode/resource.ts";
import type { ResourceConfig } from "../../config/model.ts";
import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import { textOf } from "../../diagnostics/range.ts";
import { bodyLines, configurablePart } from "../../schema/config-text.ts";
import { formatSource } from "../../syntax/format.ts";
import { parseFile } from "../../syntax/parse.ts";
import { unmarkDeep } from "../../values/marks.ts";
import type { Value } from "../../values/value.ts";
import type { PlanDraft } from "../model/draft.ts";
import { type LiveObject, reportError, reportProblems, type Subject } from "../providers/subject.ts";

/** Writes the `resource` block for an object that has none. The subject that comes back has it as its body. */
export async function generateConfig(
  draft: PlanDraft,
  subject: Subject,
  { type, name, provider }: ResourceConfig,
  prior: LiveObject | undefined,
): Promise<Subject | undefined> {
  const { address, schema, diagnostics } = subject;
  if (!prior) {
    const detail = `There is no object to write ${formatInstance(address)} from. Remove its import block, or declare it.`;
    return reportError(subject, "Cannot generate configuration", detail);
  }
  const config = await configOf(subject, unmarkDeep(prior.value));
  if (!config) return undefined;
  const choice = aliasedName(provider) + (provider.key ? `[${textOf(provider.key.range)}]` : "");
  const lines = [
    `resource ${quote(type)} ${quote(name)} {`,
    ...(choice === type.split("_", 1)[0] ? [] : [`provider = ${choice}`]),
    ...bodyLines(config, schema.block),
    "}\n",
  ];
  const fileName = `<generated for ${formatInstance(address)}>`;
  const file = { name: fileName, text: formatSource({ name: fileName, text: lines.join("\n") }, []) };
  draft.generated.push({ address, file });
  const problems: Diagnostics = [];
  const [block] = parseFile(file, problems).blocks;
  const decoded = block && decodeResource(block, problems);
  diagnostics.push(...problems);
  return decoded && !hasErrors(problems) ? { ...subject, body: decoded.body, range: decoded.range } : undefined;
}

async function configOf(subject: Subject, object: Value): Promise<Value | undefined> {
  const { address, provider, schema, diagnostics } = subject;
  const reply = await provider.generateConfig?.(address.type, object);
  if (!reply) return configurablePart(object, schema.block);
  return reportProblems(reply.problems, subject, diagnostics) ? undefined : reply.config;
}
