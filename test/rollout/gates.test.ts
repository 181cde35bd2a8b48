import { describe, expect, test } from "vitest";
import { cluster } from "./cluster.ts";

/** It fails while a member is down, or while the file "degraded" exists. */
const QUORUM = `
  verify "quorum" {
    command = "echo quorum >> log; ! test -e degraded && ! grep -q lagging up-*"
    timeout = "0s"
  }`;
const BOTH = { rollout: "batch = 1\n gate = [verify.healthy, verify.quorum]", extra: QUORUM };
const withoutChecks = (log) => log.filter((line) => !line.startsWith("check"));

describe.concurrent("several gates", () => {
  test("a member passes every one of its gates before the next starts", async () => {
    const group = await cluster({
      rollout: "batch = 1\n gate = [verify.healthy, verify.synced]",
      extra: `verify "synced" {
        resource = terraform_data.node
        command  = "! grep -q lagging up-\${count.index}"
        timeout  = "0s"
      }`,
    });
    await group.apply();
    group.drain();
    const { code, stderr } = await group.run(["apply", "-auto-approve", "-var=release=lagging"]);
    expect([code, group.changes()]).toEqual([1, ["start 0"]]);
    expect(stderr).toContain("verify.synced[0] failed");
    await group.apply({ release: 3 });
    expect(group.changes()).toEqual(["start 0", "start 1", "start 2"]);
  });

  test("a gate of the whole group is tried once when it forms, and around each batch of a change", async () => {
    const group = await cluster(BOTH);
    await group.apply();
    expect(withoutChecks(group.drain())).toEqual(["start 0", "start 1", "start 2", "quorum"]);
    const { stdout } = await group.apply({ release: 2 });
    expect(stdout).toContain("gated by verify.healthy, verify.quorum");
    expect(group.changes().join()).toBe("quorum,start 0,quorum,start 1,quorum,start 2,quorum");
    await group.apply({ release: 2, nodes: 5 });
    expect(group.changes().join()).toBe("start 3,quorum,start 4,quorum");
  });

  test("no member is taken down while the group fails, and the batch that broke it can be mended", async () => {
    const group = await cluster(BOTH);
    await group.apply();
    group.write({ degraded: "", log: null });
    const held = await group.run(["apply", "-auto-approve", "-var=release=2"]);
    expect([held.code, group.changes()]).toEqual([1, ["quorum"]]);
    expect(held.stderr).toContain("The whole group fails verify.quorum.");

    group.write({ degraded: null });
    const broken = await group.run(["apply", "-auto-approve", "-var=release=lagging"]);
    expect([broken.code, group.changes().join()]).toEqual([1, "quorum,start 0,quorum"]);
    const again = await group.run(["apply", "-auto-approve", "-var=release=lagging"]);
    expect([again.code, group.changes()]).toEqual([1, ["quorum"]]);
    await group.apply({ release: 3 });
    expect(group.changes().join()).toBe("start 0,quorum,start 1,quorum,start 2,quorum");
  });

  test("a member that is down is mended whatever the group's gate says", async () => {
    const group = await cluster(BOTH);
    await group.apply();
    group.write({ "up-2": "bad lagging", log: null });
    await group.apply({ release: 2 });
    expect(group.changes().slice(0, 3)).toEqual(["start 2", "quorum", "start 0"]);
  });

  test("a targeted member takes the group's gate along", async () => {
    const group = await cluster(BOTH);
    await group.apply();
    group.drain();
    await group.apply({ release: 2 }, "-target=provisioner.service[1]");
    expect(group.changes()).toEqual(["quorum", "start 1", "quorum"]);
  });
});

describe.concurrent("soak", () => {
  /** The release "brief" passes its first two checks, and then dies. */
  const soaking = (timeout) => ({
    rollout: 'batch = 1\n gate = verify.lasting\n soak = var.release == "1" ? null : var.soak',
    extra: `
      variable "soak" { default = "1h" }
      verify "lasting" {
        resource = terraform_data.node
        command  = <<-EOT
          grep -q brief up-\${count.index} || exit 0
          echo try >> tries-\${count.index}
          test "$(wc -l < tries-\${count.index})" -ne 3
        EOT
        timeout  = "${timeout}"
        interval = "10ms"
      }`,
  });

  test("a member that dies within it stops the rollout", async () => {
    const group = await cluster(soaking("0s"));
    await group.apply();
    group.drain();
    const { code, stdout, stderr } = await group.run(["apply", "-auto-approve", "-var=release=brief"]);
    expect([code, group.changes()]).toEqual([1, ["start 0"]]);
    expect(stdout).toContain("with a soak of 3600s");
    expect(stderr).toContain("verify.lasting[0] failed");
  });

  test("it begins anew after a failure that is within the gate's timeout", async () => {
    const group = await cluster(soaking("5m"));
    await group.apply();
    group.drain();
    await group.apply({ release: "brief", soak: "100ms" });
    expect(group.changes()).toEqual(["start 0", "start 1", "start 2"]);
    expect(group.read("tries-0").trim().split("\n").length).toBeGreaterThan(4);
  });

  test.for([
    ['batch = 1\n soak = "30s"', "Add gate = verify.NAME."],
    ['batch = 1\n gate = verify.healthy\n soak = "soon"', 'It must be a duration with a unit, such as "90s"'],
    ["batch = 1\n gate = [verify.healthy, verify.absent]", 'This module has no verify block "absent"'],
  ])("%j is refused", async ([rollout, message]) => {
    const { code, stderr } = await (await cluster({ rollout })).run(["validate"]);
    expect([code, stderr.replace(/\s+/g, " ")]).toEqual([1, expect.stringContaining(message)]);
  });
});
