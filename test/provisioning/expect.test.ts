import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { applied, machines, pathOn, readOn, Site, sharedHosts } from "./site.ts";

async function savedJson(site: Site) {
  await site.ok("plan -out=saved");
  return JSON.parse((await site.ok("show -json saved")).stdout);
}

needs("sshd")("expect on hosts", () => {
  const hosts = sharedHosts(2);

  describe.concurrent("side by side", () => {
    test("a probe that fails makes its run due, and the plan, the JSON and the report say why", async () => {
      const site = await applied(`${machines(hosts, "node")}
        provisioner "remote-exec" "flag" {
          resource    = terraform_data.node
          environment = { NAME = "flag" }
          inline      = ["touch $NAME"]
          expect { inline = ["echo looking on \${count.index}", "test -e $NAME"] }
        }`);
      expect((await site.plan()).empty).toBe(true);
      rmSync(pathOn(hosts, 1, "flag"));
      const { runs, text } = await site.plan();
      expect(runs).toEqual({ "provisioner.flag[1]": "will run again" });
      expect(text).toContain(
        "# (because its expect block does not hold)\n  # expect: exit status 1, at: test -e $NAME\n  #   looking on 1\n",
      );
      expect((await site.plan({}, "-refresh=false")).empty).toBe(true);
      const unmet_expect = { problem: "exit status 1", command: "test -e $NAME", output: ["looking on 1"] };
      expect((await savedJson(site)).run_changes).toMatchObject([
        { action: "no-op" },
        { reason: "drift", unmet_expect },
      ]);
      expect((await site.ok("plan -json")).stdout).toContain(JSON.stringify(unmet_expect));
      await site.ok("apply -report=report.html saved");
      expect(site.read("report.html")).toContain("its expect block did not hold");
      expect(readOn(hosts, 1, "flag")).toBe("");
    });

    test("a drifted upload gets a diff, unless it is private, long, binary, secret or edited by the run", async () => {
      const names = ["plain", "private", "long", "binary", "marked", "edited", "pasted"];
      const upload = (name: string) => `file {
        destination = "${name}.conf"
        content     = ${name === "marked" ? 'sensitive("key=1234\\n")' : '"# ours\\nport=80\\n"'}
        mode        = "${name === "private" ? "0600" : "0644"}"
      }`;
      const site = await applied(`${machines(hosts, "node", "count = 1")}
        variable "password" {
          default   = "hunter2-hunter2"
          sensitive = true
        }
        provisioner "remote-exec" "conf" {
          resource = terraform_data.node
          inline   = ["echo token=1 >> edited.conf"]
          ${names.map(upload).join("\n")}
        }`);
      const extra = { long: "x".repeat(5000), binary: "\0", pasted: "hunter2-hunter2" };
      for (const name of names) {
        writeFileSync(pathOn(hosts, 0, `${name}.conf`), `# ours\nport=by-${name}${extra[name] ?? ""}\n`);
        chmodSync(pathOn(hosts, 0, `${name}.conf`), name === "private" ? 0o600 : 0o644);
      }
      const { text } = await site.plan();
      expect(text).toMatch(/~ file "plain.conf" = <<-EOT\n +# ours\n +- port=by-plain\n +\+ port=80\n/);
      expect(text.match(/by-\w+/g)).toEqual(["by-plain"]);
      const [change] = (await savedJson(site)).run_changes;
      expect(change.drifted_files).toHaveLength(names.length);
      expect(change.drift_diffs).toEqual([
        { name: 'file "plain.conf"', before: "# ours\nport=by-plain\n", after: "# ours\nport=80\n" },
      ]);
    });
  });
});

const local = (body: string, name = "job") => `provisioner "local-exec" "${name}" {\n${body}\n}\n`;

describe.concurrent("expect", () => {
  test("a run fails if it does not hold afterwards, and its own retries give a service time", async () => {
    const site = new Site(
      local(`command = "echo ran >> $LOG"
        expect { command = "echo tried >> tries; echo not up; test $(wc -l < tries) -gt 2" }
        diagnose { command = "echo the cause" }`),
    );
    const { code, stderr } = await site.tryApply();
    expect(code).toBe(1);
    expect(stderr).toContain("its expect block does not hold after the run: exit status 1: not up");
    expect(stderr).toContain("the cause");
    site.edit(
      /expect \{ (.*) \}/,
      `expect {\ncommand = "echo tried >> tries; test $(wc -l < tries) -gt 2"\nretries = 1\nretry_delay = "1ms"\n}`,
    );
    await site.apply();
    expect(site.logged()).toEqual(["ran", "ran"]);
  });

  test("a rotated credential reaches what reads it, without the run repeating or showing it", async () => {
    const site = await applied(
      `${local(`sensitive = true
        command = "echo first-token > token; echo kept > $STEMFORM_OUTPUT/other; echo made >> $LOG"
        expect { command = "cat token; cp token $STEMFORM_OUTPUT/token" }`)}
      ${local('environment = provisioner.job.output\ncommand = "echo $token $other >> $LOG"', "client")}
      output "token" {
        value     = provisioner.job.output.token
        sensitive = true
      }`,
    );
    expect((await site.plan()).empty).toBe(true);
    site.write({ token: "second-token\n" });
    const { runs, text } = await site.plan();
    expect(runs).toEqual({ "provisioner.client": "will run again" });
    expect(text).toContain('The expect block of provisioner.job has found a new value for the output "token"');
    expect(text).not.toMatch(/(first|second)-token/);
    await site.apply();
    expect(site.logged()).toEqual(["second-token kept"]);

    site.write({ token: "third-token\n" });
    await site.ok("apply -refresh-only -auto-approve");
    expect((await site.ok("output -raw token")).stdout).toBe("third-token");
    expect(site.logged()).toEqual([]);
  });

  test("what a probe prints is masked, and hidden in a sensitive run", async () => {
    const probe = 'command = "true"\nexpect { command = "cat leak; test ! -s leak" }';
    const site = await applied(
      `resource "terraform_data" "secret" { input = sensitive("hunter2-hunter2") }
      ${local(probe)}${local(`sensitive = true\n${probe.replaceAll("leak", "private")}`, "quiet")}`,
      {},
      { leak: "", private: "" },
    );
    site.write({ leak: "it is hunter2-hunter2\n", private: "for few eyes\n" });
    const { text } = await site.plan();
    expect(text).toContain("#   it is ");
    expect(text).not.toMatch(/hunter2|few eyes/);
    expect((await site.ok("plan -show-sensitive -out=saved")).stdout).toContain("for few eyes");
    expect((await site.ok("show saved")).stdout).not.toMatch(/it is hunter2|few eyes/);
    expect((await site.ok("show -json saved")).stdout).not.toMatch(/it is hunter2|few eyes/);
  });

  test("under when = once the plan warns instead, in a module written in JSON", async () => {
    const init = { when: "once", command: "touch data", expect: { command: "ls data" } };
    const site = await applied(
      'module "db" { source = "./db" }',
      {},
      {
        "db/main.tf.json": JSON.stringify({ provisioner: { "local-exec": { init } } }),
      },
    );
    site.write({ data: null });
    const { empty, text } = await site.plan();
    expect(empty).toBe(true);
    expect(text).toContain("module.db.provisioner.init has when = once, and will not run again");
    expect(text).toMatch(/Its expect block does not hold: exit status \d.*No such file/s);
  });

  test("a plan that promised an adoption never runs, and a failed run is not adopted", async () => {
    const site = new Site(
      local(`command = "echo ran >> $LOG; touch ready; test -e mended"
        expect {
          command = "test -e ready"
          adopt   = true
        }`),
      { ready: "" },
    );
    expect((await savedJson(site)).run_changes).toMatchObject([{ adoption: "holds" }]);
    expect((await site.plan({}, "-replace=provisioner.job")).runs).toEqual({ "provisioner.job": "will run" });
    site.write({ ready: null });
    expect((await site.run("apply saved")).stderr).toContain("held while planning, and no longer does");
    expect([site.logged(), await site.addresses()]).toEqual([[], []]);
    expect((await site.plan()).text).toContain("it is not adopted, because its expect block does not hold");
    expect((await site.tryApply()).code).toBe(1);
    site.write({ mended: "" });
    await site.apply();
    expect(site.logged()).toEqual(["ran", "ran"]);
  });

  test.for([
    ["expect { }", 'One of "inline", "script", "command" must be set'],
    ['expect { inline = ["true"] }', "connection"],
    ['diagnose {\ncommand = "true"\nadopt = true\n}', "adopt"],
  ])("validate refuses %s", async ([hook, message]) => {
    const { code, stderr } = await new Site(local(`command = "true"\n${hook}`)).run("validate");
    expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
  });

  test("-require-hosts is refused where no host is read", async () => {
    const { stderr } = await new Site("").run("plan -require-hosts -refresh=false");
    expect(stderr).toContain("-require-hosts has no meaning together with -refresh=false");
  });
});
