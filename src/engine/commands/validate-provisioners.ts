import { formatName } from "../../addresses/address.ts";
import { attachedResources } from "../../config/graph/attachment.ts";
import { hooksOf, needsOwnHost } from "../../config/hooks.ts";
import type { ResourceConfig } from "../../config/model.ts";
import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import type { Scope } from "../../language/scope.ts";
import { UNKNOWN } from "../../values/construct.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import type { Member } from "../evaluate/expansion.ts";
import { Arguments } from "../hosts/arguments.ts";
import { checkConnection, decodeConnection, reportNoConnection } from "../hosts/connection.ts";
import { checkHook, checkRecordedHook, hookArguments } from "../hosts/hook-spec.ts";
import { checkOn } from "../hosts/on-value.ts";
import { EXPECT_SCHEMA, NAMED_SCHEMAS, VERIFY_SCHEMA } from "../hosts/schemas.ts";
import { decodeNested } from "../resources/nested-spec.ts";
import { checkRun } from "../runs/spec.ts";
import { checkVerify } from "../verify/spec.ts";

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
  const undo = hookArguments(destroy, scope, diagnostics);
  const diagnose = config.mode === "provisioner" || config.mode === "verify" ? config.diagnose : undefined;
  const expect = config.mode === "provisioner" ? config.expect : undefined;
  const hooks = [
    hookArguments(diagnose, scope, diagnostics),
    hookArguments(expect, scope, diagnostics, EXPECT_SCHEMA),
  ].filter((hook) => hook !== undefined);
  if (config.mode !== "provisioner" && config.mode !== "verify") return;
  for (const { on } of [config, ...hooksOf(config)]) if (on) checkOn(on, scope, diagnostics);
  if (hasErrors(diagnostics)) return;
  for (const hook of hooks) checkHook(hook);
  if (config.mode === "provisioner") checkRun(config.provisionerType, given);
  else checkVerify(given);
  if (undo) checkRecordedHook("destroy", undo, given);
  const needsHost =
    config.mode === "provisioner" ? config.provisionerType !== "local-exec" : given.given(["inline"]).length > 0;
  if (!needsHost && !hooks.some((hook) => hook.given(["inline", "script"]).length > 0)) return;
  for (const [index, part] of (parts.length > 0 ? parts : [undefined]).entries()) {
    const partScope = module.scope({ anyInstance: part?.config.repetition?.kind, self: objects[index] });
    const inherited = part && decodeConnection(part.config.connection, part.config.range, partScope, diagnostics);
    const connection = own?.over(inherited) ?? inherited;
    if (connection) checkConnection(connection);
    else if (needsOwnHost(config) && !mayBringConnection(block)) reportNoConnection(block, diagnostics);
  }
}

/** Only a plan can tell where the objects come from. */
function mayBringConnection(block: BlockInstance): boolean {
  const { attachment, config } = block.node;
  if (attachment) return attachment.kind === "objects";
  const isText = ({ each }: Member): boolean => each?.kind === "string";
  return config.repetition?.kind === "for_each" && ![...block.expansion().members.values()].some(isText);
}
