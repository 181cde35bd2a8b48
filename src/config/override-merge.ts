import { type Diagnostic, type Diagnostics, error, warning } from "../diagnostics/diagnostic.ts";
import { attributeIn, bodyContent } from "../syntax/content.ts";
import { isJsonFile } from "../syntax/json-body.ts";
import { keywordOf } from "../syntax/static.ts";
import type { Attribute, Block, Body } from "../syntax/tree.ts";
import { shape } from "./decode/arguments.ts";

const LIFECYCLE = shape([], { lifecycle: 0 }, { partial: true });
const NEVER_OVERRIDDEN = ["validation", "precondition", "postcondition"];

/** A `lifecycle` block is merged argument by argument; any other block replaces all those of its type. */
export function mergedBody(base: Block, override: Block, diagnostics: Diagnostics): Body {
  const dependsOn = attributeIn(override.body, "depends_on");
  if (dependsOn && !isEmpty(dependsOn)) {
    diagnostics.push(error("Unsupported override", "depends_on cannot be overridden.", dependsOn.nameRange));
  }
  const before = bodyContent(base.body, LIFECYCLE, diagnostics);
  const after = bodyContent(without(override.body, dependsOn), LIFECYCLE, diagnostics);
  // A module takes no blocks, so there "dynamic" is an input like any other.
  const merged =
    base.type === "module"
      ? mergeCalls(before.rest, after.rest, diagnostics)
      : mergeWithBlocks(withDynamicsApart(before.rest), withDynamicsApart(after.rest), diagnostics);
  const body = withOneRepetition(merged, base, override, diagnostics);
  const [lifecycle = after.blocks[0], ...extra] = before.blocks;
  if (!lifecycle) return body;
  const settings = after.blocks.reduce(
    (sum, block) => mergeBodies(sum, effectiveSettings(sum, block.body, diagnostics), diagnostics),
    before.blocks.length > 0 ? lifecycle.body : { ...lifecycle.body, attributes: [], blocks: [] },
  );
  return { ...body, blocks: [...body.blocks, { ...lifecycle, body: settings }, ...extra] };
}

function mergeCalls(base: Body, override: Body, diagnostics: Diagnostics): Body {
  const providers = attributeIn(override, "providers");
  const idle = providers && isEmpty(providers) && attributeIn(base, "providers") ? providers : undefined;
  if (idle) diagnostics.push(noEffect(idle, "An override file cannot empty providers."));
  return mergeBodies(base, without(override, idle), diagnostics);
}

/** A JSON property that is null or [] gives no block, and so replaces none. Only the schema tells if it is an argument. */
function mergeWithBlocks(base: Body, override: Body, diagnostics: Diagnostics): Body {
  const blockTypes = new Set([
    ...base.blocks.map(generatedType),
    ...base.attributes.filter(isJsonDynamic).map(definedName),
  ]);
  const doubtful = new Set(base.attributes.filter(mayBeBlocks).map(({ name }) => name));
  const hollow = override.attributes.filter(isHollow);
  const idle = hollow.filter((each) => isJsonDynamic(each) || blockTypes.has(each.name));
  const undecided = hollow.filter((each) => !idle.includes(each) && doubtful.has(each.name));
  const certain = override.attributes.filter((each) => !idle.includes(each) && !undecided.includes(each));
  const merged = mergeBodies(base, { ...override, attributes: certain }, diagnostics, definedName);
  return { ...merged, attributes: [...merged.attributes, ...undecided.map((each) => ({ ...each, replaces: true }))] };
}

function isHollow(attribute: Attribute): boolean {
  const { expression, range } = attribute;
  const given = isJsonDynamic(attribute) && expression.kind === "object" ? expression.items[0]?.value : expression;
  const isNull = given?.kind === "literal" && given.value.kind === "null";
  return isJsonFile(range.file) && (isNull || (given?.kind === "tuple" && given.items.length === 0));
}

function mayBeBlocks({ expression, range }: Attribute): boolean {
  const items = expression.kind === "tuple" ? expression.items : [expression];
  return isJsonFile(range.file) && items.every(({ kind }) => kind === "object");
}

function mergeBodies(
  base: Body,
  override: Body,
  diagnostics: Diagnostics,
  nameOf = ({ name }: Attribute): string => name,
): Body {
  const replaced = new Set([...override.attributes.map(nameOf), ...override.blocks.map(generatedType)]);
  for (const type of NEVER_OVERRIDDEN.filter((name) => replaced.has(name))) {
    const block = override.blocks.find((each) => each.type === type);
    if (block) diagnostics.push(error(`Can't override ${type} blocks`, "Change the original instead.", block.header));
  }
  return {
    syntax: base.syntax === override.syntax ? base.syntax : "json",
    attributes: [...base.attributes.filter((each) => !replaced.has(nameOf(each))), ...override.attributes],
    blocks: [...base.blocks.filter((block) => !replaced.has(generatedType(block))), ...override.blocks],
    range: base.range,
  };
}

/** The stock tools pass over some settings. Obeying those would replace or destroy what they leave alone. */
function effectiveSettings(base: Body, override: Body, diagnostics: Diagnostics): Body {
  const attributes = override.attributes.filter((attribute) => {
    const reason = whyPassedOver(attribute, base);
    if (reason) diagnostics.push(noEffect(attribute, reason));
    return !reason;
  });
  return { ...override, attributes };
}

function whyPassedOver(attribute: Attribute, base: Body): string | undefined {
  const { name, expression } = attribute;
  if (name === "replace_triggered_by" || name === "enabled") return `An override file cannot set ${name}.`;
  const earlier = name === "ignore_changes" ? attributeIn(base, name) : undefined;
  if (!earlier || isEmpty(earlier)) return undefined;
  if (isEmpty(attribute)) return "An override file cannot empty ignore_changes.";
  const narrows = keywordOf(earlier.expression) === "all" && keywordOf(expression) !== "all";
  return narrows ? "An override file cannot narrow ignore_changes = all." : undefined;
}

/** Where one file gives `count` and the other `for_each`, the stock tools go by `count`. */
function withOneRepetition(merged: Body, base: Block, override: Block, diagnostics: Diagnostics): Body {
  const givesBoth = (body: Body): boolean => Boolean(attributeIn(body, "count") && attributeIn(body, "for_each"));
  const forEach = attributeIn(merged, "for_each");
  if (!forEach || !givesBoth(merged) || givesBoth(base.body) || givesBoth(override.body)) return merged;
  diagnostics.push(noEffect(forEach, "Another file gives this block a count, which wins over for_each."));
  return without(merged, forEach);
}

function noEffect({ nameRange }: Attribute, reason: string): Diagnostic {
  const detail = `${reason} Terraform and OpenTofu pass over this argument too. Change the original block instead.`;
  return warning("Argument has no effect with this override", detail, nameRange);
}

/** In JSON one "dynamic" property holds the blocks of all types. An override replaces each type on its own. */
function withDynamicsApart(body: Body): Body {
  const attributes = body.attributes.flatMap((attribute): Attribute[] => {
    const { expression } = attribute;
    if (!isJsonDynamic(attribute)) return [attribute];
    return (expression.kind === "tuple" ? expression.items : [expression]).flatMap((part) =>
      part.kind === "object" && part.items.length > 0
        ? part.items.map((item) => ({ ...attribute, expression: { ...part, items: [item] } }))
        : { ...attribute, expression: part },
    );
  });
  return { ...body, attributes };
}

function isJsonDynamic({ name, range }: Attribute): boolean {
  return name === "dynamic" && isJsonFile(range.file);
}

function definedName(attribute: Attribute): string {
  const { name, expression } = attribute;
  const label = isJsonDynamic(attribute) && expression.kind === "object" ? expression.items[0]?.key : undefined;
  return label?.kind === "jsonString" ? label.text : name;
}

function generatedType({ type, labels }: Block): string {
  return type === "dynamic" ? (labels[0] ?? type) : type;
}

function without(body: Body, attribute: Attribute | undefined): Body {
  return { ...body, attributes: body.attributes.filter((each) => each !== attribute) };
}

function isEmpty({ expression }: Attribute): boolean {
  return (expression.kind === "tuple" || expression.kind === "object") && expression.items.length === 0;
}
