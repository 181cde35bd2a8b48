import { describe, expect, test } from "vitest";
import { project } from "../rig/project.ts";
import { type Hosts, startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { hostVariables, SCENARIOS, type Scenario } from "./scenarios.ts";
import { workOf } from "./work.ts";

/** Sorting makes linear work grow a little faster than the input. */
const MOST_GROWTH = 1.15;
/** The longer a chain, the more of its state is dependencies, and a byte of those takes more work than the rest. */
const MOST_CHAIN_GROWTH = 1.4;

async function play(scenario: Scenario, n: number, hosts?: Hosts) {
  const folder = await project({ ...scenario.earlier?.(n), ...(hosts && hostVariables(hosts, n)) });
  if (scenario.earlier) await folder.apply();
  const stateBefore = scenario.earlier ? folder.read("terraform.tfstate") : "";
  folder.write(scenario.files(n));
  const { work, stdout } = await workOf(folder, scenario.command);
  const [text, times] = scenario.prints(n);
  expect(stdout.split(text).length - 1, text).toBe(times);
  const stateBytes = Math.max(stateBefore.length, folder.read("terraform.tfstate").length);
  return { n, work, stateBytes, snapshots: folder.state().serial };
}

/**
 * What one more unit costs between n and 4n, against what it costs between n/4 and n. The work of starting cancels out,
 * so this is 1 for linear work and 4 for quadratic work, even at small sizes.
 */
async function growth(scenario: Scenario, n: number, unit: "n" | "stateBytes", hosts?: Hosts): Promise<number> {
  const small = await play(scenario, n / 4, hosts);
  const middle = await play(scenario, n, hosts);
  const large = await play(scenario, 4 * n, hosts);
  const cost = (from: typeof small, to: typeof small): number => (to.work - from.work) / (to[unit] - from[unit]);
  return cost(middle, large) / cost(small, middle);
}

describe.concurrent("one more costs the same work, however many there are", () => {
  test.for([SCENARIOS.moved, SCENARIOS.removed])("$title", async (scenario) => {
    expect(await growth(scenario, 100, "n")).toBeLessThan(MOST_GROWTH);
  });

  test(SCENARIOS.batch.title, async () => {
    expect(await growth(SCENARIOS.batch, 8, "n")).toBeLessThan(MOST_GROWTH);
  });

  needs("sshd")("over SSH", () => {
    test.for([SCENARIOS.hooks, SCENARIOS.expect])("$title", async (scenario, { onTestFinished }) => {
      const hosts = await startHosts(48);
      onTestFinished(hosts.stop);
      expect(await growth(scenario, 12, "n", hosts)).toBeLessThan(MOST_GROWTH);
    });
  });
});

describe.concurrent("a chain's work grows no faster than its state, which lists all that each link depends on", () => {
  test.for([
    { ...SCENARIOS.runs, n: 16 },
    { ...SCENARIOS.chain, n: 100 },
  ])("$title", async (scenario) => {
    expect(await growth(scenario, scenario.n, "stateBytes")).toBeLessThan(MOST_CHAIN_GROWTH);
  });
});

test("a member has the state written after its run and after its gate, and not for its hooks", async () => {
  const members = 20;
  // The marks of the hooks would make it three for each member. A few snapshots come from the timer.
  expect((await play(SCENARIOS.batch, members)).snapshots).toBeLessThan(3 * members);
});
