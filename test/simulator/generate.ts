// Random histories. A seed and a number name one history, whatever is played before it.
import { EvenRandom, Random } from "./random.ts";
import type { BlockShape, Edit, Fault, Flag, History, Layout, Rollout, Step } from "./scenario.ts";
import { coherent, hasGate } from "./scenario.ts";

/** Positions wrap around, and this is a multiple of every likely length. */
const POSITIONS = 60;

/** `dayTwo` and `stormy` each add to a history from a stream of their own, so that the rest of it stays the same. */
export interface Extras {
  /** Rare choices come up more often, in small groups. */
  even?: boolean;
  /** Hooks and the like. */
  dayTwo?: boolean;
  /** A fault or a partial plan in most steps. The rare mistakes lie where one of those follows another. */
  stormy?: boolean;
}

export function generate(seed: number, number: number, { dayTwo, even, stormy }: Extras = {}): History {
  const plain = even ? small(plainHistory(new EvenRandom(seed, number))) : plainHistory(new Random(seed, number));
  const history = stormy ? withStorms(plain, new Random(seed + 2, -1 - number)) : plain;
  return dayTwo ? withDayTwo(history, new Random(seed + 1, -1 - number)) : history;
}

export function flagsFor({ dayTwo, even, stormy }: Extras): string {
  return `${dayTwo ? " --day-two" : ""}${even ? " --even" : ""}${stormy ? " --stormy" : ""}`;
}

function withStorms(history: History, random: Random): History {
  const { layout, blocks } = history;
  const steps = history.steps.map((step, at) => {
    if (at === 0) return step;
    const edits = step.edits.length > 0 ? step.edits : [editOf(random, layout, blocks)];
    if (random.chance(0.25)) return { ...step, edits, flag: step.flag ?? flagOf(random) };
    return { ...step, edits, faults: step.faults.length > 0 ? step.faults : [faultOf(random, layout, blocks)] };
  });
  return small({ ...history, steps });
}

function small(history: History): History {
  return { ...history, members: Math.min(history.members, 3), twin: false };
}

function withDayTwo(history: History, random: Random): History {
  const rollout: Rollout = {
    ...(history.layout.rollout ?? rolloutOf(random)),
    hooks: random.chance(0.8),
    leader: random.chance(0.3) ? random.below(POSITIONS) : undefined,
    groupGate: random.chance(0.25),
    soak: random.chance(0.05),
    inCall: random.chance(0.5),
  };
  const faultOfHook = (): Fault => ({ kind: random.pick(["drain", "enable"]), member: random.below(POSITIONS) });
  const steps = history.steps.map((step) =>
    rollout.hooks && random.chance(0.15) ? { ...step, faults: [...step.faults, faultOfHook()] } : step,
  );
  return { ...history, layout: coherent({ ...history.layout, rollout }), steps };
}

function plainHistory(random: Random): History {
  const layout = layoutOf(random);
  const some = <T>(counts: number[], make: () => T): T[] => Array.from({ length: random.pick(counts) }, make);
  const blocks = some([1, 1, 2, 2, 3], () => blockOf(random));
  const first: Step = {
    edits: [],
    faults: some([0, 0, 0, 0, 0, 0, 1], () => faultOf(random, layout, blocks)),
    flag: undefined,
  };
  const later = some([1, 2, 2, 3], () => ({
    edits: some([0, 1, 1, 1, 1, 2, 2, 3], () => editOf(random, layout, blocks)),
    faults: some([0, 0, 0, 0, 1, 1, 1, 2], () => faultOf(random, layout, blocks)),
    flag: random.chance(0.18) ? flagOf(random) : undefined,
  }));
  // The same fault again, as when a user only tries once more.
  const steps = [first, ...later].flatMap((step) =>
    step.faults.length > 0 && random.chance(0.2) ? [step, { ...step, edits: [] }] : [step],
  );
  return {
    schedule: random.below(2 ** 30),
    layout,
    members: random.pick([1, 2, 2, 3, 3, 3, 3, 4, 5]),
    blocks,
    rolled: random.below(POSITIONS),
    steps,
    twin: random.chance(0.2),
  };
}

function layoutOf(random: Random): Layout {
  const createBeforeDestroy = random.chance(0.3);
  return coherent({
    fleet: random.weighted({ provider: 9, data: 6, objects: 3, indexed: 2 }),
    keyed: random.pick(["count", "for_each"]),
    form: random.weighted({ direct: 5, for: 2, functions: 1, values: 1, bracket: 1 }),
    source: random.weighted({ known: 8, output: 1, hidden: 1 }),
    hostFrom: random.weighted({ input: 3, output: 1 }),
    replaces: random.chance(0.5),
    withId: random.chance(0.5),
    addresses: random.pick(["fixed", "fresh", "reused"]),
    createBeforeDestroy,
    parts: Array.from({ length: random.pick([0, 0, 0, 1, 2]) }, () => random.pick(["record", "certificate"])),
    list: random.chance(createBeforeDestroy ? 0.4 : 0.05),
    rollout: random.chance(0.8) ? rolloutOf(random) : undefined,
    machinesInModule: random.chance(0.35),
    blocksInModule: random.chance(0.35),
    viaLocal: random.chance(0.2),
  });
}

function rolloutOf(random: Random): Rollout {
  return {
    batch: random.pick<Rollout["batch"]>([[1], [1], [1], [1], [2], ["50%"], [1, 2], [1, "50%"]]),
    gate: random.weighted({ none: 3, member: 6, quorum: 1 }),
    maxFailures: random.chance(0.15) ? 1 : 0,
    paceNew: random.chance(0.7),
    inResource: random.chance(0.12),
  };
}

function blockOf(random: Random): BlockShape {
  return {
    where: random.weighted({ own: 7, local: 2, control: 1 }),
    undo: random.chance(0.85),
    after: random.weighted({ none: 3, indexed: 6, whole: 1 }),
    peers: random.weighted({ none: 50, known: 9, ids: 1 }),
    mentions: random.weighted({ nothing: 4, address: 2, key: 1, part: 3 }),
    uploads: random.weighted({ none: 16, kept: 3, pruned: 1 }),
  };
}

function editOf(random: Random, { fleet }: Layout, blocks: BlockShape[]): Edit {
  const at = random.below(POSITIONS);
  const files = blocks.some(({ uploads }) => uploads !== "none") ? 1 : 0;
  const standing = fleet === "provider" ? 0 : 1;
  const kind = random.weighted({
    ...{ grow: 5, shrink: 6, swap: 3, renew: 1 },
    ...{ trade: standing, rotate: standing, rekey: 2 * standing, readdress: 2 * standing },
    ...{ image: fleet === "provider" ? 10 : fleet === "data" ? 3 : 0, resize: 2 - 2 * standing, revert: 2 },
    ...{ release: 8, addBlock: 2, dropBlock: 2, rename: 4, moveBlocks: 1, moveMachines: 1 },
    ...{ addFile: 2 * files, dropFile: 10 * files },
  });
  if (kind === "addBlock") return { kind, at, shape: blockOf(random) };
  if (kind === "rename" || kind === "moveBlocks") return { kind, at, moved: random.chance(0.5) };
  if (kind === "image" || kind === "resize" || kind === "revert" || kind === "moveMachines") return { kind };
  return { kind, at };
}

function faultOf(random: Random, layout: Layout, blocks: BlockShape[]): Fault {
  const member = random.below(POSITIONS);
  const controlled = blocks.some(({ where }) => where === "control");
  const provided = layout.fleet === "provider" ? 1 : 0;
  const kind = random.weighted({
    ...{ run: 6, undo: 2, sick: 2, late: hasGate(layout) ? 5 : 0, die: 3, control: controlled ? 8 : 0, kill: 6 },
    ...{ create: provided, vanish: 2 * provided },
  });
  if (kind === "run" || kind === "undo") return { kind, member, block: random.below(POSITIONS) };
  if (kind === "late") return { kind, member: random.pick([0, member]), delay: random.pick([1, 1, 2]) };
  if (kind === "kill") return { kind, after: random.below(random.pick([8, 20, 40])) };
  return kind === "control" ? { kind } : { kind, member };
}

function flagOf(random: Random): Flag {
  const kind = random.pick(["target", "exclude", "replace"]);
  const what = random.weighted({ machine: 3, run: 3, block: kind === "replace" ? 0 : 1 });
  return { kind, what, member: random.below(POSITIONS), block: random.below(POSITIONS) };
}
