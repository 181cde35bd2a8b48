// The command behind scripts/simulate.mjs.
import { parseArgs } from "node:util";
import { generate } from "./generate.ts";
import { play } from "./play.ts";
import { simulate, story, summary } from "./report.ts";
import { outline, shrink } from "./shrink.ts";

const USAGE = `Usage: node scripts/simulate.mjs [options]
  --seed=N      which histories (default: a fresh seed)
  --count=N     how many (default 1000), starting at --from=N (default 0)
  --shapes=N    shrink the first N failures of each rule, and print each in one line
  --history=N   play only this one (or several: 3,57); if it fails, shrink it. Prints its HCL, its steps and its events
  --rule=TEXT   with --history or --shapes: only rules that start with this, such as "2 undone"
  --day-two     give every rollout hooks, a gate of the whole group and the like
  --even        make rare choices more often
  --stormy      put a fault or a partial plan into most steps
  --whole       with --history: do not shrink`;

export async function main(args: string[]): Promise<number> {
  const text = { type: "string" } as const;
  const flag = { type: "boolean" } as const;
  const options = {
    seed: text,
    count: text,
    from: text,
    shapes: text,
    history: text,
    rule: text,
    whole: flag,
    "day-two": flag,
    even: flag,
    stormy: flag,
    help: flag,
  };
  const { values } = parseArgs({ args, options });
  const numbers = [values.seed, values.count, values.from, values.shapes, ...(values.history?.split(",") ?? [])];
  if (values.help || numbers.some((given) => given !== undefined && !/^\d+$/.test(given))) {
    console.log(USAGE);
    return values.help ? 0 : 2;
  }
  const seed = Number(values.seed ?? 1 + Math.floor(Math.random() * 1e9));
  const extras = { dayTwo: values["day-two"], even: values.even, stormy: values.stormy };
  const isAsked = (rule: string): boolean => rule.startsWith(values.rule ?? "");
  console.log(`Seed ${seed}`);
  if (values.history !== undefined) {
    let failed = false;
    for (const number of values.history.split(",")) {
      const history = generate(seed, Number(number), extras);
      const { violations } = await play(history);
      const broken = violations.find(({ rule }) => isAsked(rule));
      console.log(
        `History ${number}: ${await story(broken && !values.whole ? await shrink(history, broken.rule) : history)}`,
      );
      failed ||= violations.length > 0;
    }
    return failed ? 1 : 0;
  }
  const start = process.cpuUsage();
  const tally = await simulate(seed, Number(values.count ?? 1000), Number(values.from ?? 0), extras);
  const { user, system } = process.cpuUsage(start);
  console.log(`${summary(tally)}\n${((user + system) / 1000 / tally.histories).toFixed(1)} ms of CPU a history`);
  for (const [rule, failed] of [...tally.failures].filter(([each]) => isAsked(each)).sort()) {
    for (const number of failed.slice(0, Number(values.shapes ?? 0))) {
      console.log(`${rule} [${number}]: ${outline(await shrink(generate(seed, number, extras), rule))}`);
    }
  }
  return tally.failed > 0 ? 1 : 0;
}
