import fc from "fast-check";
import { expect, test } from "vitest";
import { apply, type EngineEvent, plan } from "../../src/index.ts";
import { project } from "../rig/project.ts";

const size = fc.oneof(fc.integer({ min: 1, max: 3 }), fc.constantFrom("25%", "50%", "100%"));
const fate = fc.constantFrom("same", "create", "update", "replace", "rerun", "delete");
const scenario = fc.record({
  batch: fc.array(size, { minLength: 1, maxLength: 3 }),
  maxFailures: fc.integer({ min: 0, max: 2 }),
  paceNew: fc.boolean(),
  place: fc.constantFrom("resource", "provisioner"),
  createBeforeDestroy: fc.boolean(),
  nodes: fc.array(fc.record({ fate, fault: fc.constantFrom("none", "none", "none", "run", "gate") }), {
    minLength: 1,
    maxLength: 7,
    size: "max",
  }),
});
type Scenario = typeof scenario extends fc.Arbitrary<infer T> ? T : never;

function configuration({ batch, maxFailures, paceNew, place, createBeforeDestroy }: Scenario) {
  const rollout = `rollout {
    batch        = ${JSON.stringify(batch)}
    gate         = verify.healthy
    max_failures = ${maxFailures}
    pace_new     = ${paceNew}
  }`;
  return `
    variable "nodes" { type = map(object({ size = number, image = number, release = number })) }
    resource "terraform_data" "node" {
      for_each         = var.nodes
      input            = each.value.size
      triggers_replace = each.value.image
      lifecycle {
        create_before_destroy = ${createBeforeDestroy}
        ${place === "resource" ? rollout : ""}
      }
    }
    provisioner "local-exec" "service" {
      resource = terraform_data.node
      triggers = each.value.release
      command  = "test ! -e run-\${each.key}; if test -e gate-\${each.key}; then touch down-\${each.key}; fi"
      destroy { command = "true" }
      ${place === "provisioner" ? rollout : ""}
    }
    verify "healthy" {
      resource = terraform_data.node
      command  = "test ! -e down-\${each.key}"
      timeout  = "0s"
    }`;
}

function inputs({ nodes }: Scenario, changed: boolean) {
  const present = nodes.flatMap(({ fate }, index) => {
    if (fate === (changed ? "delete" : "create")) return [];
    const differs = (by: string) => Number(changed && fate === by);
    return [[`n${index}`, { size: differs("update"), image: differs("replace"), release: differs("rerun") }]];
  });
  return { nodes: Object.fromEntries(present) };
}

/** For each node that changed: when its first step began, when its last ended, and whether any failed. */
function spans(events: readonly EngineEvent[], { nodes, paceNew, place }: Scenario) {
  const found = new Map<string, { from: number; to: number; failed: boolean }>();
  for (const [time, event] of events.entries()) {
    if ((event.kind !== "start" && event.kind !== "finish") || event.step.id === undefined) continue;
    if (event.step.why === "tried again") continue;
    const key = String(event.step.address.key);
    // The contract leaves these unpaced: new members without pace_new, and a provisioner's rollout does not hold new machines.
    const isNew = nodes[Number(key.slice(1))]?.fate === "create";
    if (isNew && (!paceNew || (place === "provisioner" && event.step.kind === "create"))) continue;
    if (event.kind === "start" && event.step.kind !== "verify" && !found.has(key))
      found.set(key, { from: time, to: time, failed: false });
    const span = found.get(key);
    if (!span || event.kind !== "finish" || event.result === "skipped") continue;
    span.to = time;
    span.failed ||= event.result === "failed";
  }
  return [...found.values()].sort((left, right) => left.from - right.from);
}

async function check(given: Scenario) {
  const folder = await project({ "main.tf": configuration(given) });
  const options = { directory: folder.dir, environment: folder.environment() };
  expect((await apply({ ...options, variables: inputs(given, false), rollout: false })).diagnostics).toEqual([]);

  const faults = given.nodes.flatMap(({ fault }, index) => (fault === "none" ? [] : [`${fault}-n${index}`]));
  folder.write(Object.fromEntries(faults.map((name) => [name, ""])));
  const events: EngineEvent[] = [];
  const variables = inputs(given, true);
  const result = await apply({ ...options, variables, onEvent: (event) => events.push(event) });
  const hit = given.nodes.some(({ fate, fault }) => fault !== "none" && ["create", "replace", "rerun"].includes(fate));
  expect(result.status).toBe(hit ? "failed" : "applied");

  const changes = spans(events, given);
  const limits = given.batch.map((entry) =>
    typeof entry === "number"
      ? entry
      : Math.max(1, Math.floor((Number.parseInt(entry, 10) * given.nodes.length) / 100)),
  );
  const waves: (typeof changes)[] = [];
  const announced = events.flatMap((event, time) => (event.kind === "batch" ? [time] : []));
  for (const change of changes) {
    const index = announced.findLastIndex((time) => time < change.from);
    expect(index).toBeGreaterThanOrEqual(0);
    waves[index] = [...(waves[index] ?? []), change];
  }
  let failures = 0;
  for (const [index, wave = []] of waves.entries()) {
    expect(wave.length).toBeLessThanOrEqual(limits[index] ?? limits.at(-1) ?? 0);
    expect(failures).toBeLessThanOrEqual(given.maxFailures);
    const next = announced[index + 1] ?? Number.POSITIVE_INFINITY;
    for (const change of wave) expect(change.to).toBeLessThan(next);
    failures += wave.filter((change) => change.failed).length;
  }

  folder.write(
    Object.fromEntries([...faults, ...given.nodes.map((_, index) => `down-n${index}`)].map((name) => [name, null])),
  );
  expect((await apply({ ...options, variables })).diagnostics).toEqual([]);
  const after = await plan({ ...options, variables });
  expect([...(after.plan?.resources ?? []), ...(after.plan?.runs ?? [])].map(({ action }) => action)).toEqual(
    Array(2 * Object.keys(variables.nodes).length).fill("no-op"),
  );
}

test("no more than a batch changes at once, nothing starts past max_failures, and applies converge", {
  timeout: 1_800_000,
}, async () => {
  const numRuns = Number(process.env.FUZZ_ROLLOUTS ?? 40);
  await fc.assert(fc.asyncProperty(scenario, check), {
    numRuns,
    seed: Number(process.env.FUZZ_SEED ?? 1),
    endOnFailure: true,
  });
});
