import { formatName } from "../../addresses/address.ts";
import { attachedResources } from "../../config/graph/attachment.ts";
import type { Node } from "../../config/graph/model.ts";
import type { NestedProvisioner, ResourceConfig } from "../../config/model.ts";
import { type Diagnostics, error, hasErrors } from "../../diagnostics/diagnostic.ts";
import type { Scope } from "../../language/scope.ts";
import type { Expression } from "../../syntax/tree.ts";
import { children } from "../../syntax/walk.ts";
import { UNKNOWN } from "../../values/construct.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { Arguments } from "./arguments.ts";
import { checkVerify } from "./check-spec.ts";
import { checkConnection, decodeConnection } from "./connection.ts";
import { checkRun, reportNoConnection } from "./run-spec.ts";
import { NAMED_SCHEMAS, NESTED_SCHEMAS, UNDO_SCHEMA, VERIFY_SCHEMA } from "./schemas.ts";
import { checkUndo } from "./undo-spec.ts";

export interface NestedSpec {
  readonly given: Arguments;
  readonly connection: Arguments | undefined;
}

export function decodeNested(
  provisioner: NestedProvisioner,
  owner: Pick<ResourceConfig, "connection" | "range">,
  scope: Scope,
  diagnostics: Diagnostics,
): NestedSpec {
  const { type, range } = provisioner;
  const given = Arguments.decode(provisioner.body, NESTED_SCHEMAS[type], range, scope, diagnostics);
  const shared = decodeConnection(owner.connection, owner.range, scope, diagnostics);
  const connection = decodeConnection(provisioner.connection, range, scope, diagnostics)?.over(shared) ?? shared;
  if (hasErrors(diagnostics)) return { given, connection };
  if (type === "file") given.requireOne(["source", "content"]);
  if (type === "remote-exec") given.requireOne(["inline", "script", "scripts"]);
  if (type !== "local-exec" && connection) checkConnection(connection);
  return { given, connection };
}

export function validateNested(config: ResourceConfig, scope: Scope, diagnostics: Diagnostics): void {
  for (const provisioner of config.provisioners) {
    const own: Diagnostics = [];
    decodeNested(provisioner, config, scope, own);
    diagnostics.push(...own);
  }
}

/** Checks a named provisioner or a check, for any instance of it. */
export function validateNamed(block: BlockInstance, diagnostics: Diagnostics): void {
  const { module, node } = block;
  const { config, attachment } = node;
  const parts = attachedResources(attachment);
  const objects = parts.map((part) => module.block(formatName(part.config))?.value(undefined) ?? UNKNOWN);
  const self = attachment && (objects.length === 1 ? objects[0] : UNKNOWN);
  const scope = module.scope({ anyInstance: config.repetition?.kind, self });
  block.expansion();
  const schema = config.mode === "provisioner" ? NAMED_SCHEMAS[config.provisionerType] : VERIFY_SCHEMA;
  const given = Arguments.decode(config.body, schema, config.range, scope, diagnostics);
  const own = decodeConnection(config.connection, config.range, scope, diagnostics);
  const destroy = config.mode === "provisioner" ? config.destroy : undefined;
  const undo = destroy && Arguments.decode(destroy.body, UNDO_SCHEMA, destroy.range, scope, diagnostics);
  if (hasErrors(diagnostics)) return;
  if (config.mode === "provisioner") checkRun(config.provisionerType, given);
  else checkVerify(given);
  if (undo) checkUndo(undo);
  const needsHost =
    config.mode === "provisioner" ? config.provisionerType !== "local-exec" : given.given(["inline"]).length > 0;
  if (!needsHost) return;
  for (const [index, part] of (parts.length > 0 ? parts : [undefined]).entries()) {
    const partScope = module.scope({ anyInstance: part?.config.repetition?.kind, self: objects[index] });
    const inherited = part && decodeConnection(part.config.connection, part.config.range, partScope, diagnostics);
    const connection = own?.over(inherited) ?? inherited;
    if (connection) checkConnection(connection);
    else reportNoConnection(block, diagnostics);
  }
}

/** `provisioner.NAME.stdout` is what users of other tools try first. */
export function refuseStreamReferences(node: Node, diagnostics: Diagnostics): void {
  const edges = [...node.edges, ...node.lowered].filter(
    ({ to }) => to.kind === "block" && to.config.mode === "provisioner",
  );
  const pending = [...new Set(edges.flatMap((edge) => edge.expression ?? []))];
  for (const expression of pending) {
    pending.push(...children(expression));
    const step = expression.kind === "splat" ? expression.each : expression;
    if (step.kind !== "attribute" || (step.name !== "stdout" && step.name !== "stderr")) continue;
    if (!isRun(expression.kind === "splat" && step.source.kind === "splatItem" ? expression.source : step.source))
      continue;
    const detail = `What a run prints goes to its log, not to state. Write the value to a file, as in\n\n  my-command > "$STEMFORM_OUTPUT/result"\n\nand read it as .output.result.`;
    diagnostics.push(error(`A run has no ${step.name}`, detail, expression.range));
  }
}

function isRun(expression: Expression): boolean {
  if (expression.kind === "index") return isRun(expression.source);
  return (
    expression.kind === "attribute" && expression.source.kind === "variable" && expression.source.name === "provisioner"
  );
}
