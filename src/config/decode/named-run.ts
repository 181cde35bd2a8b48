import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { type BodyContent, bodyContent } from "../../syntax/content.ts";
import { keywordOf, unquote } from "../../syntax/static.ts";
import { traversalOf } from "../../syntax/traversal.ts";
import type { Attribute, Block, Expression } from "../../syntax/tree.ts";
import type { HookConfig, ProvisionerConfig, UndoConfig, VerifyConfig } from "../model.ts";
import { bare, blocksOf, checkName, constantBool, keyword, onlyBlock, repetitionOf, shape } from "./arguments.ts";
import { contentWithConnection, decodeConnection } from "./connection.ts";
import { decodeRunDependsOn } from "./dependencies.ts";
import { decodeHook, withOnApart } from "./hook.ts";
import { decodeOnFailure, decodeProvisionerType } from "./nested-provisioner.ts";
import { decodeRollout } from "./rollout.ts";

const PLACEMENT = ["resource", "count", "for_each", "depends_on"];
const VERIFY = shape(PLACEMENT, { connection: 0, diagnose: 0, lifecycle: 0 }, { partial: true });
const PROVISIONER = shape(
  [...PLACEMENT, "when", "on_failure"],
  { connection: 0, destroy: 0, diagnose: 0, expect: 0, rollout: 0, lifecycle: 0 },
  { partial: true },
);
const DESTROY = shape(["on_failure", "teardown"], {}, { partial: true });

export function decodeNamedProvisioner(block: Block, diagnostics: Diagnostics): ProvisionerConfig {
  const [type = "", name = ""] = block.labels;
  checkName("provisioner", name, block.header, diagnostics);
  const content = contentWithConnection(block.body, PROVISIONER, diagnostics);
  const destroy = onlyBlock(content, "destroy", diagnostics);
  const when = decodeWhen(content.attributes.get("when"), diagnostics);
  if (when === "manual" && destroy) {
    const detail =
      "With when = manual nothing is recorded, so nothing is ever undone. Make the undo a runbook of its own.";
    diagnostics.push(error("A runbook has no destroy block", detail, destroy.header));
  }
  return {
    mode: "provisioner",
    type: "provisioner",
    name,
    provisionerType: decodeProvisionerType(type, block.header, diagnostics),
    ...decodePlacement(content, diagnostics),
    when,
    onFailure: decodeOnFailure(content, diagnostics),
    destroy: destroy && decodeDestroy(destroy, diagnostics),
    expect: hookIn(content, "expect", diagnostics),
    rollout: decodeRollout(content, diagnostics),
    range: block.header,
  };
}

export function decodeVerify({ labels: [name = ""], body, header }: Block, diagnostics: Diagnostics): VerifyConfig {
  checkName("verify", name, header, diagnostics);
  const placement = decodePlacement(contentWithConnection(body, VERIFY, diagnostics), diagnostics);
  return { mode: "verify", type: "verify", name, ...placement, range: header };
}

function decodePlacement(
  content: BodyContent,
  diagnostics: Diagnostics,
): Pick<VerifyConfig, "repetition" | "dependsOn" | "connection" | "diagnose" | "on" | "body"> {
  const { attributes } = content;
  for (const { header } of blocksOf(content, "lifecycle")) {
    const detail =
      "Only a resource, data source or module has a lifecycle block. A named provisioner runs again when its own arguments or its triggers change, and its rollout { } stands directly in it. Remove this block.";
    diagnostics.push(error("Unsupported block type", detail, header));
  }
  const written = attributes.get("resource");
  const resource = written && { ...written, expression: unquoteResources(written.expression) };
  return {
    repetition: repetitionOf([resource, attributes.get("count"), attributes.get("for_each")], diagnostics),
    dependsOn: decodeRunDependsOn(attributes.get("depends_on"), diagnostics),
    connection: decodeConnection(content, diagnostics),
    diagnose: hookIn(content, "diagnose", diagnostics),
    ...withOnApart(content.rest),
  };
}

function hookIn(content: BodyContent, type: string, diagnostics: Diagnostics): HookConfig | undefined {
  const block = onlyBlock(content, type, diagnostics);
  return block && decodeHook(block);
}

function unquoteResources(expression: Expression): Expression {
  if (expression.kind === "tuple") return { ...expression, items: expression.items.map(unquoteResources) };
  const unquoted = unquote(expression.kind === "jsonString" ? expression.inner : expression);
  return unquoted && traversalOf(unquoted.kind === "splat" ? unquoted.source : unquoted) ? unquoted : expression;
}

function decodeWhen(when: Attribute | undefined, diagnostics: Diagnostics): ProvisionerConfig["when"] {
  if (!when || keywordOf(bare(when.expression, [])) !== "destroy") {
    return keyword(when, ["always", "once", "manual", "create"], diagnostics) ?? "create";
  }
  const detail =
    "A named provisioner undoes its work in a destroy { } block. Move the commands there, and remove when.";
  diagnostics.push(error('Invalid "when" keyword', detail, when.expression.range));
  return "create";
}

function decodeDestroy(block: Block, diagnostics: Diagnostics): UndoConfig {
  const content = bodyContent(block.body, DESTROY, diagnostics);
  return {
    ...decodeHook({ ...block, body: content.rest }),
    onFailure: decodeOnFailure(content, diagnostics),
    teardown: constantBool(content.attributes.get("teardown"), diagnostics) ?? true,
  };
}
