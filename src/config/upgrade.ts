import { type Diagnostics, error, hasErrors } from "../diagnostics/diagnostic.ts";
import type { SourceFile } from "../diagnostics/range.ts";
import { Edits } from "../syntax/edits.ts";
import { parses } from "../syntax/format.ts";
import { parseFile } from "../syntax/parse.ts";
import { upgradeExpressions } from "./upgrade/expressions.ts";
import { reportUndecidedLists, upgradeFlatLists } from "./upgrade/flat-lists.ts";
import { upgradeMetaArguments } from "./upgrade/meta-arguments.ts";
import { withoutRepeats } from "./upgrade/repeats.ts";
import { type Site, sitesOf, type UpgradeContext } from "./upgrade/sites.ts";
import { unquoteNames, upgradeStructure } from "./upgrade/structure.ts";

export type { UpgradeContext };

type Pass = (site: Site, edits: Edits, context: UpgradeContext) => void;

/** Each pass sees the text that the one before has left, so that none has to know of another's edits. */
const PASSES: readonly Pass[] = [
  upgradeStructure,
  unquoteNames,
  upgradeMetaArguments,
  upgradeFlatLists,
  upgradeExpressions,
];

/** Rewrites the Terraform 0.11 forms in a file, and leaves the layout to the formatter. After an error, the text as it was. */
export function upgradeSource(given: SourceFile, context: UpgradeContext, diagnostics: Diagnostics): string {
  const file = { name: given.name, text: withoutRepeats(given, diagnostics) };
  const problems: Diagnostics = [];
  const body = parseFile(file, problems);
  for (const problem of problems) if (problem.severity === "error") diagnostics.push(problem);
  if (hasErrors(problems)) return given.text;
  for (const site of sitesOf(body, file.name, context)) reportUndecidedLists(site, context, diagnostics);
  const original = file.text.replaceAll("\r\n", "\n");
  const text = PASSES.reduce((before, pass) => untilSettled(file.name, before, pass, context), original);
  if (text === original) return file.text;
  if (parses(file.name, text)) return file.text.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
  const detail = `An old form in ${file.name} is laid out in a way that cannot be rewritten safely, so the file is unchanged. "stemform validate" lists the forms to rewrite by hand.`;
  diagnostics.push(error("Cannot upgrade this file", detail));
  return given.text;
}

/** A form that is rewritten may bring another to light, inside it. */
function untilSettled(name: string, text: string, pass: Pass, context: UpgradeContext): string {
  const problems: Diagnostics = [];
  const body = parseFile({ name, text }, problems);
  if (hasErrors(problems)) return text;
  const edits = new Edits(text);
  for (const site of sitesOf(body, name, context)) pass(site, edits, context);
  const result = edits.result();
  return result === text ? text : untilSettled(name, result, pass, context);
}
