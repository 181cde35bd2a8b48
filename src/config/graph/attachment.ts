import type { Expression } from "../../syntax/tree.ts";
import type { BlockConfig, Module, ModuleCall } from "../model.ts";
import type { AttachedResource, Attachment, BlockNode, Edge, Node } from "./model.ts";
import { nearestBlocks } from "./upstream.ts";

export function attachmentOf(config: BlockConfig, module: Module): Attachment | undefined {
  if (config.repetition?.kind !== "resource") return undefined;
  const expression = unwrapped(config.repetition.expression);
  const part = attachedResource(expression, module);
  if (part) return { kind: "resource", part };
  if (expression.kind === "tuple" && expression.items.length > 0) {
    const parts = expression.items.flatMap((item) => attachedResource(unwrapped(item), module) ?? []);
    if (parts.length === expression.items.length) return { kind: "resources", parts };
  }
  return { kind: "objects", expression, call: moduleCall(expression, module) };
}

export function attachedResources(attachment: Attachment | undefined): readonly AttachedResource[] {
  if (attachment?.kind === "resource") return [attachment.part];
  return attachment?.kind === "resources" ? attachment.parts : [];
}

/** The edges of a block's `resource` argument. */
export function objectEdges({ attachment, edges }: BlockNode): Edge[] {
  const written = attachment?.kind === "objects" ? attachment.expression : undefined;
  return edges.filter((edge) => (written ? edge.expression === written : edge.role === "object"));
}

/** The blocks that its objects come from or, where they are written out, the variables and locals that hold them. */
export function objectSources(node: BlockNode): Set<Node> {
  const edges = objectEdges(node);
  const blocks = nearestBlocks(edges);
  if (blocks.size > 0) return blocks;
  const reached = new Set(edges.map(({ to }) => to));
  for (const { edges: further } of reached) for (const { to, role } of further) if (role === "value") reached.add(to);
  return reached;
}

export function unwrapped(expression: Expression): Expression {
  const wraps =
    expression.kind === "parentheses" || expression.kind === "templateWrap" || expression.kind === "jsonString";
  return wraps ? unwrapped(expression.inner) : expression;
}

function dottedName(expression: Expression): string | undefined {
  if (expression.kind !== "attribute" || expression.source.kind !== "variable") return undefined;
  return `${expression.source.name}.${expression.name}`;
}

function attachedResource(expression: Expression, module: Module): AttachedResource | undefined {
  const plainSplat = expression.kind === "splat" && expression.each.kind === "splatItem";
  const whole = expression.kind === "index" || plainSplat ? expression.source : expression;
  const config = module.blocks.get(dottedName(whole) ?? "");
  if (config?.mode !== "managed") return undefined;
  if (plainSplat && config.repetition?.kind !== "count") return undefined;
  return { config, key: expression.kind === "index" ? expression.key : undefined };
}

function moduleCall(expression: Expression, module: Module): ModuleCall | undefined {
  const name = dottedName(expression.kind === "splat" ? expression.source : expression);
  const call = name?.startsWith("module.") ? module.calls.get(name.slice("module.".length)) : undefined;
  return expression.kind !== "splat" || call?.repetition?.kind === "count" ? call : undefined;
}
