import { mkdirSync, watch } from "node:fs";
import { expect, test } from "vitest";
import { withFakeProvider } from "../rig/fake-provider.ts";
import { type Project, project, type Result } from "../rig/project.ts";
import { Audit } from "./audit.ts";
import { CLUSTER, STAGES, type Stage } from "./cluster.ts";
import { doubtsIn, messagesIn, settled } from "./observation.ts";

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const KILLS = Number(process.env.FUZZ_CRASHES ?? 12);
const SIDE_BY_SIDE = Math.min(4, Math.ceil(KILLS / 25));
const STEP_EVENT = /"type":"(?:apply|provision|run|verify)_(?:start|complete)"/g;

/** After so many step events, then perhaps the next side effect, then a delay. */
interface Point {
  event: number;
  sideEffect: boolean;
  delayMs: number;
}

type Random = (below: number) => number;

function generator(seed: number): Random {
  let state = Math.imul(seed, 0x9e3779b1) >>> 0;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

function flagsFor({ name, nodes, image, release, front }: Stage) {
  const variables = Object.entries({ nodes, image, release, front }).map(([key, value]) => `-var=${key}=${value}`);
  return ["-json", ...variables, ...(name === "destroy" ? ["-destroy"] : [])];
}

/** Kills the apply at the point, unless it ends first. */
async function applyUntil(here: Project, flags: string[], point: Point | undefined) {
  const running = here.spawn(["apply", "-auto-approve", ...flags], { input: "" });
  let printed = "";
  let timer: NodeJS.Timeout | undefined;
  const consider = (sideEffect: boolean) => {
    if (point?.sideEffect !== sideEffect || (printed.match(STEP_EVENT)?.length ?? 0) <= point.event) return;
    timer ??= setTimeout(() => running.kill("SIGKILL"), point.delayMs);
  };
  running.stdout.on("data", (text) => {
    printed += text;
    consider(false);
  });
  const watchers = ["log", ".fake/objects"].map((name) => watch(here.path(name), () => consider(true)));
  const result = await running.result;
  clearTimeout(timer);
  for (const watcher of watchers) watcher.close();
  await settled(here);
  return result;
}

function story(here: Project, { stdout, stderr }: Result) {
  const said = messagesIn(stdout).map((message) => `${message["@message"]} ${message.diagnostic?.detail ?? ""}`);
  return [...said.filter((line) => !line.includes(": Executing: ")), stderr, here.read("log")].join("\n");
}

/** Takes one project from nothing to nothing. The applies that recover are killed too; a stage's last one is not. */
async function killThroughout(seed: number, quota: number, onKill: (stage: Stage, inFlight: string[]) => void) {
  const random = generator(seed);
  const here = await project(CLUSTER);
  mkdirSync(here.path(".fake/objects"), { recursive: true });
  await withFakeProvider(here, { delayMs: { create: 10, delete: 10, answer: 30 } });
  const audit = new Audit(here);
  let kills = 0;
  for (const stage of STAGES) {
    let left = stage.events;
    for (let planned = stage.kills + (quota > 12 ? random(3) : 0), crashed = false; ; planned--) {
      const event = random(Math.max(1, Math.ceil((2 * left) / (planned + 1)) - 1));
      const point = { event, sideEffect: random(3) > 0, delayMs: random(25) };
      const resumed = crashed && random(3) > 0;
      const flags = [...flagsFor(stage), ...(resumed ? ["-resume"] : [])];
      const result = await applyUntil(here, flags, planned > 0 && kills < quota ? point : undefined);
      try {
        if (result.code !== null) expect(result.code, "the next apply succeeds").toBe(0);
        const record = await audit.afterApply(result, stage, resumed);
        if (result.code === 0) {
          audit.expectConverged(record, stage);
          const plan = await here.ok(["plan", "-detailed-exitcode", ...flagsFor(stage)]);
          expect(doubtsIn(plan.stdout)).toEqual([]);
          break;
        }
      } catch (failure) {
        console.log(`FUZZ_SEED=${seed}, ${stage.name}, after ${kills} kills:\n${story(here, result)}`);
        throw failure;
      }
      crashed = true;
      kills++;
      left -= event;
      onKill(stage, audit.inFlight);
    }
    if (kills === quota) break;
  }
  return kills;
}

test(`${KILLS} kills at seeded points lose nothing`, { timeout: 120_000 + KILLS * 20_000 }, async () => {
  const byStage: Record<string, number> = {};
  const byDoubt: Record<string, number> = {};
  const note = ({ name }: Stage, inFlight: string[]) => {
    byStage[name] = (byStage[name] ?? 0) + 1;
    const kinds = new Set(inFlight.map((doubt) => doubt.split(" ")[1]));
    for (const kind of kinds.size > 0 ? kinds : ["nothing"]) byDoubt[kind] = (byDoubt[kind] ?? 0) + 1;
  };
  const lanes = Array.from({ length: SIDE_BY_SIDE }, async (_, lane) => {
    let left = Math.floor((KILLS + lane) / SIDE_BY_SIDE);
    for (let seed = SEED + lane; left > 0; seed += SIDE_BY_SIDE) left -= await killThroughout(seed, left, note);
  });
  await Promise.all(lanes);
  if (process.env.FUZZ_CRASHES) console.log(`Kills from seed ${SEED}:`, { byStage, byDoubt });
  expect(byDoubt.nothing ?? 0, "the kills hit work in flight").toBeLessThan(KILLS);
});
