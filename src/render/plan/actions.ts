import { formatInstance } from "../../addresses/address.ts";
import { type Invocation, isBeforeEvent, isDestroyEvent } from "../../engine/model/invocation.ts";
import { nullValue } from "../../values/construct.ts";
import { printDiff } from "../diff/print.ts";
import { groupBy } from "../group-by.ts";
import { diffObject } from "../object-diff.ts";
import type { PlanView } from "./plan.ts";

const MOMENTS = ["the destroy", "the create", "this change"].flatMap((half) => [`before ${half}`, `after ${half}`]);

function renderBlock({ address, provider, config }: Invocation, { schemas, showSensitive, style }: PlanView): string {
  const schema = schemas(provider.source)?.resource("action", address.type);
  const diff = diffObject({ before: nullValue(config.type), after: config }, schema, showSensitive);
  const body = printDiff(diff, 2, { style, symbols: false, showUnchanged: true }, true);
  return `    action "${address.type}" "${address.name}" {\n        config ${body}\n    }\n`;
}

/** The actions of one resource's change, to stand below it. */
export function renderTriggered(invocations: readonly Invocation[], view: PlanView): string {
  const isReplacement = new Set(invocations.map(({ trigger }) => isDestroyEvent(trigger?.event))).size > 1;
  const groups = groupBy(invocations, ({ trigger }) => {
    const half = isDestroyEvent(trigger?.event) ? "the destroy" : isReplacement ? "the create" : "this change";
    return `${isBeforeEvent(trigger?.event) ? "before" : "after"} ${half}`;
  });
  return MOMENTS.map((moment) => {
    const blocks = groups.get(moment)?.map((each) => renderBlock(each, view));
    return blocks ? `\n    ${view.style.bold(`# Actions to be invoked ${moment} in order:`)}\n${blocks.join("")}` : "";
  }).join("");
}

/** An action that `-invoke` asks for. */
export function renderRequested(invocation: Invocation, view: PlanView): string {
  const { address, caller } = invocation;
  const title = `${view.style.bold(`  # ${formatInstance(address)}`)} will be invoked`;
  return `${title}${caller ? ` for ${formatInstance(caller)}` : ""}\n${renderBlock(invocation, view)}`;
}
