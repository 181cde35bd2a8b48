// Which host is started and which is stopped, as the hosts themselves tell it.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { login, overSsh, replay } from "./fleet.ts";

const ALL = ["ash", "beech", "cedar", "elm"];
const FIRST = ["ash", "beech", "cedar"];

const DAEMON = `
  inline = ["set -eu", "test ! -e faulty", "touch running", "note start"]
  destroy { inline = ["rm running", "note stop"] }`;

/** A machine for each entry of a list, and a daemon whose commands are the same text on all of them. */
const listed = ({ block = "daemon", machine = "", rollout = "" }) => ({
  "main.tf": `
    variable "names" {
      type    = list(string)
      default = ${JSON.stringify(FIRST)}
    }
    resource "terraform_data" "server" {
      count = length(var.names)
      input = var.names[count.index]
      ${machine}
      connection {${login("self.input")}
      }
    }
    provisioner "remote-exec" "${block}" {
      resource = terraform_data.server
      ${DAEMON}
      ${rollout && `rollout {\n${rollout}\n}`}
    }
    verify "running" {
      resource = terraform_data.server
      inline   = ["test -e running"]
      timeout  = "0s"
    }`,
});

needs("sshd")("hosts that change places", () => {
  test.concurrent("an undo that hangs on an unknown address is in the plan, the progress and the summary", async (t) => {
    const fleet = await overSsh(t, ALL, {
      "main.tf": `
        variable "names" {
          type    = list(string)
          default = ${JSON.stringify(FIRST)}
        }
        resource "terraform_data" "lookup" { input = var.names }
        provisioner "remote-exec" "daemon" {
          count       = 3
          environment = { NAME = terraform_data.lookup.output[count.index] }
          ${DAEMON}
          connection {${login("terraform_data.lookup.output[count.index]")}
          }
        }`,
    });
    await fleet.settle();
    const names = ["ash", "cedar", "elm"];
    const plan = await fleet.plan({ names });
    for (const [index, name] of FIRST.entries()) {
      const { address } = fleet.hosts[name];
      expect(plan.text).toContain(`# provisioner.daemon[${index}] may be undone on ${address}`);
      expect(plan.runs[index]).toMatchObject({ index, may_undo: true, undo_host: expect.stringContaining(address) });
    }
    expect(plan.text).toContain("Runs: 3 that may run, 3 that may be undone.");

    const { stdout, undone } = await plan.apply();
    expect(fleet.drain().sort()).toEqual(["start elm", "stop beech"]);
    expect(undone).toEqual(["provisioner.daemon[1]"]);
    expect(stdout).toMatch(new RegExp(`daemon\\[1\\]: Undo complete .*host=${fleet.hosts.beech.address}:`));
    for (const index of [0, 2])
      expect(stdout).toContain(`provisioner.daemon[${index}]: Nothing to undo: its host stays`);
    expect(stdout).toContain("Runs: 1 passed, 2 not needed, 1 undone.");
  });

  test.concurrent.for([
    { what: "losing its middle host", names: ["ash", "cedar"], left: ["beech"] },
    { what: "gaining a host at its front", names: ["elm", ...FIRST], left: [] },
  ])("a rolled list ends with every host up after $what, and has one down at most", async ({ names, left }, t) => {
    const machine = "triggers_replace = var.names[count.index]";
    const fleet = await overSsh(t, ALL, listed({ machine, rollout: "batch = 1\ngate = verify.running" }));
    await fleet.settle();
    await fleet.apply({ names });
    const log = fleet.drain();
    const { up, mostDown } = replay(log, FIRST, names);
    expect(up, log.join()).toEqual(names.toSorted());
    expect(mostDown, log.join()).toBeLessThanOrEqual(1);
    for (const name of left) expect(log.filter((line) => line.endsWith(name))).toEqual([`stop ${name}`]);
    expect(ALL.filter((name) => existsSync(join(fleet.hosts[name].home, "running")))).toEqual(up);
  });

  test.concurrent("when addresses shift in place, the host that left is undone and no other", async (t) => {
    const fleet = await overSsh(t, FIRST, listed({}));
    await fleet.settle();
    const plan = await fleet.plan({ names: ["ash", "cedar"] });
    const { address } = fleet.hosts.beech;
    expect(plan.text).toContain(`will be undone on ${address}`);
    expect(plan.runs.flatMap((run) => run.undo_host ?? [])).toEqual([expect.stringContaining(address)]);
    await plan.apply();
    expect(fleet.drain().filter((line) => line.startsWith("stop"))).toEqual(["stop beech"]);
    expect(FIRST.filter((name) => existsSync(join(fleet.hosts[name].home, "running")))).toEqual(["ash", "cedar"]);
  });

  test.concurrent("a renamed block stops and starts host by host, although new members are not paced", async (t) => {
    const rollout = "batch = 1\npace_new = false";
    const fleet = await overSsh(t, FIRST, listed({ rollout }));
    await fleet.settle();
    fleet.write(listed({ block: "broker", rollout }));
    await fleet.apply();
    expect(fleet.drain()).toEqual(FIRST.flatMap((name) => [`stop ${name}`, `start ${name}`]));
  });
});

needs("sshd")("a machine that must not go yet", () => {
  test.concurrent("the old machine serves on for as long as its successor's run fails", async (t) => {
    const machine = "triggers_replace = var.names[count.index]\nlifecycle { create_before_destroy = true }";
    const fleet = await overSsh(t, ["ash", "elm"], listed({ machine }));
    await fleet.settle({ names: ["ash"] });
    const faulty = join(fleet.hosts.elm.home, "faulty");
    writeFileSync(faulty, "");
    for (const _attempt of ["first", "second"]) {
      const { code, deleted, undone } = await fleet.tryApply({ names: ["elm"] });
      expect({ code, deleted, undone, log: fleet.drain() }).toEqual({ code: 1, deleted: [], undone: [], log: [] });
    }
    rmSync(faulty);
    expect((await fleet.apply({ names: ["elm"] })).deleted).toEqual(["terraform_data.server[0]"]);
    expect(fleet.drain()).toEqual(["start elm", "stop ash"]);
  });

  test.concurrent("an undo on a control host that is down fails the apply, and keeps the machine", async (t) => {
    const fleet = await overSsh(t, ["control"], {
      "main.tf": `
        variable "workers" {
          type    = list(string)
          default = ["north", "south"]
        }
        resource "terraform_data" "worker" { for_each = toset(var.workers) }
        provisioner "remote-exec" "enrolment" {
          resource = terraform_data.worker
          inline   = ["note enrol-\${each.key}"]
          destroy { inline = ["note expel-\${each.key}"] }
          connection {${login('"control"')}
          }
        }`,
    });
    await fleet.settle();
    await fleet.hosts.control.stop();
    const failed = await fleet.tryApply({ workers: ["north"], ssh: fleet.impatient });
    expect(failed).toMatchObject({ code: 1, deleted: [] });
    expect(failed.stderr).toContain(fleet.hosts.control.address);
    const { stdout } = await fleet.ok("state list");
    expect(stdout).toContain('terraform_data.worker["south"]');
    expect(stdout).toContain('provisioner.enrolment["south"]');

    await fleet.hosts.control.start();
    expect((await fleet.apply({ workers: ["north"] })).deleted).toEqual(['terraform_data.worker["south"]']);
    expect(fleet.drain()).toEqual(["expel-south control"]);
  });
});
