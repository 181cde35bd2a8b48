import { formatModule, formatName, type InstanceKey, type ModulePath } from "../../../addresses/address.ts";
import type { BlockConfig, ModuleTree, OutputConfig } from "../../../config/model.ts";
import { expressionsInBody } from "../../../config/references.ts";
import { pathsIn, type WrittenPath } from "../../../config/traversals.ts";
import type { Body, Expression } from "../../../syntax/tree.ts";
import { toSafeInteger } from "../../../values/number.ts";
import { formatPath } from "../../../values/path.ts";
import type { PathStep } from "../../../values/value.ts";
import { destroySelection } from "../../dependencies/destroy-selection.ts";
import type { Planning } from "../../dependencies/planning.ts";
import type { ModuleInstance } from "../../evaluate/module-instance.ts";
import type { OutputChange, Plan } from "../../model/plan.ts";

/** Where an expression stands. Keys that are not written out as literals are missing from `module`. */
interface Place {
  readonly tree: ModuleTree;
  readonly module: ModulePath;
  readonly block?: BlockConfig;
}

type Relevant = Plan["relevantAttributes"][number];

/** The attributes of resources that feed anything which changes, traced through the source as Terraform does. */
export function relevantAttributes(
  planning: Planning,
  outputs: readonly OutputChange[],
  moduleOutputs: readonly (readonly [ModuleInstance, OutputConfig])[],
): Relevant[] {
  const { draft, evaluator, options } = planning;
  const { tree: root } = evaluator.root;
  const tracer = new Tracer();
  const changing = [...draft.pending.values()].map((changes) => changes.map(({ address }) => address));
  // A destroy also removes the data sources, though its plan does not list them.
  if (options.mode === "destroy") {
    const sources = [...draft.instances.values()].filter(({ address }) => address.mode === "data");
    for (const { address } of sources.filter(destroySelection(planning))) changing.push([address]);
  }
  for (const addresses of changing) {
    for (const module of new Map(addresses.map(({ module }) => [formatModule(module), module])).values()) {
      const tree = module.reduce<ModuleTree | undefined>((parent, { name }) => parent?.children.get(name), root);
      const block = addresses[0] && tree?.module.blocks.get(formatName(addresses[0]));
      if (tree && block) tracer.body({ tree, module, block }, block.body);
    }
  }
  for (const { name, action } of outputs) {
    if (action !== "no-op") tracer.expression({ tree: root, module: [] }, root.module.outputs.get(name)?.expression);
  }
  // A module's outputs are not stored, so all but the null ones count as changing in every plan.
  if (options.mode === "normal" && options.targets.length === 0) {
    for (const [{ tree, path: module }, { expression }] of moduleOutputs)
      tracer.expression({ tree, module }, expression);
  }
  return tracer.finish();
}

class Tracer {
  private readonly pending = new Map<string, readonly [Place, WrittenPath]>();
  private readonly found: Relevant[] = [];

  expression(place: Place, expression: Expression | undefined, bound?: ReadonlySet<string>): void {
    for (const path of expression ? pathsIn(expression, bound) : []) {
      const owner = place.block && (path.root === "count" || path.root === "each") ? formatName(place.block) : "";
      const id = `${formatModule(place.module)} ${owner} ${path.root}${formatPath(path.steps)}`;
      if (!this.pending.has(id)) this.pending.set(id, [place, path]);
    }
  }

  body(place: Place, body: Body): void {
    for (const { expression, bound } of expressionsInBody(body)) this.expression(place, expression, bound);
  }

  /** A map's iterator also reaches what is added on the way. */
  finish(): Relevant[] {
    for (const [place, path] of this.pending.values()) this.follow(place, path);
    return this.found;
  }

  private follow(place: Place, { root, steps }: WrittenPath): void {
    const { tree, module } = place;
    const name = nameIn(steps[0]);
    if (root === "count" || root === "each") this.expression(place, place.block?.repetition?.expression);
    else if (root === "local") this.expression({ tree, module }, tree.module.locals.get(name)?.expression);
    else if (root === "var") {
      if (tree.parent) this.expression({ tree: tree.parent, module: module.slice(0, -1) }, tree.call?.inputs.get(name));
    } else if (root === "module") {
      const child = tree.children.get(name);
      const key = keyIn(steps[1]);
      const wanted = nameIn(steps[key === undefined ? 1 : 2]);
      for (const output of child?.module.outputs.values() ?? []) {
        if (!child || (wanted !== "" && wanted !== output.name)) continue;
        this.expression({ tree: child, module: [...module, { name, key }] }, output.expression);
      }
    } else {
      const length = root === "data" || root === "ephemeral" ? 2 : 1;
      const block = tree.module.blocks.get(root + formatPath(steps.slice(0, length)));
      if (block) this.followBlock({ tree, module, block }, block, steps.slice(length));
    }
  }

  private followBlock(place: Place, block: BlockConfig, steps: readonly PathStep[]): void {
    const { mode, type, name, body } = block;
    const key = keyIn(steps[0]);
    const path = key === undefined ? steps : steps.slice(1);
    if (mode !== "provisioner" && mode !== "verify") {
      this.found.push({ address: { module: place.module, mode, type, name, key }, path });
    }
    const member = nameIn(path[0]);
    const attributes = body.attributes.filter((each) => each.name === member);
    const blocks = body.blocks.filter((each) => (each.type === "dynamic" ? each.labels[0] : each.type) === member);
    this.body(place, member === "" ? body : { ...body, attributes, blocks });
  }
}

function nameIn(step: PathStep | undefined): string {
  return step?.kind === "attribute" ? step.name : "";
}

function keyIn(step: PathStep | undefined): InstanceKey {
  if (step?.kind !== "index") return undefined;
  if (step.key.kind === "number") return toSafeInteger(step.key.value);
  return step.key.kind === "string" ? step.key.value : undefined;
}
