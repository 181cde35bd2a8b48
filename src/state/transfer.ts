import {
  compareInstances,
  formatBlock,
  formatInstance,
  formatModule,
  formatStatic,
  formatTarget,
  type InstanceAddress,
  instanceOf,
  type Target,
  targetContains,
} from "../addresses/address.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import { runsOn } from "./forget.ts";
import type { StoredInstance } from "./model.ts";
import { followObjects, type Move } from "./move.ts";

type Instances = Map<string, StoredInstance>;

/** What moves, and the module instance, resource or instance that counts as one object of the move. */
interface Selection {
  readonly moves: readonly Move[];
  readonly objectOf: (address: InstanceAddress) => string;
}

const INVALID_TARGET = "Invalid target address";

/**
 * `state mv`, within one state (pass the same map twice) or between two. Unlike `moved`, it takes each address
 * literally and does all or nothing. Returns the objects that it moved.
 */
export function transfer(
  source: Instances,
  destination: Instances,
  from: Target,
  to: Target,
): { from: string; to: string }[] {
  const { moves, objectOf } = select(source, from, to);
  if (moves.length === 0) fail("Invalid source address", `The state has nothing at ${formatTarget(from)}.`);
  const taken = new Set(Array.from(destination.values(), ({ address }) => objectOf(address)));
  const clash = moves.find((move) => taken.has(objectOf(move.to)));
  if (clash) fail(INVALID_TARGET, `The state already has ${objectOf(clash.to)}.`);

  const moving = moves.flatMap((move) => {
    const instance = source.get(formatInstance(move.from));
    source.delete(formatInstance(move.from));
    return instance ? [{ ...instance, address: move.to }] : [];
  });
  const renames = new Map(moves.map((move) => [formatInstance(move.from), formatInstance(move.to)]));
  // Left behind in another state, a run would be undone on a machine that is still in use.
  const following = source === destination ? [] : runsOn(source, new Set(renames.keys()));
  for (const { address } of following) source.delete(formatInstance(address));
  for (const instance of [...moving, ...following]) {
    const id = formatInstance(instance.address);
    if (destination.has(id))
      fail(INVALID_TARGET, `The state already has ${id}, which would have to follow its object.`);
    destination.set(id, instance);
  }
  followObjects(destination, renames);
  dropStaleDependencies(destination, moves);
  return [...new Map(moves.map((move) => [objectOf(move.from), objectOf(move.to)]))].map(([from, to]) => ({
    from,
    to,
  }));
}

function select(source: Instances, from: Target, to: Target): Selection {
  const addresses = Array.from(source.values(), ({ address }) => address).sort(compareInstances);
  const cannot = (summary: string, reason: string): never =>
    fail(summary, `Cannot move ${formatTarget(from)} to ${formatTarget(to)}: ${reason}.`);
  if (from.kind === "module" || to.kind === "module") {
    if (from.kind !== to.kind) cannot(INVALID_TARGET, "only one of them is a module");
    const depth = from.module.length;
    const moves = addresses
      .filter(({ module }) => formatModule(module.slice(0, depth)) === formatModule(from.module))
      .map((address) => ({
        from: address,
        to: { ...address, module: [...to.module, ...address.module.slice(depth)] },
      }));
    return { moves, objectOf: ({ module }) => formatModule(module) };
  }
  if (from.mode !== to.mode || from.type !== to.type) cannot("Invalid state move request", "their types differ");
  const single = source.get(formatInstance(from));
  if (single) return { moves: [{ from: single.address, to: instanceOf(to, to.key) }], objectOf: formatInstance };
  const moves = addresses
    .filter((address) => targetContains(from, address))
    .map((address) => ({ from: address, to: instanceOf(to, address.key) }));
  if (moves.length > 0 && to.key !== undefined) cannot(INVALID_TARGET, "a whole resource cannot become one instance");
  return { moves, objectOf: formatBlock };
}

/** As the stock tools do: the next refresh records them afresh from the configuration. */
function dropStaleDependencies(instances: Instances, moves: readonly Move[]): void {
  const moved = new Set(moves.map(({ from }) => formatStatic(from)));
  for (const [id, instance] of instances) {
    const { address, current } = instance;
    if (address.mode !== "provisioner" && current?.dependencies.some((name) => moved.has(name))) {
      instances.set(id, { ...instance, current: { ...current, dependencies: [] } });
    }
  }
}
