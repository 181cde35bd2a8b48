// Plays many histories and tallies them, and tells the story of one.
import { type Extras, generate } from "./generate.ts";
import { filesOf } from "./hcl.ts";
import { play } from "./play.ts";
import type { History } from "./scenario.ts";
import { outline } from "./shrink.ts";

export interface Tally {
  histories: number;
  applies: number;
  failed: number;
  refused: number;
  /** The numbers of the histories that broke each rule. */
  failures: Map<string, number[]>;
  /** The numbers of the histories with an allowed refusal, by its cause. */
  refusals: Map<string, number[]>;
}

export async function simulate(seed: number, count: number, from = 0, extras: Extras = {}): Promise<Tally> {
  const tally: Tally = {
    histories: count,
    applies: 0,
    failed: 0,
    refused: 0,
    failures: new Map(),
    refusals: new Map(),
  };
  for (let number = from; number < from + count; number++) {
    const { violations, refusals, attempts } = await play(generate(seed, number, extras));
    const note = (map: Map<string, number[]>, key: string) => map.set(key, [...(map.get(key) ?? []), number]);
    tally.applies += attempts.length;
    if (violations.length > 0) tally.failed++;
    if (refusals.length > 0) tally.refused++;
    for (const { rule } of violations) note(tally.failures, rule);
    for (const cause of new Set(refusals)) note(tally.refusals, cause);
  }
  return tally;
}

export function summary({ histories, applies, failed, refused, failures, refusals }: Tally): string {
  const share = (count: number): string => `${count} (${((100 * count) / histories).toFixed(1)}%)`;
  const rows = (map: Map<string, number[]>): string[] =>
    [...map]
      .sort(([left], [right]) => left.localeCompare(right, "en", { numeric: true }))
      .map(([name, numbers]) => `${String(numbers.length).padStart(7)}  ${name}  [${numbers.slice(0, 12).join(" ")}]`);
  return [
    `${histories} histories, ${applies} applies`,
    `Failed: ${share(failed)}`,
    ...rows(failures),
    `Refused with cause: ${share(refused)}`,
    ...rows(refusals),
  ].join("\n");
}

/** The first configuration, and then for each apply the lines that changed, its flags and its events. */
export async function story(history: History): Promise<string> {
  const { attempts, violations } = await play(history);
  const lines = [outline(history)];
  let before: Record<string, string> = {};
  for (const { title, config, flags, log, ending } of attempts) {
    const files = filesOf(config);
    lines.push("", `== ${title} ${Object.values(flags).flat().length > 0 ? JSON.stringify(flags) : ""}`);
    for (const [name, text] of Object.entries(files)) lines.push(...difference(name, before[name], text));
    lines.push(...log.map((line) => `  ${line}`), `  => ${ending}`);
    before = files;
  }
  return [...lines, "", ...violations.map(({ rule, text }) => `Broken: ${rule}: ${text}`)].join("\n");
}

function difference(name: string, before: string | undefined, after: string): string[] {
  if (before === undefined) return [`# ${name}`, after];
  const only = (text: string, other: string): string[] => {
    const rest = other.split("\n");
    return text.split("\n").filter((line) => !rest.includes(line) || rest.splice(rest.indexOf(line), 1).length === 0);
  };
  const changed = [
    ...only(before, after).map((line) => `- ${line}`),
    ...only(after, before).map((line) => `+ ${line}`),
  ];
  return changed.length > 0 ? [`# ${name}`, ...changed] : [];
}
