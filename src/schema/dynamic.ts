import { type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { evaluate, evaluateAs } from "../language/evaluate.ts";
import type { Scope } from "../language/scope.ts";
import { withVariables } from "../language/scopes.ts";
import { bodyContent } from "../syntax/content.ts";
import { keywordOf, staticList } from "../syntax/static.ts";
import type { Block, Body, Expression } from "../syntax/tree.ts";
import { numberValue, objectValue, stringValue } from "../values/construct.ts";
import { describeType } from "../values/describe.ts";
import { STRING } from "../values/type.ts";
import type { Marks } from "../values/value.ts";
import { elementsOf } from "./containers.ts";

export interface DynamicBlock {
  readonly kind: "dynamic";
  readonly forEach: Expression;
  readonly iterator: string;
  readonly labels: readonly Expression[];
  readonly content: Body;
  readonly header: Range;
}

export type BlockSource = { readonly kind: "static"; readonly block: Block } | DynamicBlock;

/** One block to decode. Without a scope it stands for any number of blocks that are not known yet. */
export interface Generated {
  readonly body: Body;
  readonly label: string;
  readonly header: Range;
  readonly scope: Scope | undefined;
  readonly marks: Marks;
}

export function readDynamic(block: Block, labelCount: number, problems: Diagnostics): DynamicBlock | undefined {
  const refuse = (summary: string, detail: string, range: Range): undefined => {
    problems.push(error(summary, detail, range));
  };
  const required = labelCount > 0 ? ["for_each", "labels"] : ["for_each"];
  const { attributes, blocks } = bodyContent(
    block.body,
    { attributes: [...required, "iterator"], blocks: new Map([["content", 0]]), required },
    problems,
  );
  const forEach = attributes.get("for_each")?.expression;
  const [content, extra] = blocks;
  if (!content) return refuse("Missing dynamic content block", 'Add a "content" block to repeat.', block.header);
  if (extra) return refuse("Extraneous dynamic content block", 'Only one "content" block is allowed.', extra.header);

  const named = attributes.get("iterator")?.expression;
  const iterator = named ? keywordOf(named) : block.labels[0];
  if (iterator === undefined) {
    return refuse(
      "Invalid dynamic iterator name",
      "Write a single name, without quotes.",
      named?.range ?? block.header,
    );
  }
  const labelList = attributes.get("labels")?.expression;
  const labels = labelList ? staticList(labelList) : [];
  if (labelList && labels?.length !== labelCount) {
    return refuse("Invalid dynamic block labels", `Write a list of exactly ${labelCount} label.`, labelList.range);
  }
  if (!forEach || labels?.length !== labelCount) return undefined;
  return { kind: "dynamic", forEach, iterator, labels, content: content.body, header: block.header };
}

export function generate(source: BlockSource, scope: Scope | undefined, diagnostics: Diagnostics): Generated[] {
  if (source.kind === "static") {
    const { body, labels, header } = source.block;
    return [{ body, label: labels[0] ?? "", header, scope, marks: 0 }];
  }
  const { content: body, header } = source;
  const collection = scope && evaluate(source.forEach, scope, diagnostics);
  const marks = collection?.marks ?? 0;
  const unknown = [{ body, label: "", header, scope: undefined, marks }];
  if (!scope || !collection) return unknown;
  const { kind } = collection.type;
  if (collection.kind === "null" || kind === "string" || kind === "number" || kind === "bool") {
    const found = collection.kind === "null" ? "null" : `a ${describeType(collection.type)}`;
    const detail = `for_each needs a list, set or map, and this is ${found}. Use [] to make no blocks.`;
    diagnostics.push(error("Invalid dynamic for_each value", detail, source.forEach.range));
    return unknown;
  }
  if (collection.kind === "unknown") return unknown;
  return [...elementsOf(collection)].map(([index, value]) => {
    const position = typeof index === "string" ? stringValue(index) : numberValue(index);
    const item = objectValue([
      ["key", collection.kind === "set" ? value : position],
      ["value", value],
    ]);
    const inner = withVariables(scope, new Map([[source.iterator, item]]));
    const label = source.labels[0] ? labelOf(source.labels[0], inner, diagnostics) : "";
    return { body, label: label ?? "", header, scope: label === undefined ? undefined : inner, marks };
  });
}

function labelOf(expression: Expression, scope: Scope, diagnostics: Diagnostics): string | undefined {
  const before = diagnostics.length;
  const label = evaluateAs(expression, STRING, scope, diagnostics);
  if (label.kind === "string" && !label.marks) return label.value;
  if (diagnostics.length === before) {
    const detail = "A label must be a string that is known now, and is neither null nor sensitive.";
    diagnostics.push(error("Invalid dynamic block label", detail, expression.range));
  }
  return undefined;
}
