import { rmSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { formatPlan, run } from "../../src/index.ts";
import { needs } from "../rig/tools.ts";
import { applied, awaitFile, machines, pathOn, readOn, Site, sharedHosts } from "./site.ts";

needs("sshd")("a runbook on hosts", () => {
  const hosts = sharedHosts(2);

  test("no apply runs it; stemform run shows it, asks, and leaves logs, a report and the same state", async () => {
    const site = await applied(`${machines(hosts, "node")}
      variable "label" {
        default = "nightly"
        validation {
          condition     = var.label != ""
          error_message = "A backup needs a label."
        }
      }
      provisioner "remote-exec" "backup" {
        resource = terraform_data.node
        when     = manual
        inline   = ["echo \${var.label} >> backups", "echo saved \${var.label}", "echo 42 > $STEMFORM_OUTPUT/size"]
        expect { inline = ["test ! -e full"] }
        diagnose { inline = ["cat full"] }
      }`);
    const backups = () => [0, 1].map((host) => readOn(hosts, host, "backups"));
    expect(await site.addresses()).toEqual(["terraform_data.node[0]", "terraform_data.node[1]"]);
    expect((await site.plan({ label: "other" })).empty).toBe(true);
    const state = site.read("terraform.tfstate");

    const declined = await site.run("run provisioner.backup", { input: "no\n" });
    expect(declined.stdout).toContain(`provisioner.backup[1] will run on ${hosts.hosts[1].address}`);
    expect(declined.stdout).toContain("echo nightly >> backups");
    expect((await site.run("run -auto-approve -var label= provisioner.backup")).stderr).toContain("needs a label");
    expect([declined.code, backups()]).toEqual([1, [undefined, undefined]]);

    site.edit("count = 2", "count = 1");
    const all = await site.ok("run -var label=friday -report=report.html provisioner.backup", { input: "yes\n" });
    expect(all.stdout).toContain("Run complete! Runs: 2 passed.");
    expect(all.stdout).toContain('provisioner.backup[0]: size = "42"');
    expect(site.read("report.html")).toContain("run complete");
    expect((await site.ok("logs provisioner.backup[1]")).stdout).toContain("saved friday");

    writeFileSync(pathOn(hosts, 1, "full"), "the disk is full\n");
    const one = await site.run("run -auto-approve -json provisioner.backup[1]");
    rmSync(pathOn(hosts, 1, "full"));
    expect([one.code, one.stdout]).toEqual([1, expect.stringContaining("the disk is full")]);
    expect(JSON.parse(one.stdout.trim().split("\n").at(-1)).run).toMatchObject({
      failed: 1,
      runs: [{ address: "provisioner.backup[1]", status: "failed" }],
    });
    expect(backups()).toEqual(["friday\n", "friday\nnightly\n"]);
    expect(site.read("terraform.tfstate")).toBe(state);
  });

  test("with on, it acts on the first host that answers, or for each member on another", async () => {
    const block = (name: string, over: string) => `provisioner "remote-exec" "${name}" {
      ${over}
      on     = terraform_data.node
      when   = manual
      inline = ["echo ${name} ${over && "${count.index}"} >> acted"]
      expect { inline = ["grep -q ${name} acted"] }
    }\n`;
    const site = await applied(
      `${machines(hosts, "node")}\n${block("snapshot", "")}${block("vouch", "resource = terraform_data.node")}`,
    );
    await site.ok("run -auto-approve provisioner.snapshot");
    expect((await site.ok("run -auto-approve provisioner.vouch")).stdout).toContain("on another member");
    expect([0, 1].map((host) => readOn(hosts, host, "acted"))).toEqual(["snapshot\nvouch 1\n", "vouch 0\n"]);
  });
});

/** A member is down while the file `down-KEY` exists. A restart mends it, unless `fatal-KEY` exists. */
const cluster = () =>
  applied(
    `module "node" {
      source   = "./node"
      for_each = toset(["a", "b", "c"])
    }
    module "cluster" {
      source = "./cluster"
      nodes  = { for key, node in module.node : key => { id = node.id } }
    }`,
    {},
    {
      "node/main.tf": 'resource "terraform_data" "vm" {}\noutput "id" { value = terraform_data.vm.id }',
      "cluster/main.tf": `variable "nodes" {}
        provisioner "local-exec" "service" {
          resource = var.nodes
          command  = "true"
          rollout {
            batch = 1
            gate  = verify.up
          }
        }
        verify "up" {
          resource = var.nodes
          timeout  = "1ms"
          command  = "test ! -e down-\${each.key}"
        }`,
      "cluster/runbooks.tf.json": JSON.stringify({
        provisioner: {
          "local-exec": {
            restart: {
              when: "manual",
              resource: "${var.nodes}",
              command:
                "touch down-${each.key}; echo ${each.key}: down-* >> $LOG; test -e fatal-${each.key} || rm down-${each.key}",
            },
          },
        },
      }),
    },
  );
const RESTART = "module.cluster.provisioner.restart";

describe.concurrent("stemform run", () => {
  test("goes in the batches of another block's rollout, and stops at a failed gate", async () => {
    const site = await cluster();
    const { stdout } = await site.ok(`run -auto-approve ${RESTART}`);
    expect(stdout).toContain(
      "Rollout of module.cluster.provisioner.service: 3 batches, gated by module.cluster.verify.up",
    );
    expect(site.logged()).toEqual(["a: down-a", "b: down-b", "c: down-c"]);

    site.write({ "fatal-b": "" });
    const stopped = await site.run(`run -auto-approve ${RESTART}`);
    expect([stopped.code, site.logged()]).toEqual([1, ["a: down-a", "b: down-b"]]);
    expect(stopped.stderr).toContain("stopped before batch 3 of 3");
    expect(stopped.stdout).toContain("Runs: 2 passed, 1 not started.");
  });

  test("mends a member that is down first, and takes no other down while one is", async () => {
    const site = await cluster();
    site.write({ "down-c": "" });
    const refused = await site.run(["run", "-auto-approve", `${RESTART}["a"]`]);
    expect([refused.code, site.logged()]).toEqual([1, []]);
    expect(refused.stderr).toContain('module.node["c"].terraform_data.vm fails its gate, so no other member');
    await site.ok(["run", "-auto-approve", "-rollout=false", `${RESTART}["a"]`]);
    expect(site.logged()).toEqual(["a: down-a down-c"]);
    await site.ok(`run -auto-approve ${RESTART}`);
    expect(site.logged()).toEqual(["c: down-c", "a: down-a", "b: down-b"]);
  });

  test("is paced by the rollout of a module call, with a gate of the whole group", async () => {
    const site = await applied(
      `module "node" {
        source = "./node"
        count  = 3
        number = count.index
        lifecycle {
          rollout {
            batch = [1, 2]
            gate  = verify.quorum
          }
        }
      }
      verify "quorum" { command = "echo quorum >> $LOG" }`,
      {},
      {
        "node/main.tf": `variable "number" {}
          resource "terraform_data" "vm" {}
          provisioner "local-exec" "flush" {
            when    = manual
            command = "echo \${min(var.number, 1)} >> $LOG"
          }`,
      },
    );
    await site.ok("run -auto-approve module.node.provisioner.flush");
    expect(site.logged()).toEqual(["quorum", "0", "quorum", "1", "1", "quorum"]);
  });

  test("holds the lock, and its own rollout paces no apply", async () => {
    const site = await applied(`provisioner "local-exec" "slow" {
      count   = 2
      when    = manual
      command = "echo \${count.index} >> $LOG; echo waiting; ${awaitFile("go")}"
      rollout { batch = 1 }
    }`);
    const running = site.spawn("run -auto-approve provisioner.slow");
    await running.waitFor("): waiting");
    const locked = await site.run("apply -auto-approve");
    const started = site.logged();
    site.write({ go: "" });
    expect(locked.stderr).toContain("state lock");
    expect([started, (await running.result).code, site.logged()]).toEqual([["0"], 0, ["1"]]);
    expect((await site.plan()).text).not.toContain("Rollout");
  });

  test("a block that becomes a runbook is undone, like one that is deleted", async () => {
    const site = await applied(`provisioner "local-exec" "job" {
      command = "echo ran >> $LOG"
      destroy { command = "echo undone >> $LOG" }
    }`);
    site.edit(/destroy.*/, "when = manual");
    await site.apply();
    expect([site.logged(), await site.addresses()]).toEqual([["undone"], []]);
  });

  test("is in the library", async () => {
    const site = new Site(
      'variable "word" {}\nprovisioner "local-exec" "say" {\nwhen = manual\ncommand = "echo ${var.word} > $STEMFORM_OUTPUT/said"\n}',
    );
    const options = { directory: site.dir, address: "provisioner.say", variables: { word: "héllo" } };
    expect(await run({ ...options, approve: () => false })).toMatchObject({ ok: false, status: "declined", runs: [] });
    const result = await run({ ...options, approve: (planned) => formatPlan(planned).includes("echo héllo") });
    expect(result).toMatchObject({ status: "ran", runs: [{ status: "passed", output: new Map([["said", "héllo"]]) }] });
  });

  const JOB = 'provisioner "local-exec" "job" {\nwhen = manual\ncommand = "true"\n';
  test.for([
    ["run provisioner.jbo", `${JOB}}`, 'Did you mean "provisioner.job"'],
    ["run provisioner.job[3]", `${JOB}count = 2\n}`, "Its first is provisioner.job[0]"],
    ["run provisioner.job", `${JOB.replace("manual", "once")}}`, "provisioner.job is no runbook"],
    [
      "run provisioner.job",
      `${JOB}environment = { ID = terraform_data.x.id }\n}\nresource "terraform_data" "x" {}`,
      "Apply first",
    ],
    ["validate", `${JOB}}\noutput "id" { value = provisioner.job.id }`, "Reference to a runbook"],
    ["validate", `${JOB}destroy { command = "true" }\n}`, "A runbook has no destroy block"],
    ["plan", `${JOB}nonsense = 1\n}`, "nonsense"],
  ])("$0 says $2", async ([command, main, message]) => {
    const { code, stderr } = await new Site(main).run(command);
    expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
  });
});
