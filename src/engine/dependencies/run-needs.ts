import { type BlockNode, type Edge, modulePrefix } from "../../config/graph/model.ts";
import { blocksBehind, storedLabels } from "../../config/graph/upstream.ts";
import { NO_ORIGINS, type Origins, originsIn, summarising, union } from "../evaluate/origins/origins.ts";
import { append, memo } from "../model/maps.ts";
import type { RunNeeds } from "../model/plan.ts";
import type { Instance, InstanceOrigins } from "./instance-origins.ts";
import { namesOne } from "./written-keys.ts";

/** A record names no more instances of one block than this. Past it, the record names the block. */
const MOST_NAMED = 8;

/** Instance addresses by their block's label. "all" stands for every instance. */
type ByBlock = ReadonlyMap<string, ReadonlySet<string> | "all">;

/** Works out what each run's record says that it depends on. */
export class RunNeedsFinder {
  private readonly orderOnly = new Map<BlockNode, readonly string[]>();

  private readonly byBlock: (origins: Origins) => ByBlock = summarising((origin, parts) => {
    if (origin?.kind !== "instance") return merged(parts);
    const { block, key } = origin;
    if (block.address.mode !== "verify") return new Map([[block.node.label, new Set([block.instanceId(key)])]]);
    // A check has no record, so it stands for what it waited for.
    const runs = this.runsChecked(origin).map(([label, id]): ByBlock => new Map([[label, new Set([id])]]));
    return merged([this.byBlock(this.directOrigins(origin)), ...runs]);
  });

  constructor(
    private readonly origins: InstanceOrigins,
    /** The label and the address of each run that a check sees the result of. */
    private readonly runsChecked: (check: Instance) => (readonly [label: string, id: string])[],
  ) {}

  of(run: Instance): RunNeeds {
    const { node } = run.block;
    const instances: string[] = [...this.ownModules(run)];
    const blocks = new Set(memo(this.orderOnly, node, () => storedLabels(blocksBehind(barriersOf(node)))));
    for (const [label, ids] of this.byBlock(this.directOrigins(run))) {
      if (ids === "all") blocks.add(label);
      else instances.push(...ids);
    }
    return { instances: instances.sort(), blocks: [...blocks].sort() };
  }

  private directOrigins(instance: Instance): Origins {
    const { origins } = this;
    return union([
      origins.values(instance),
      origins.listed(instance),
      origins.member(instance)?.origins() ?? NO_ORIGINS,
    ]);
  }

  /** The instances of repeated modules that the member's `id` or host came out of, or that the member is. */
  private ownModules(run: Instance): Set<string> {
    const whole = this.origins.member(run)?.origins().parts.at(-1);
    const modules = new Map<string, string[]>();
    for (const origin of originsIn(union([this.origins.identity(run), whole?.origin ? whole : NO_ORIGINS]))) {
      if (origin.kind === "module" && (origin.module.key !== undefined || !origin.output))
        append(modules, modulePrefix(origin.module.tree), origin.module.id);
    }
    return new Set([...modules.values()].filter((ids) => new Set(ids).size === 1).flat());
  }
}

/** The edges that wait for something whole without reading it: `depends_on`, also that of an enclosing module. */
function barriersOf(node: BlockNode): Edge[] {
  const own = node.edges.filter((edge) => edge.role === "order" && !namesOne(edge));
  const enclosing = node.edges.filter(({ role, to }) => role === "structure" && to.kind === "expand");
  for (const { to } of enclosing) enclosing.push(...to.edges.filter(({ role }) => role === "structure"));
  return [...own, ...enclosing.flatMap(({ to }) => to.edges.filter(({ role }) => role === "order"))];
}

function merged(parts: readonly ByBlock[]): ByBlock {
  const present = parts.filter((part) => part.size > 0);
  if (present.length < 2) return present[0] ?? new Map();
  const all = new Map<string, Set<string> | "all">();
  for (const [label, ids] of present.flatMap((part) => [...part])) {
    const named = memo(all, label, () => new Set<string>());
    if (named === "all") continue;
    for (const id of ids === "all" ? [] : ids) named.add(id);
    if (ids === "all" || named.size > MOST_NAMED) all.set(label, "all");
  }
  return all;
}
