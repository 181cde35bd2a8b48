// Narrows a difference down to the part of the expression where it arises.
import { textOf } from "../../../src/diagnostics/range.ts";
import { freeNames } from "../../../src/language/invariance.ts";
import { parseExpression } from "../../../src/syntax/parse.ts";
import type { Expression } from "../../../src/syntax/tree.ts";
import { children } from "../../../src/syntax/walk.ts";
import { parse } from "../../language/evaluate-text.ts";
import { askConstraints, askExpressions, CRASH } from "./oracle.ts";
import { answerConstraint, answerExpression } from "./ours.ts";

/** A part on which the tools differ, though they agree on all the parts inside it. */
export interface Site {
  /** An expression, or "VALUE as TYPE". */
  input: string;
  /** Its own node, and those in it that cannot be asked about alone, such as the body of a loop. */
  nodes: Expression[];
  /** Set if it is the conversion of `nodes[0]` to this type. */
  type: string | undefined;
  tofu: string;
  stemform: string;
  /** The whole input, with an unknown in place of this part. Undefined if it is the whole. */
  rest: string | undefined;
}

/** Stemform's answer to an input. */
export type Answer = (input: string) => string;

export function split(input: string): { value: string; type: string | undefined } {
  const [, value = input, type] =
    /^(.*?) as ((?:list|set|map|tuple|object|string|number|bool|any)\b.*)$/.exec(input) ?? [];
  return { value, type };
}

export const ourAnswer: Answer = (input) => {
  const { value, type } = split(input);
  return type ? answerConstraint({ value, type }) : answerExpression(value);
};

export async function theirAnswer(input: string) {
  const { value, type } = split(input);
  const [answer] = await (type ? askConstraints([{ value, type }]) : askExpressions([value]));
  return answer;
}

/** Whether the node's text means the same by itself: it is no piece of a template or a splat, and reads no loop variable. */
function standsAlone(node: Expression) {
  const problems = [];
  const alone = parseExpression({ name: "part", text: textOf(node.range) }, problems);
  if (problems.length > 0 || alone.kind !== node.kind || node.kind === "variable") return false;
  return [...freeNames(alone).variables].every((name) => name === "local");
}

/** Inner parts come first. */
function partsOf(node: Expression): Expression[] {
  return [...children(node).flatMap(partsOf), ...(standsAlone(node) ? [node] : [])];
}

function withInseparable(node: Expression): Expression[] {
  return [node, ...children(node).flatMap((child) => (standsAlone(child) ? [] : withInseparable(child)))];
}

/** The first site of an input, or undefined if the tools agree on it and on all of its parts. */
export async function firstSite(input: string, answer: Answer): Promise<Site | undefined> {
  const { value, type } = split(input);
  const root = parse(value);
  const parts = [...partsOf(root).filter((part) => part !== root), root];
  const answers = await askExpressions(parts.map(({ range }) => textOf(range)));
  for (const [index, part] of parts.entries()) {
    const { start, end } = part.range;
    const text = textOf(part.range);
    const [tofu, stemform] = [answers[index], answer(text)];
    if (tofu === CRASH || tofu === stemform) continue;
    const rest = text === input ? undefined : `${input.slice(0, start)}(local.u)${input.slice(end)}`;
    return { input: text, nodes: withInseparable(part), type: undefined, tofu, stemform, rest };
  }
  if (type === undefined) return undefined;
  const [tofu, stemform] = [await theirAnswer(input), answer(input)];
  return tofu === stemform ? undefined : { input, nodes: [root], type, tofu, stemform, rest: undefined };
}
