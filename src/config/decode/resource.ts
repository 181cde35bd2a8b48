import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { attributeIn } from "../../syntax/content.ts";
import { legacyWarning } from "../../syntax/legacy.ts";
import type { Block } from "../../syntax/tree.ts";
import type { ResourceConfig } from "../model.ts";
import { TUNNEL_PROVIDER, TUNNEL_TYPE } from "../tunnel.ts";
import { checkName, onlyBlock, ownBody, rejectReserved, repetitionOf, shape } from "./arguments.ts";
import { contentWithConnection } from "./connection.ts";
import { decodeDependsOn, decodeReplaceTriggers, interpolatedDependencies } from "./dependencies.ts";
import { decodeLifecycle } from "./lifecycle.ts";
import { decodeProvisioning } from "./nested-provisioner.ts";
import { decodeProviderReference, impliedProvider } from "./provider.ts";

const META_ARGUMENTS = ["count", "for_each", "provider", "depends_on"];
const META_BLOCKS = { lifecycle: 0, locals: 0, _: 0 };
const MANAGED = shape(META_ARGUMENTS, { ...META_BLOCKS, connection: 0, provisioner: 1 }, { partial: true });
const UNMANAGED = shape(META_ARGUMENTS, META_BLOCKS, { partial: true });
const TUNNEL = shape(META_ARGUMENTS, { ...META_BLOCKS, connection: 0 }, { partial: true });

/** A `resource`, `data` or `ephemeral` block. */
export function decodeResource(block: Block, diagnostics: Diagnostics): ResourceConfig {
  const { header: range } = block;
  const [type = "", name = ""] = block.labels;
  const mode = block.type === "data" || block.type === "ephemeral" ? block.type : "managed";
  checkName(`${block.type} type`, type, range, diagnostics);
  checkName(block.type, name, range, diagnostics);
  if (mode === "managed" && (type === "provisioner" || type === "verify")) {
    const detail = `${type}.${name} would be the address of a ${type} block, so no resource can have this type.`;
    diagnostics.push(error("Invalid resource type name", detail, range));
  }
  const isTunnel = mode === "ephemeral" && type === TUNNEL_TYPE && !attributeIn(block.body, "provider");
  const known = mode === "managed" ? MANAGED : isTunnel ? TUNNEL : UNMANAGED;
  const content = contentWithConnection(block.body, known, diagnostics);
  const { attributes } = content;
  rejectReserved(content, ["locals"], diagnostics);
  const lifecycleBody = onlyBlock(content, "lifecycle", diagnostics)?.body;
  const { enabled, ...lifecycle } = decodeLifecycle(
    lifecycleBody ?? { ...block.body, attributes: [], blocks: [] },
    mode,
    diagnostics,
  );
  const provider = attributes.get("provider")?.expression;
  const dependsOn = attributes.get("depends_on");
  const triggers = dependsOn && mode === "managed" ? interpolatedDependencies(dependsOn.expression) : undefined;
  if (triggers) diagnostics.push(legacyWarning("depends_on with a value", dependsOn?.nameRange));
  return {
    mode,
    type,
    name,
    provider:
      (provider && decodeProviderReference(provider, diagnostics)) ??
      impliedProvider(isTunnel ? TUNNEL_PROVIDER : type, range, diagnostics),
    repetition: repetitionOf([attributes.get("count"), attributes.get("for_each"), enabled], diagnostics),
    dependsOn: triggers ? [] : decodeDependsOn(dependsOn, diagnostics),
    ...decodeProvisioning(content, diagnostics),
    ...lifecycle,
    replaceTriggeredBy: [...lifecycle.replaceTriggeredBy, ...decodeReplaceTriggers(triggers ?? [], diagnostics)],
    body: ownBody(content, diagnostics),
    check: undefined,
    range,
  };
}
