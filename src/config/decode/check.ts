import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { bodyContent } from "../../syntax/content.ts";
import type { Block } from "../../syntax/tree.ts";
import type { CheckConfig, ResourceConfig } from "../model.ts";
import { blocksOf, checkName, onlyBlock, shape } from "./arguments.ts";
import { decodeConditions } from "./conditions.ts";
import { decodeResource } from "./resource.ts";

const CHECK = shape([], { data: 2, assert: 0 });

export function decodeCheck(
  { labels: [name = ""], body, header }: Block,
  diagnostics: Diagnostics,
): { check: CheckConfig; data: ResourceConfig | undefined } {
  checkName("check block", name, header, diagnostics);
  const content = bodyContent(body, CHECK, diagnostics);
  if (blocksOf(content, "assert").length === 0) {
    diagnostics.push(error("Zero assert blocks", "A check needs an assert block.", header));
  }
  const dataBlock = onlyBlock(content, "data", diagnostics);
  const data = dataBlock && decodeResource(dataBlock, diagnostics);
  if (data?.repetition) {
    const { kind, expression } = data.repetition;
    const detail = `A data source inside a check cannot have ${kind}.`;
    diagnostics.push(error(`Invalid "${kind}" attribute`, detail, expression.range));
  }
  return {
    check: { name, assertions: decodeConditions(content, "assert", diagnostics), range: header },
    data: data && { ...data, check: name },
  };
}
