// Makes a failing history as small as it can be while it breaks the same rule.
import { play } from "./play.ts";
import { type BlockShape, coherent, type History, type Layout, type Rollout, type Step } from "./scenario.ts";

export const PLAIN_LAYOUT: Partial<Layout> = {
  ...{ rollout: undefined, parts: [], list: false, createBeforeDestroy: false, keyed: "count", form: "direct" },
  ...{ source: "known", hostFrom: "input", replaces: false, withId: false, addresses: "fixed" },
  ...{ machinesInModule: false, blocksInModule: false, viaLocal: false },
};
export const PLAIN_ROLLOUT: Rollout = {
  batch: [1],
  gate: "none",
  maxFailures: 0,
  paceNew: true,
  inResource: false,
  ...{ hooks: false, leader: undefined, groupGate: false, soak: false, inCall: false },
};
export const PLAIN_BLOCK: BlockShape = {
  where: "own",
  undo: true,
  after: "none",
  peers: "none",
  mentions: "nothing",
  uploads: "none",
};

export async function shrink(given: History, rule: string): Promise<History> {
  let history = given;
  for (let smaller = true; smaller; ) {
    smaller = false;
    for (const candidate of simpler(history)) {
      if (!(await play(candidate)).violations.some((violation) => violation.rule === rule)) continue;
      history = candidate;
      smaller = true;
      break;
    }
  }
  return history;
}

function* simpler(history: History): Generator<History> {
  const { steps, blocks, layout, members } = history;
  const { rollout } = layout;
  if (history.twin) yield { ...history, twin: false };
  for (const fewer of lessOne(steps)) if (fewer.length > 0) yield { ...history, steps: fewer };
  for (const changed of withOne(steps, simplerSteps)) yield { ...history, steps: changed };
  for (const [at, fewer] of lessOne(blocks).entries()) {
    const rolled = history.rolled % blocks.length;
    if (fewer.length > 0) yield { ...history, blocks: fewer, rolled: at < rolled ? rolled - 1 : rolled };
  }
  if (members > 1) yield { ...history, members: members - 1 };
  for (const plainer of towards(layout, PLAIN_LAYOUT)) yield { ...history, layout: plainer };
  for (const plainer of rollout ? towards(rollout, PLAIN_ROLLOUT) : []) {
    yield { ...history, layout: { ...layout, rollout: plainer } };
  }
  for (const changed of withOne(blocks, (block) => towards(block, PLAIN_BLOCK))) yield { ...history, blocks: changed };
}

function simplerSteps(step: Step): Step[] {
  const plainerEdits = withOne(step.edits, (edit) =>
    edit.kind === "addBlock" ? towards(edit.shape, PLAIN_BLOCK).map((shape) => ({ ...edit, shape })) : [],
  );
  return [
    ...(step.flag ? [{ ...step, flag: undefined }] : []),
    ...lessOne(step.faults).map((faults) => ({ ...step, faults })),
    ...[...lessOne(step.edits), ...plainerEdits].map((edits) => ({ ...step, edits })),
  ];
}

function lessOne<T>(items: readonly T[]): T[][] {
  return items.map((_, at) => items.toSpliced(at, 1));
}

function withOne<T>(items: readonly T[], change: (item: T) => T[]): T[][] {
  return items.flatMap((item, at) => change(item).map((changed) => items.with(at, changed)));
}

/** Copies that each have one more property as `plain` has it. */
function towards<T extends object>(given: T, plain: Partial<T>): T[] {
  return (Object.keys(plain) as (keyof T)[])
    .filter((name) => differs(given[name], plain[name]))
    .map((name) => ({ ...given, [name]: plain[name] }));
}

/** A history in one line, with only the choices that are not the plainest. */
export function outline({ layout: given, members, blocks, rolled, steps }: History): string {
  const layout = coherent(given);
  const unusual = <T extends object>(given: T, plain: Partial<T>): string[] =>
    (Object.keys(plain) as (keyof T & string)[])
      .filter((name) => name !== "rollout" && differs(given[name], plain[name]))
      .map((name) => (given[name] === true ? name : `${name}=${given[name]}`));
  const step = ({ edits, faults, flag }: Step): string =>
    [
      ...edits.map((edit) => ("moved" in edit && edit.moved ? `${edit.kind}+moved` : edit.kind)),
      ...faults.map(({ kind }) => `!${kind}`),
      ...(flag ? [`-${flag.kind}=${flag.what}`] : []),
    ].join(" ") || "apply";
  return [
    [`${members} ${layout.fleet}`, ...unusual(layout, PLAIN_LAYOUT)].join(" "),
    ...(layout.rollout ? [`rollout(${unusual(layout.rollout, PLAIN_ROLLOUT).join(" ")})`] : []),
    ...blocks.map(
      (block, at) => `${at === rolled % blocks.length ? "svc" : "aux"}(${unusual(block, PLAIN_BLOCK).join(" ")})`,
    ),
    `| ${steps.map(step).join("; ")}`,
  ].join(" ");
}

/** A choice that a history does not make is off. */
function differs(given: unknown, plain: unknown): boolean {
  return JSON.stringify(given ?? false) !== JSON.stringify(plain ?? false);
}
