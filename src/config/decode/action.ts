import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { type BodyContent, bodyContent } from "../../syntax/content.ts";
import { keywordOf, staticExpression } from "../../syntax/static.ts";
import { traversalOf } from "../../syntax/traversal.ts";
import type { Attribute, Block, Expression } from "../../syntax/tree.ts";
import type { ActionConfig, ActionEvent, ActionReference, ActionTrigger } from "../model.ts";
import { isInstanceKey } from "../read-reference.ts";
import { referencesIn } from "../references.ts";
import { blocksOf, checkName, keyword, listItems, onlyBlock, repetitionOf, shape } from "./arguments.ts";
import { decodeProviderReference, impliedProvider } from "./provider.ts";

const ACTION = shape(["count", "for_each", "provider"], { config: 0 });
const TRIGGER = shape(["events", "actions", "condition", "on_failure"], {}, { required: ["events", "actions"] });
const EVENTS: readonly ActionEvent[] = [
  "before_create",
  "after_create",
  "before_update",
  "after_update",
  "before_destroy",
  "after_destroy",
];

export function decodeAction(block: Block, diagnostics: Diagnostics): ActionConfig {
  const { header: range } = block;
  const [type = "", name = ""] = block.labels;
  checkName("action type", type, range, diagnostics);
  checkName("action", name, range, diagnostics);
  const content = bodyContent(block.body, ACTION, diagnostics);
  const { attributes } = content;
  const provider = attributes.get("provider")?.expression;
  return {
    mode: "action",
    type,
    name,
    provider: (provider && decodeProviderReference(provider, diagnostics)) ?? impliedProvider(type, range, diagnostics),
    repetition: repetitionOf([attributes.get("count"), attributes.get("for_each")], diagnostics),
    body: onlyBlock(content, "config", diagnostics)?.body ?? { ...block.body, attributes: [], blocks: [] },
    range,
  };
}

/** The `action_trigger` blocks of a `lifecycle` block. */
export function decodeActionTriggers(lifecycle: BodyContent, diagnostics: Diagnostics): ActionTrigger[] {
  return blocksOf(lifecycle, "action_trigger").map(({ body }) => {
    const { attributes } = bodyContent(body, TRIGGER, diagnostics);
    const events = decodeEvents(attributes.get("events"), diagnostics);
    const condition = attributes.get("condition")?.expression;
    if (condition) checkCondition(condition, events, diagnostics);
    return {
      events,
      actions: entriesOf(attributes.get("actions"), diagnostics).flatMap((item) => decodeReference(item, diagnostics)),
      condition,
      onFailure: keyword(attributes.get("on_failure"), ["halt", "taint", "continue"], diagnostics) ?? "halt",
    };
  });
}

function entriesOf(attribute: Attribute | undefined, diagnostics: Diagnostics): readonly Expression[] {
  const before = diagnostics.length;
  const items = listItems(attribute, diagnostics);
  if (attribute && items.length === 0 && diagnostics.length === before) {
    const detail = "An action_trigger needs at least one. Add one, or remove the block.";
    diagnostics.push(error(`No ${attribute.name} specified`, detail, attribute.expression.range));
  }
  return items;
}

function decodeEvents(attribute: Attribute | undefined, diagnostics: Diagnostics): ActionEvent[] {
  const events: ActionEvent[] = [];
  for (const item of entriesOf(attribute, diagnostics)) {
    const event = EVENTS.find((each) => each === keywordOf(item));
    if (!event)
      diagnostics.push(error("Invalid event", `Write, without quotes, one of ${EVENTS.join(", ")}.`, item.range));
    else if (events.includes(event)) diagnostics.push(error(`Duplicate "${event}" event`, "List it once.", item.range));
    else events.push(event);
  }
  return events;
}

function checkCondition(condition: Expression, events: readonly ActionEvent[], diagnostics: Diagnostics): void {
  if (events.includes("before_destroy") || events.includes("after_destroy")) {
    const detail = "A trigger on a destroy event takes no condition. Give the other events a trigger of their own.";
    diagnostics.push(error("Condition on destroy action", detail, condition.range));
  }
  if (events.includes("before_create") && referencesIn(condition).some(({ kind }) => kind === "self")) {
    const detail = "The object does not exist yet. Use the values that its arguments are made from.";
    diagnostics.push(error("Reference to self in before_create condition", detail, condition.range));
  }
}

function decodeReference(item: Expression, diagnostics: Diagnostics): ActionReference[] {
  const { root, steps = [] } = traversalOf(staticExpression(item)) ?? {};
  const [type, name, index, extra] = steps;
  const isAction = root?.name === "action" && type?.kind === "attribute" && name?.kind === "attribute";
  if (!isAction || index?.kind === "attribute" || extra) {
    const detail = "Each entry names an action of this module, as in action.TYPE.NAME or action.TYPE.NAME[each.key].";
    diagnostics.push(error("Invalid action reference", detail, item.range));
    return [];
  }
  if (index && !referencesIn(index.key, diagnostics).every(isInstanceKey)) {
    const detail = "The key of an action is made of constants, count.index and each.key.";
    diagnostics.push(error("Invalid action reference", detail, index.key.range));
  }
  return [{ name: `action.${type.name}.${name.name}`, key: index?.key, range: item.range }];
}
