import { type Diagnostics, error, warning } from "../../diagnostics/diagnostic.ts";
import { bodyContent } from "../../syntax/content.ts";
import type { Attribute, Block } from "../../syntax/tree.ts";
import { parseConstraints, SPOKEN_SERIES, satisfiedBetween, withOpenMajor } from "../version.ts";
import { blocksOf, keyword, listItems, refusal, shape } from "./arguments.ts";
import { decodeConstraint } from "./version-constraint.ts";

const LANGUAGE = shape(["edition", "experiments"], { compatible_with: 0 });
/** Its other arguments are for other software. */
const COMPATIBLE_WITH = shape(["opentofu"], {}, { partial: true });

/** OpenTofu's `language` block. It only says what the module needs, so nothing of it is kept. */
export function checkLanguage({ body }: Block, diagnostics: Diagnostics): void {
  const content = bodyContent(body, LANGUAGE, diagnostics);
  keyword(content.attributes.get("edition"), ["tofu2024"], diagnostics);
  for (const { range } of listItems(content.attributes.get("experiments"), diagnostics))
    diagnostics.push(refusal("experiments", "Remove the argument.", range));
  for (const block of blocksOf(content, "compatible_with")) {
    const version = bodyContent(block.body, COMPATIBLE_WITH, diagnostics).attributes.get("opentofu");
    if (version) checkRequiredVersion(version, "OpenTofu", diagnostics);
  }
}

/** Stemform stands in for every stable release, so that a project pinned to an older one can be tried unedited. */
export function checkRequiredVersion(
  attribute: Attribute,
  tool: keyof typeof SPOKEN_SERIES,
  diagnostics: Diagnostics,
): void {
  const text = decodeConstraint(attribute, diagnostics);
  if (text === undefined) return;
  const [first, last] = SPOKEN_SERIES[tool];
  const constraints = withOpenMajor(parseConstraints(text) ?? []);
  if (satisfiedBetween(first, last, constraints)) {
    if (constraints.every((each) => each.version.prerelease === "")) return;
    const advice = 'Terraform and OpenTofu refuse it. Write the version without its suffix, such as "-beta1".';
    diagnostics.push(warning(`Prerelease in ${attribute.name}`, advice, attribute.expression.range));
    return;
  }
  const detail = `Stemform counts as any ${tool} from ${first} to ${last}, and ${JSON.stringify(text)} rules them all out. If the module is not tied to that range, widen the constraint.`;
  diagnostics.push(error(`Unsupported ${tool} Core version`, detail, attribute.expression.range));
}
