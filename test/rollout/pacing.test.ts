import { describe, expect, test } from "vitest";
import { cluster, clusterFiles, GATED } from "./cluster.ts";

const node = (index: number) => `terraform_data.node[${index}]`;
/** The gate of each batch is tried again after the next one, and all of them at the end. */
const ONE_BY_ONE = ["start 0", "check 0", "start 1", "check 1", "check 0", "start 2", "check 2"];
const withoutFinalChecks = (log: string[]) => {
  expect(log.slice(-2).sort()).toEqual(["check 0", "check 1"]);
  return log.slice(0, -2);
};
const batchesIn = (text: string) =>
  [...text.matchAll(/^ {2}batch \d+: (.*)$/gm)].map(([, members]) =>
    [...members.matchAll(/\[(\d+)\]/g)].map(([, key]) => Number(key)),
  );

describe.concurrent("rollouts", () => {
  test("a change goes to one machine at a time, each after the gate of the one before", async () => {
    const nodes = await cluster({ rollout: GATED });
    await nodes.apply();
    expect(withoutFinalChecks(nodes.drain())).toEqual(ONE_BY_ONE);
    const result = await nodes.apply({ release: "2" });
    const log = nodes.drain();
    expect(log.slice(0, 3).sort()).toEqual(["check 0", "check 1", "check 2"]);
    expect(withoutFinalChecks(log.slice(3))).toEqual(ONE_BY_ONE);
    expect(batchesIn(result.stdout)).toEqual([[0], [1], [2]]);
    expect(result.stdout).toContain(`batch 2 of 3: ${node(1)}`);
  });

  test("of three replacements the second fails its gate: never two are down, and the third waits for the next apply", async () => {
    const nodes = await cluster({ rollout: GATED });
    await nodes.apply();
    nodes.drain();
    nodes.write({
      "main.tf": nodes.read("main.tf").replace("echo ${var.release} >", 'echo ${count.index == 1 ? "bad" : "2"} >'),
    });
    const result = await nodes.tryApply({ image: "b" });
    expect(result.code).toBe(1);
    expect(nodes.changes()).toEqual(["stop 0", "start 0", "stop 1", "start 1"]);
    expect(result.deleted).toEqual([node(0), node(1)]);
    expect(result.stderr).toContain("stopped before batch 3 of 3");

    nodes.write({ "up-1": "mended by hand" });
    await nodes.apply({ image: "b" });
    expect(nodes.changes()).toEqual(["stop 2", "start 2"]);
  });

  test("a bad change stops at once, blocks the next apply, and is mended first", async () => {
    const nodes = await cluster({ rollout: GATED });
    await nodes.apply();
    nodes.drain();
    expect((await nodes.tryApply({ release: "bad" })).code).toBe(1);
    expect(nodes.changes()).toEqual(["start 0"]);
    const again = await nodes.tryApply({ release: "bad" });
    expect(again.code).toBe(1);
    expect(again.stderr).toContain("has not started");
    expect(nodes.changes()).toEqual([]);
    await nodes.apply({ release: "2" });
    expect(nodes.changes()).toEqual(["start 0", "start 1", "start 2"]);
  });

  test("a machine that is down already goes first, in a batch of its own", async () => {
    const nodes = await cluster({ rollout: "batch = 2\n gate = verify.healthy" });
    await nodes.apply();
    nodes.drain();
    nodes.write({ "up-2": "bad" });
    await nodes.apply({ release: "2" });
    const log = nodes.drain().slice(3);
    expect(log.slice(0, 2)).toEqual(["start 2", "check 2"]);
    expect(log.slice(2, 6).sort()).toEqual(["check 0", "check 1", "start 0", "start 1"]);
  });

  test("a machine that is down goes before the one that it reads, and runs again after it", async () => {
    const nodes = await cluster({
      rollout: GATED,
      service: "environment = { SEED = terraform_data.node[0].id }",
    });
    await nodes.apply();
    nodes.drain();
    nodes.write({ "up-2": "bad" });
    const { stdout } = await nodes.ok("plan -var=image=b -out=saved");
    expect(stdout).toContain("If a member turns out to be down, provisioner.service runs there first");
    await nodes.apply({}, "saved");
    expect(nodes.changes()).toEqual([...[2, 0, 1].flatMap((key) => [`stop ${key}`, `start ${key}`]), "start 2"]);
  });

  test("a machine that was replaced and never configured goes before the healthy ones", async () => {
    const nodes = await cluster({ rollout: GATED });
    nodes.write({ "main.tf": nodes.read("main.tf").replace('"echo start', '"test ! -e broken; echo start') });
    await nodes.apply();
    nodes.drain();
    nodes.write({ "up-2": "bad", broken: "" });
    expect((await nodes.tryApply({ image: "b" })).created).toEqual([node(2)]);
    nodes.write({ broken: null });
    await nodes.apply({ image: "b" });
    expect(nodes.changes()).toEqual(["stop 2", "start 2", "stop 0", "start 0", "stop 1", "start 1"]);
  });

  test("batch takes a list whose last entry repeats, and the smallest of several rollouts wins", async () => {
    const nodes = await cluster({ rollout: 'batch = [1, "50%"]' });
    expect(batchesIn((await nodes.ok("plan -var=nodes=6")).stdout)).toEqual([[0], [1, 2, 3], [4, 5]]);
    nodes.write(clusterFiles({ rollout: 'batch = [1, "50%"]', lifecycle: "rollout { batch = 2 }" }));
    expect(batchesIn((await nodes.ok("plan -var=nodes=6")).stdout)).toEqual([[0], [1, 2], [3, 4], [5]]);
  });

  test("batches follow the order of the keys, in which 10 comes after 9", async () => {
    const nodes = await cluster({ rollout: "batch = 9" });
    expect(batchesIn((await nodes.ok("plan -var=nodes=12")).stdout).at(-1)).toEqual([9, 10, 11]);
  });

  test("max_failures tolerates that many, and no more", async () => {
    const nodes = await cluster({ rollout: `${GATED}\n max_failures = 1` });
    await nodes.apply({ nodes: 4 });
    nodes.drain();
    expect((await nodes.tryApply({ nodes: 4, release: "bad" })).code).toBe(1);
    expect(nodes.changes()).toEqual(["start 0", "start 1"]);
  });

  test("with pace_new = false a quorum forms at once, and later changes are paced", async () => {
    const nodes = await cluster({ rollout: `${GATED}\n pace_new = false` });
    nodes.write({ "main.tf": nodes.read("main.tf").replace("grep -qv bad up-${count.index}", "cat up-0 up-1 up-2") });
    await nodes.apply();
    expect(nodes.drain().map((line) => line.split(" ")[0])).toEqual([
      "start",
      "start",
      "start",
      "check",
      "check",
      "check",
    ]);
    await nodes.apply({ release: "2" });
    expect(withoutFinalChecks(nodes.drain().slice(3))).toEqual(ONE_BY_ONE);
  });

  test("with pace_new = false new machines join after the first tries, and ahead of every batch", async () => {
    const nodes = await cluster({ rollout: `${GATED}\n pace_new = false` });
    await nodes.apply({ nodes: 2 });
    nodes.drain();
    await nodes.apply({ nodes: 4, release: "2" });
    const log = nodes.drain();
    expect(log.slice(0, 2).sort()).toEqual(["check 0", "check 1"]);
    expect(log.slice(2, 4).sort()).toEqual(["start 2", "start 3"]);
    expect(log.slice(4).filter((line) => line.startsWith("start"))).toEqual(["start 0", "start 1"]);
  });

  test("with pace_new = false a lone machine that waits for its quorum does not hold back the others", async () => {
    const nodes = await cluster({ rollout: `${GATED}\n pace_new = false` });
    nodes.write({ "main.tf": nodes.read("main.tf").replace("grep -qv bad up-${count.index}", "cat up-0 up-1 up-2") });
    expect((await nodes.tryApply({ nodes: 1 })).code).toBe(1);
    expect((await nodes.apply()).verified).toHaveLength(3);
  });

  test("all the gates of several rollouts hold, with whatever they wait for", async () => {
    const nodes = await cluster({
      rollout: GATED,
      lifecycle: "rollout {\n batch = 3\n gate = verify.warm\n}",
      extra: `
        provisioner "local-exec" "warm" {
          resource = terraform_data.node
          triggers = provisioner.service[count.index].id
          command  = "echo warm \${count.index} >> log; cp up-\${count.index} warm-\${count.index}"
        }
        verify "warm" {
          resource = terraform_data.node
          command  = "grep -qv cold warm-\${count.index}"
          timeout  = "0s"
        }`,
    });
    await nodes.apply();
    nodes.drain();
    await nodes.apply({ release: "2" });
    expect(nodes.changes()).toEqual([0, 1, 2].flatMap((key) => [`start ${key}`, `warm ${key}`]));
    for (const release of ["cold", "bad"]) {
      expect((await nodes.tryApply({ release })).code).toBe(1);
      expect(nodes.changes()).toEqual(["start 0", "warm 0"]);
    }
  });

  test("a provisioner's rollout paces updates and deletions of its machines", async () => {
    const nodes = await cluster({ rollout: GATED });
    await nodes.apply();
    const { stdout } = await nodes.apply({ size: "large" });
    const steps = [...stdout.matchAll(/\[(\d)\]: (Modifying|Check passed)/g)].map(([, key, step]) => `${step} ${key}`);
    expect(steps).toEqual([0, 1, 2].flatMap((key) => [`Modifying ${key}`, `Check passed ${key}`]));
    expect(batchesIn((await nodes.apply({ size: "large", nodes: 1 })).stdout)).toEqual([[1], [2]]);
  });

  test("a resource's rollout holds the undos and runs of provisioners that have none", async () => {
    const nodes = await cluster({ lifecycle: `rollout {\n${GATED}\n}` });
    await nodes.apply();
    nodes.drain();
    await nodes.apply({ image: "b" });
    expect(withoutFinalChecks(nodes.drain().slice(3))).toEqual(
      ONE_BY_ONE.flatMap((line) => (line.startsWith("start") ? [line.replace("start", "stop"), line] : line)),
    );
    expect((await nodes.tryApply({ image: "b", release: "bad" })).code).toBe(1);
    expect(nodes.changes()).toEqual(["start 0"]);
  });

  test("under create_before_destroy each old machine goes within its batch", async () => {
    const nodes = await cluster({ lifecycle: `create_before_destroy = true\n rollout {\n${GATED}\n}` });
    nodes.write({
      "main.tf": nodes
        .read("main.tf")
        .replace("; rm -f up-${count.index}", "")
        .replace("echo start", "sleep 0.2; echo start"),
    });
    await nodes.apply();
    const { stdout } = await nodes.apply({ image: "b" });
    const steps = [...stdout.matchAll(/\[(\d)\].*: (Creation|Run|Undo|Destruction) complete/g)].map(
      ([, key, step]) => `${step} ${key}`,
    );
    expect(steps).toEqual(
      [0, 1, 2].flatMap((key) => [`Creation ${key}`, `Run ${key}`, `Undo ${key}`, `Destruction ${key}`]),
    );
  });

  test("a peer list that is known while planning does not wait for later batches, even through a local", async () => {
    const nodes = await cluster({
      rollout: GATED,
      service:
        'environment = { PEERS = local.peers, ALSO = join(",", [for n in terraform_data.node : n.input.ip]), ME = self.id }',
      extra: 'locals { peers = join(",", terraform_data.node[*].input.ip) }',
    });
    await nodes.apply();
    nodes.drain();
    await nodes.apply({ image: "b" });
    expect(nodes.changes()).toEqual([0, 1, 2].flatMap((key) => [`stop ${key}`, `start ${key}`]));
  });

  test("a value that only a later batch can give fails the plan with the chain", async () => {
    const nodes = await cluster({
      rollout: GATED,
      service: "environment = { PEERS = terraform_data.census.id }",
      extra: `resource "terraform_data" "census" {
        triggers_replace = terraform_data.node[*].id
      }`,
    });
    await nodes.apply();
    nodes.drain();
    const result = await nodes.tryApply({ image: "b" });
    expect(result.code).toBe(1);
    expect(result.stderr).toMatch(
      /cannot be paced[\s\S]*run provisioner\.service\[0\][\s\S]*create terraform_data\.node\[[12]\]/,
    );
    expect(nodes.drain()).toEqual([]);
    const forced = await nodes.apply({ image: "b" }, "-rollout=false");
    expect(forced.stdout).not.toContain("batch 1");
    expect(forced.ran).toHaveLength(3);
  });

  test("a stock resource for each machine that must be replaced too goes in its machine's batch", async () => {
    const nodes = await cluster({
      rollout: GATED,
      extra:
        'resource "null_resource" "attach" {\n count = 3\n triggers = { id = terraform_data.node[count.index].id }\n}',
    });
    await nodes.apply();
    const { deleted } = await nodes.apply({ image: "b" });
    expect(deleted).toEqual([0, 1, 2].flatMap((key) => [`null_resource.attach[${key}]`, node(key)]));
  });

  test("an update of something that the machines depend on does not upset their rolling replacement", async () => {
    const nodes = await cluster({ rollout: GATED, extra: 'resource "terraform_data" "image" { input = var.image }' });
    nodes.write({
      "main.tf": nodes
        .read("main.tf")
        .replace("triggers_replace = var.image", "triggers_replace = terraform_data.image.output"),
    });
    await nodes.apply();
    nodes.drain();
    await nodes.apply({ image: "b" });
    expect(nodes.changes()).toEqual([0, 1, 2].flatMap((key) => [`stop ${key}`, `start ${key}`]));
  });

  test("targeting the machines alone cannot slip past the rollout, and destroy is not paced", async () => {
    const nodes = await cluster({ rollout: GATED });
    await nodes.apply();
    const targeted = await nodes.run("plan -var=image=b -target=terraform_data.node");
    expect(targeted.code).toBe(1);
    expect(targeted.stderr).toContain("-target=provisioner.service");
    const destroyed = await nodes.destroy();
    expect(destroyed.stdout).not.toContain("batch");
    expect(destroyed.undone).toHaveLength(3);
  });

  test("a saved plan is paced too", async () => {
    const nodes = await cluster({ rollout: GATED });
    await nodes.apply();
    nodes.drain();
    await nodes.ok("plan -var=image=b -out=saved");
    await nodes.ok("apply saved");
    expect(nodes.changes()).toEqual([0, 1, 2].flatMap((key) => [`stop ${key}`, `start ${key}`]));
  });

  test("machines made by a module are paced through its outputs", async () => {
    const nodes = await cluster({});
    nodes.write({
      "machine/main.tf": `
        variable "image" {}
        resource "terraform_data" "this" { triggers_replace = var.image }
        output "id" { value = terraform_data.this.id }`,
      "main.tf": clusterFiles({ rollout: GATED })
        ["main.tf"].replace(
          /resource "terraform_data" "node" \{[\s\S]*?lifecycle \{\s*\}/,
          'module "node" {\n source = "./machine"\n count = var.nodes\n image = var.image',
        )
        .replaceAll("terraform_data.node", "module.node"),
    });
    await nodes.apply();
    nodes.drain();
    const result = await nodes.apply({ image: "b" });
    expect(nodes.changes()).toEqual([0, 1, 2].flatMap((key) => [`stop ${key}`, `start ${key}`]));
    expect(result.stdout).toMatch(
      /healthy\[0\]: Check passed[\s\S]*module\.node\[1\]\.terraform_data\.this: Destroying/,
    );
  });

  test.each([
    ["batch = 0", "Invalid batch argument"],
    ['batch = "150%"', "Invalid batch argument"],
    ["batch = 1\n max_failures = -1", "Invalid max_failures argument"],
    ["batch = 1\n gate = verify.helthy", "helthy"],
  ])("validate refuses %j", async (rollout, message) => {
    const result = await (await cluster({ rollout })).run("validate");
    expect(result.code).toBe(1);
    expect(result.stderr).toContain(message);
  });

  test("a gate over other instances is refused", async () => {
    const nodes = await cluster({
      rollout: "batch = 1\n gate = verify.other",
      extra: 'verify "other" {\n count = 1\n command = "true"\n }',
    });
    expect((await nodes.run("plan")).stderr).toContain("same instances");
  });
});
