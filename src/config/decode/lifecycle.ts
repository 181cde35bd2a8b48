import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { bodyContent } from "../../syntax/content.ts";
import { legacyWarning } from "../../syntax/legacy.ts";
import { keywordOf, literalString } from "../../syntax/static.ts";
import { pathOf, staticTraversal } from "../../syntax/traversal.ts";
import type { Attribute, Body, Expression } from "../../syntax/tree.ts";
import { stringValue } from "../../values/construct.ts";
import type { Path } from "../../values/value.ts";
import type { ResourceConfig } from "../model.ts";
import { isConstant, referencesIn } from "../references.ts";
import { decodeActionTriggers } from "./action.ts";
import { bare, blocksOf, constantBool, listItems, shape } from "./arguments.ts";
import { decodeConditions } from "./conditions.ts";
import { decodeReplaceTriggers } from "./dependencies.ts";
import { decodeRollout } from "./rollout.ts";

const MANAGED_ONLY = ["create_before_destroy", "prevent_destroy", "destroy", "ignore_changes", "replace_triggered_by"];
const LIFECYCLE = shape([...MANAGED_ONLY, "enabled"], {
  precondition: 0,
  postcondition: 0,
  rollout: 0,
  action_trigger: 0,
});

export type Lifecycle = Pick<
  ResourceConfig,
  | "createBeforeDestroy"
  | "preventDestroy"
  | "destroy"
  | "ignoreChanges"
  | "ignoreChangesRange"
  | "replaceTriggeredBy"
  | "actionTriggers"
  | "preconditions"
  | "postconditions"
  | "rollout"
> & { readonly enabled: Attribute | undefined };

export function decodeLifecycle(body: Body, mode: ResourceConfig["mode"], diagnostics: Diagnostics): Lifecycle {
  const content = bodyContent(body, LIFECYCLE, diagnostics);
  const { attributes } = content;
  const rollout = decodeRollout(content, diagnostics);
  for (const name of mode === "managed" ? [] : [...MANAGED_ONLY, "rollout", "action_trigger"]) {
    const range = attributes.get(name)?.nameRange ?? blocksOf(content, name)[0]?.header;
    const detail = `"${name}" applies only to a resource block.`;
    if (range) diagnostics.push(error(`Invalid ${mode} resource lifecycle argument`, detail, range));
  }
  return {
    enabled: attributes.get("enabled"),
    createBeforeDestroy: constantBool(attributes.get("create_before_destroy"), diagnostics),
    preventDestroy: decodePreventDestroy(attributes.get("prevent_destroy"), diagnostics),
    destroy: constantBool(attributes.get("destroy"), diagnostics) ?? true,
    ignoreChanges: decodeIgnoreChanges(attributes.get("ignore_changes"), diagnostics),
    ignoreChangesRange: attributes.get("ignore_changes")?.expression.range,
    replaceTriggeredBy: decodeReplaceTriggers(
      listItems(attributes.get("replace_triggered_by"), diagnostics),
      diagnostics,
    ),
    actionTriggers: decodeActionTriggers(content, diagnostics),
    preconditions: decodeConditions(content, "precondition", diagnostics),
    postconditions: decodeConditions(content, "postcondition", diagnostics),
    rollout,
  };
}

function decodePreventDestroy(attribute: Attribute | undefined, diagnostics: Diagnostics): boolean | Expression {
  if (!attribute || isConstant(attribute.expression)) return constantBool(attribute, diagnostics) ?? false;
  for (const { kind, range } of referencesIn(attribute.expression)) {
    if (kind !== "count" && kind !== "each") continue;
    const detail = `It also guards an instance that is no longer declared, which has no "${kind}". Give all instances one value.`;
    diagnostics.push(error("Invalid reference in prevent_destroy", detail, range));
  }
  return attribute.expression;
}

export function isWildcard(item: Expression): boolean {
  return literalString(item.kind === "jsonString" ? item.inner : item) === "*";
}

/** Terraform 0.11 named a whole map or list by its size: "tags.%", "ports.#". */
export function withoutSizeSuffix(item: Expression): Expression {
  if (item.kind !== "literal" || item.value.kind !== "string") return item;
  return { ...item, value: stringValue(item.value.value.replace(/\.[%#]$/, "")) };
}

function decodeIgnoreChanges(attribute: Attribute | undefined, diagnostics: Diagnostics): "all" | Path[] {
  if (attribute && keywordOf(attribute.expression) === "all") return "all";
  const items = listItems(attribute, diagnostics);
  const wildcard = items.find(isWildcard);
  if (wildcard) {
    diagnostics.push(legacyWarning('ignore_changes = ["*"]', wildcard.range));
    return "all";
  }
  return items.flatMap((item) => {
    const traversal = staticTraversal(bare(withoutSizeSuffix(item), diagnostics));
    if (!traversal) {
      const detail = 'An entry of ignore_changes is a fixed path such as tags or tags["Name"], with nothing computed.';
      diagnostics.push(error("Invalid expression", detail, item.range));
      return [];
    }
    return [[{ kind: "attribute", name: traversal.root.name }, ...pathOf(traversal)]];
  });
}
