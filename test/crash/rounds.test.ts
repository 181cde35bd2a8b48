import { expect, test } from "vitest";
import { withFakeProvider } from "../rig/fake-provider.ts";
import { type Project, project } from "../rig/project.ts";
import { discovery, noting, stateList, takeLog } from "../rounds/parts.ts";
import { Random } from "../simulator/random.ts";
import { settled } from "./observation.ts";

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const KILLS = Math.ceil(Number(process.env.FUZZ_CRASHES ?? 12) / 3);

const DISKS = `${discovery()}
  resource "fake_thing" "disk" {
    for_each = local.names
    name     = each.key
  }
  provisioner "local-exec" "mount" {
    resource = fake_thing.disk
    ${noting("${each.key}")}
  }`;

async function formed() {
  const here = await project({ "main.tf": DISKS });
  const provider = await withFakeProvider(here, { delayMs: { plan: 20, delete: 20 } });
  await here.apply({ names: "a,b,c,d,e" });
  takeLog(here);
  provider.forgetCalls();
  return { here, provider };
}

async function killAt(here: Project, names: string, pattern: RegExp, delayMs: number) {
  const running = here.spawn(["apply", "-auto-approve", `-var=names=${names}`], { input: "" });
  await running.waitFor(pattern);
  const timer = setTimeout(() => running.kill("SIGKILL"), delayMs);
  const { code } = await running.result;
  clearTimeout(timer);
  await settled(here);
  return code === null;
}

test("a kill while the second round waits for its answer loses nothing of the first", async () => {
  const { here, provider } = await formed();
  const before = await stateList(here);
  const running = here.spawn("apply -var=names=a,f");
  running.stdin.write("yes\n");
  await running.waitFor(/Round 2.*Only 'yes'/s);
  running.kill("SIGKILL");
  await running.result;
  await settled(here);
  expect([takeLog(here), await stateList(here), provider.objects()]).toEqual([["discover"], before, [..."abcde"]]);
  const { stdout } = await here.apply({ names: "a,f" });
  expect(stdout).not.toMatch(/Round 2|in doubt/);
  expect(takeLog(here).sort()).toEqual(["run f", ...[..."bcde"].map((name) => `undo ${name}`)]);
  expect(provider.objects()).toEqual(["a", "f"]);
});

test(
  `${KILLS} kills around the end of a round touch no instance that stays`,
  async () => {
    const random = new Random(SEED);
    let kills = 0;
    for (let number = 0; number < KILLS; number++) {
      const { here, provider } = await formed();
      const point = random.pick([/discover: Running/, /discover: Run complete/, /Round 2/, /Undoing/]);
      kills += Number(await killAt(here, "a,b", point, random.below(20)));
      const story = `FUZZ_SEED=${SEED}, kill ${number}, after ${point}`;
      const recorded = await stateList(here);
      for (const name of provider.objects()) expect(recorded, story).toContain(`fake_thing.disk["${name}"]`);
      await here.apply({ names: "a,b" });
      const done = new Set(takeLog(here));
      expect([...done].sort(), story).toEqual(["discover", "undo c", "undo d", "undo e"]);
      expect(provider.objects(), story).toEqual(["a", "b"]);
      expect(provider.calls().join("\n"), story).not.toMatch(/^create |^delete [ab]$/m);
      expect((await here.run("plan -detailed-exitcode -var=names=a,b")).code, story).toBe(0);
    }
    expect(kills).toBeGreaterThan(KILLS / 2);
  },
  120_000 + KILLS * 20_000,
);
