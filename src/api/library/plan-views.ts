// A plan as text and as JSON. Both are made from the engine's plan, which stays behind the one that a program holds.
import type * as engine from "../../engine/model/plan.ts";
import type { SchemaLookup } from "../../render/object-diff.ts";
import { renderPlan } from "../../render/plan/plan.ts";
import { PLAIN } from "../../render/style.ts";
import { parseJson } from "../../values/json.ts";
import type { PlainObject } from "../options.ts";
import { jsonToPlain } from "../plain-values.ts";
import type { PlanSource } from "../plan.ts";
import { planJsonText } from "../plan-json.ts";
import { openProviders } from "../providers.ts";
import type { Plan } from "./plan.ts";
import { adaptPlan } from "./plan-adapter.ts";

/** The document of `stemform show -json`. A list that would be empty is left out. */
export type PlanJson = PlainObject & {
  readonly resource_changes?: readonly (PlainObject & {
    readonly address: string;
    readonly change: PlainObject & { readonly actions: readonly string[] };
  })[];
  readonly run_changes?: readonly (PlainObject & { readonly address: string; readonly action: string })[];
};

const adapted = new WeakMap<engine.Plan, Plan>();
/** Keyed by `options`, which a copy such as `{ ...plan, resources: fewer }` still shares with its original. */
const origins = new WeakMap<Plan["options"], PlanSource & { readonly plan: engine.Plan }>();
const resourceOrigins = new WeakMap<object, engine.ResourceChange>();
const runOrigins = new WeakMap<object, engine.RunChange>();

/** The same object each time: `approve` and the result of an apply share their plan. */
export function publishPlan(plan: engine.Plan, source: PlanSource): Plan {
  const known = adapted.get(plan);
  if (known) return known;
  const published = adaptPlan(plan);
  adapted.set(plan, published);
  origins.set(published.options, { ...source, plan });
  link(published.resources, plan.resources, resourceOrigins);
  link(published.runs, plan.runs, runOrigins);
  return published;
}

function link<T>(published: readonly object[], originals: readonly T[], links: WeakMap<object, T>): void {
  for (const [index, original] of originals.entries()) {
    const change = published[index];
    if (change) links.set(change, original);
  }
}

/** The engine's plan, less the resources and runs that the program has filtered out. */
function originOf(plan: Plan): PlanSource & { readonly plan: engine.Plan } {
  const origin = origins.get(plan.options);
  if (!origin) throw new TypeError("This plan does not come from plan() or apply() in this process.");
  const resources = plan.resources.flatMap((change) => resourceOrigins.get(change) ?? changedByProgram());
  const runs = plan.runs.flatMap((change) => runOrigins.get(change) ?? changedByProgram());
  return { ...origin, plan: { ...origin.plan, resources, runs } };
}

function changedByProgram(): never {
  throw new TypeError("This plan holds a change that plan() or apply() did not make.");
}

/** As `stemform plan -no-color` prints it. */
export function formatPlan({
  plan,
  schemas,
}: {
  readonly plan: Plan | undefined;
  readonly schemas: SchemaLookup;
}): string {
  if (!plan) return "";
  const view = { schemas, style: PLAIN, width: undefined, showSensitive: false };
  return [...renderPlan(originOf(plan).plan, view)].join("");
}

/** What `stemform show -json` prints for the plan, as data. It holds sensitive values. */
export async function planJson(published: Plan): Promise<PlanJson> {
  const { plan, configuration, place } = originOf(published);
  const providers = openProviders(place);
  try {
    return jsonToPlain(parseJson(await planJsonText(plan, configuration, providers))) as PlanJson;
  } finally {
    await providers.close();
  }
}
