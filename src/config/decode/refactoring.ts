import { formatStatic, type Target } from "../../addresses/address.ts";
import { type Diagnostics, error, warning } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { targetOf } from "../../syntax/addresses.ts";
import { bodyContent } from "../../syntax/content.ts";
import { staticExpression } from "../../syntax/static.ts";
import type { Attribute, Block } from "../../syntax/tree.ts";
import type { ImportConfig, MovedConfig, RemovedConfig } from "../model.ts";
import { isTofuFile } from "../module-files.ts";
import { constantBool, onlyBlock, shape } from "./arguments.ts";
import { contentWithConnection } from "./connection.ts";
import { decodeProvisioning } from "./nested-provisioner.ts";
import { decodeProviderReference } from "./provider.ts";

const MOVED = shape(["from", "to"], {}, { required: ["from", "to"] });
const REMOVED = shape(["from"], { lifecycle: 0, connection: 0, provisioner: 1 }, { required: ["from"] });
const REMOVED_LIFECYCLE = shape(["destroy"]);
const IMPORT = shape(["to", "id", "identity", "for_each", "provider"], {}, { required: ["to"] });

export function decodeMoved({ body, header: range }: Block, diagnostics: Diagnostics): MovedConfig | undefined {
  const { attributes } = bodyContent(body, MOVED, diagnostics);
  const from = decodeAddress(attributes.get("from"), diagnostics);
  const to = decodeAddress(attributes.get("to"), diagnostics);
  if (!from || !to) return undefined;
  if (sortOf(from) === sortOf(to)) return { from, to, range };
  const detail = `A ${sortOf(from)} cannot become a ${sortOf(to)}. "from" and "to" must be of one sort.`;
  diagnostics.push(error('Invalid "moved" addresses', detail, range));
  return undefined;
}

function sortOf(target: Target): string {
  if (target.kind === "module") return "module";
  return target.mode === "provisioner" ? "provisioner" : "resource";
}

function decodeAddress(attribute: Attribute | undefined, diagnostics: Diagnostics): Target | undefined {
  if (!attribute) return undefined;
  const target = targetOf(staticExpression(attribute.expression));
  if (target && (target.kind === "module" || (target.mode !== "ephemeral" && target.mode !== "verify"))) return target;
  const detail = target
    ? "Ephemeral resources and verify blocks have no place in state, so there is nothing to move or remove."
    : "Write the address of a resource, provisioner or module, without quotes and with constant keys.";
  diagnostics.push(error("Invalid address", detail, attribute.expression.range));
  return undefined;
}

export function decodeRemoved({ body, header: range }: Block, diagnostics: Diagnostics): RemovedConfig | undefined {
  const content = contentWithConnection(body, REMOVED, diagnostics);
  const from = decodeAddress(content.attributes.get("from"), diagnostics);
  const lifecycle = onlyBlock(content, "lifecycle", diagnostics);
  const setting = lifecycle && bodyContent(lifecycle.body, REMOVED_LIFECYCLE, diagnostics).attributes.get("destroy");
  // Where it is not said, Terraform destroys and OpenTofu forgets.
  const destroy = constantBool(setting, diagnostics) ?? !isTofuFile(range.file.name);
  if (!setting) {
    const detail = `What it names will be ${destroy ? "destroyed" : "forgotten, and not destroyed"}. Say what you mean with lifecycle { destroy = true } or false.`;
    diagnostics.push(warning("Missing lifecycle from the removed block", detail, range));
  }
  if (!from) return undefined;
  const removed = { from, destroy, ...decodeProvisioning(content, diagnostics), range };
  const problem = removalProblem(removed, content.attributes.get("from")?.expression.range ?? range);
  if (problem) diagnostics.push(error("Invalid removed block", ...problem));
  return removed;
}

function removalProblem(
  { from, provisioners, connection, range }: RemovedConfig,
  fromRange: Range,
): [detail: string, range: Range] | undefined {
  if (from.module.some(({ key }) => key !== undefined) || (from.kind === "block" && from.key !== undefined)) {
    return ['"from" names a whole block or module, without instance keys.', fromRange];
  }
  if (from.kind === "block" && from.mode === "data") {
    return ["A data source needs no removed block. Just delete it.", fromRange];
  }
  if (from.kind === "module" && (connection || provisioners.length > 0)) {
    return ["A connection or provisioner can stand here only when a resource is removed.", range];
  }
  const creating = provisioners.find(({ when }) => when !== "destroy");
  return creating && ["A provisioner here needs when = destroy.", creating.range];
}

export function decodeImport({ body, header: range }: Block, diagnostics: Diagnostics): ImportConfig | undefined {
  const { attributes } = bodyContent(body, IMPORT, diagnostics);
  const [written, id, identity, forEach, provider] = ["to", "id", "identity", "for_each", "provider"].map(
    (name) => attributes.get(name)?.expression,
  );
  if ((id === undefined) === (identity === undefined)) {
    diagnostics.push(error("Invalid import block", 'Set exactly one of "id" and "identity".', range));
  }
  if (!written) return undefined;
  const to = staticExpression(written);
  const target = targetOf(to, () => 0);
  if (target?.kind !== "block" || target.mode !== "managed") {
    const detail = '"to" is the address of a resource, without quotes, such as aws_instance.web.';
    diagnostics.push(error("Invalid import address", detail, written.range));
    return undefined;
  }
  const reference = provider && decodeProviderReference(provider, diagnostics);
  return { to, block: formatStatic(target), id, identity, forEach, provider: reference, range };
}
