import { rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { applied, login, pathOn, readOn, Site, sharedHosts } from "./site.ts";

needs("sshd")("on", () => {
  const hosts = sharedHosts(4);
  const NAMES = ["a", "b", "c", "d"];
  const address = (name: string) => hosts.hosts[NAMES.indexOf(name)].address;
  // Nothing listens there on the hosts' port.
  const DEAD = "127.0.0.1";
  const WHERE = "$(cat name)";

  /** A machine module, a cluster module with `blocks` in it, and a root that wires them. */
  const layout = (blocks: string, machine = "") => {
    for (const [index, name] of NAMES.entries()) writeFileSync(pathOn(hosts, index, "name"), name);
    const site = new Site(
      `variable "names" {
        type    = list(string)
        default = ["a", "b", "c"]
      }
      variable "dead" {
        type    = list(string)
        default = []
      }
      variable "image" { default = 1 }
      locals { addresses = ${JSON.stringify(Object.fromEntries(NAMES.map((name) => [name, address(name)])))} }
      module "node" {
        source   = "./machine"
        for_each = toset(var.names)
        name     = each.key
        image    = var.image
        address  = contains(var.dead, each.key) ? "${DEAD}" : local.addresses[each.key]
      }
      module "cluster" {
        source = "./cluster"
        nodes  = { for name, node in module.node : name => node.host }
        log    = local.log
      }`,
      {
        "machine/main.tf": `variable "name" {}
          variable "address" {}
          variable "image" {}
          resource "terraform_data" "vm" {
            input            = var.address
            triggers_replace = var.image
            ${machine}
            connection {
              host    = self.output
              timeout = self.output == "${DEAD}" ? "1s" : "1m"
              ${login(hosts)}
            }
          }
          output "host" { value = { id = terraform_data.vm.id, name = var.name } }`,
        "cluster/main.tf": `variable "log" {}
          variable "nodes" { type = map(object({ id = string, name = string })) }
          ${blocks}`,
      },
    );
    return site;
  };
  const started = async (blocks: string, machine = "") => {
    const site = layout(blocks, machine);
    await site.ok("init");
    return site;
  };
  const say = (what: string) => `"echo ${what} \${self.name} on ${WHERE} [$STEMFORM_DELEGATED] >> \${var.log}"`;
  const member = () => `provisioner "remote-exec" "member" {
    resource = var.nodes
    on       = var.nodes
    inline   = ["set -eu", ${say("add")}, "test ! -e \${var.log}.fail-\${self.name}"]
    destroy { inline = [${say("remove")}] }
  }\n`;
  const service = (rollout = "batch = 1") => `provisioner "remote-exec" "service" {
    resource   = var.nodes
    depends_on = [provisioner.member[each.key]]
    inline     = ["sleep 0.2", "echo start ${WHERE} >> \${var.log}"]
    rollout {
      ${rollout}
      gate = verify.up
    }
  }
  verify "up" {
    resource = var.nodes
    timeout  = "0s"
    inline   = ["test ! -e \${var.log}.down-\${self.name}"]
  }`;

  test("a machine brings its connection through modules, also for undos, exec and inventory", async () => {
    const site = await started(`provisioner "remote-exec" "hello" {
      resource = var.nodes
      inline   = ["echo hello ${WHERE} >> \${var.log}"]
      destroy { inline = ["echo bye ${WHERE} >> \${var.log}"] }
    }`);
    await site.apply();
    expect(site.logged().sort()).toEqual(["hello a", "hello b", "hello c"]);
    expect((await site.plan()).empty).toBe(true);
    const { stdout } = await site.ok(["exec", "module.cluster", "--", "cat", "name"]);
    expect(stdout.trim().split("\n").sort()).toEqual(
      ["a", "b", "c"].map((name) => `module.cluster.provisioner.hello["${name}"]: ${name}`),
    );
    expect(Object.keys(JSON.parse((await site.ok("inventory")).stdout)._meta.hostvars)).toEqual(
      ["a", "b", "c"].map((name) => `module.node["${name}"].terraform_data.vm`),
    );
    await site.apply({ names: ["a", "b"] });
    expect(site.logged()).toEqual(["bye c"]);
    site.write({ "cluster/main.tf": 'variable "log" {}\nvariable "nodes" {}' });
    await site.apply({ names: ["a", "b"] });
    expect(site.logged().sort()).toEqual(["bye a", "bye b"]);
  });

  test("an object brings its connection attribute, and a block with a connection of its own inherits nothing", async () => {
    layout("");
    const site = await applied(`
      variable "names" {
        type    = list(string)
        default = ["a", "b"]
      }
      locals {
        addresses = { a = "${address("a")}", b = "${address("b")}" }
        nodes = { for name in var.names : name => { id = name, connection = {
          host = local.addresses[name]
          ${login(hosts)}
        } } }
      }
      provisioner "remote-exec" "hello" {
        resource = local.nodes
        inline   = ["true"]
        destroy { inline = ["echo bye ${WHERE} >> \${local.log}"] }
      }`);
    const { hostvars } = JSON.parse((await site.ok("inventory")).stdout)._meta;
    expect(hostvars['provisioner.hello["b"]'].ansible_host).toBe(address("b"));
    await site.apply({ names: ["a"] });
    expect(site.logged()).toEqual(["bye b"]);
    site.edit("resource = local.nodes", 'resource = local.nodes\nconnection { user = "other" }');
    expect((await site.run("plan")).stderr).toContain("Missing connection host");
  });

  test("a run waits for the address that its machine's connection gets from another resource", async () => {
    const site = await started(`provisioner "remote-exec" "hello" {
      resource = var.nodes
      inline   = ["echo hello ${WHERE} >> \${var.log}"]
      rollout { batch = 1 }
    }`);
    site.edit("host    = self.output", "host = terraform_data.ip.output.address", "machine/main.tf");
    const slowly = 'provisioner "local-exec" { command = "sleep 0.3" }';
    site.write({
      "machine/ip.tf": `resource "terraform_data" "ip" {
        input = { machine = terraform_data.vm.id, address = var.address }
        ${slowly}
      }`,
    });
    site.edit(/\{ for name, node in .*/, '{ a = module.node["a"].host, b = module.node["b"].host }');
    await site.apply({}, '-target=module.cluster.provisioner.hello["a"]');
    await site.apply();
    await site.apply({ image: 2 });
    expect(site.logged()).toEqual(["hello a", "hello b", "hello a", "hello b"]);
  });

  test("under create_before_destroy a new machine joins by way of the one that it replaces", async () => {
    const site = await started(
      member().replaceAll("self.name} on", "self.id} on") + service(),
      "lifecycle { create_before_destroy = true }",
    );
    await site.apply({ names: ["a"] });
    const [old] = site.logged().map((line) => line.split(" ")[1]);
    site.edit('a":"', `a":"${address("d")}","old":"`);
    await site.apply({ names: ["a"], image: 2 });
    expect(site.logged()).toEqual([expect.stringMatching(/^add .* on a \[1\]$/), "start d", `remove ${old} on d [1]`]);
  });

  test("a group is founded once, and its members join and leave by way of the others, with its batches", async () => {
    const site = await started(member() + service());
    expect((await site.plan()).text).toContain(
      'member["b"] will run on another member, or its own host if there is none',
    );
    await site.apply();
    expect(site.logged()).toEqual([
      "add a on a []",
      "start a",
      "add b on a [1]",
      "start b",
      "add c on a [1]",
      "start c",
    ]);
    await site.apply({ names: ["b", "c", "d"] });
    expect(site.logged()).toEqual(["add d on a [1]", "start d", "remove a on b [1]"]);
    await site.apply({ names: ["b", "c", "d"], image: 2 });
    expect(site.logged().filter((line) => !line.startsWith("start"))).toEqual([
      "remove b on c [1]",
      "add b on c [1]",
      "remove c on b [1]",
      "add c on b [1]",
      "remove d on b [1]",
      "add d on b [1]",
    ]);
    await site.destroy({ names: ["b", "c", "d"], image: 2 });
    expect(
      site.logged().map((line) => line.replace(/remove (\w) on \1/, "last").replace(/remove . on ./, "other")),
    ).toEqual(["other [1]", "other [1]", "last []"]);
  });

  test("a joiner waits for the founder's service, also where all start at once", async () => {
    const site = await started(member() + service("batch = 3\npace_new = false"));
    await site.apply();
    const [founding, second, ...rest] = site.logged();
    const founder = /^add (\w) on \1 \[\]$/.exec(founding)?.[1];
    expect(second).toBe(`start ${founder}`);
    expect(rest.filter((line) => line.startsWith("add")).map((line) => line.slice(-3))).toEqual(["[1]", "[1]"]);
  });

  test("after a founding that failed, no other member founds the group", async () => {
    const site = await started(member());
    site.write({ "log.fail-b": "" });
    await expect(site.apply({ names: ["b"] })).rejects.toThrow();
    const { code, stderr } = await site.run(["apply", "-auto-approve"]);
    expect(code).toBe(1);
    expect(stderr.replace(/\s+/g, " ")).toContain('member["b"] has tried to found the group');
    expect(site.logged()).toEqual(["add b on b []", "add b on b []"]);
    site.write({ "log.fail-b": null });
    await site.apply();
    const [first, ...rest] = site.logged();
    expect([first, ...rest.map((line) => line.slice(-3))]).toEqual(["add b on b []", "[1]", "[1]"]);
  });

  test("a member that fails its gate or does not answer is passed over, and with none left the step fails", async () => {
    const site = await started(member() + service());
    await site.apply();
    site.logged();
    site.write({ "log.down-a": "", "log.down-c": "" });
    await site.run(["apply", "-auto-approve", '-var=names=["a","b"]']);
    expect(site.logged()).toEqual(["remove c on b [1]"]);

    const bare = await started(member());
    await bare.apply({ names: ["a", "b"] });
    await bare.apply({ names: ["a", "b"], dead: ["a"] });
    bare.logged();
    await bare.apply({ dead: ["a"] });
    expect(bare.logged()).toEqual(["add c on b [1]"]);

    const lone = await started(member());
    await lone.apply({ names: ["a"] });
    await lone.apply({ names: ["a"], dead: ["a"] });
    lone.logged();
    const { stderr } = await lone.run(["apply", "-auto-approve", '-var=names=["a","b"]', '-var=dead=["a"]']);
    expect(stderr).toContain('none of the hosts in "on" answers');
    expect(lone.logged()).toEqual([]);
  });

  test("without a rollout the new members still join before the old ones leave", async () => {
    const site = await started(member());
    await site.apply({ names: ["a"] });
    site.logged();
    await site.apply({ names: ["b"] });
    expect(site.logged()).toEqual(["add b on a [1]", "remove a on b [1]"]);
  });

  test("a renamed block would found again, so the plan asks for a moved block; a deleted one is undone from its records", async () => {
    const site = await started(member());
    await site.apply({ names: ["a", "b"] });
    site.logged();
    site.edit('"member"', '"joined"', "cluster/main.tf");
    expect((await site.run("plan")).stderr).toMatch(/would found a second cluster[\s\S]*moved \{/);
    site.edit(/provisioner "remote-exec"[\s\S]*/, "", "cluster/main.tf");
    await site.apply({ names: ["a", "b"] });
    expect(site.logged().map((line) => line.replace(/.* \[/, "["))).toEqual(["[1]", "[]"]);
  });

  const control = (blocks: string) => {
    layout("");
    return `variable "controls" {
        type    = list(string)
        default = ["${DEAD}", "${address("a")}", "${address("b")}"]
      }
      variable "users" {
        type    = list(string)
        default = ["ann"]
      }
      resource "terraform_data" "control" {
        for_each = { for index, address in var.controls : index => address }
        input    = each.value
        connection {
          host    = self.output
          timeout = self.output == "${DEAD}" ? "1s" : "1m"
          ${login(hosts)}
        }
      }
      ${blocks}`;
  };
  const account = `provisioner "remote-exec" "account" {
    for_each = toset(var.users)
    on       = terraform_data.control
    inline   = ["echo add \${each.key} on ${WHERE} [$STEMFORM_DELEGATED] >> \${local.log}"]
    destroy { inline = ["echo remove \${each.key} on ${WHERE} >> \${local.log}"] }
  }`;

  test("the first host that answers is used, a change to on runs nothing, and an undo goes by the present hosts", async () => {
    const site = new Site(control(account));
    await site.apply({ users: ["ann", "bob"] });
    expect(site.logged().sort()).toEqual(["add ann on a [1]", "add bob on a [1]"]);
    const moved = { controls: [address("c"), address("d")] };
    await site.apply({ ...moved, users: ["ann", "bob"] });
    expect(site.logged()).toEqual([]);
    const { text } = await site.plan(moved);
    const [c, d] = ["c", "d"].map((name) => `${address(name)}:${hosts.hosts[0].port}`);
    expect(text).toContain(`account["bob"] will be undone on the first that answers of ${c}, ${d}`);
    await site.apply(moved);
    expect(site.logged()).toEqual(["remove bob on c"]);
    site.edit(/provisioner "remote-exec"[\s\S]*/, "");
    await site.destroy(moved);
    expect(site.logged()).toEqual(["remove ann on c"]);
  });

  test("on is no dependency for -target, and shows in the JSON plan", async () => {
    const site = new Site(control(account));
    const { text } = await site.plan({}, "-target=provisioner.account");
    expect(text).not.toContain("will be created");
    await site.ok("plan -out=saved");
    const [change] = JSON.parse((await site.ok("show -json saved")).stdout).run_changes;
    expect(change.on).toEqual({
      own_group: false,
      hosts: expect.arrayContaining([`${address("a")}:${hosts.hosts[0].port}`]),
    });
  });

  test("a file is looked after on the host that it went to, in .tf.json too", async () => {
    const upload = { on: "${terraform_data.control}", content: "one", destination: "on-upload" };
    const site = await applied(
      control(""),
      {},
      { "file.tf.json": JSON.stringify({ provisioner: { file: { note: upload } } }) },
    );
    expect(readOn(hosts, 0, "on-upload")).toBe("one");
    expect((await site.plan()).empty).toBe(true);
    writeFileSync(pathOn(hosts, 0, "on-upload"), "edited");
    await site.apply();
    expect(readOn(hosts, 0, "on-upload")).toBe("one");
    site.write({ "file.tf.json": null });
    await site.apply();
    expect(readOn(hosts, 0, "on-upload")).toBeUndefined();
  });

  test("an expect block asks where its provisioner runs, and its failure repeats the run there", async () => {
    const site = await applied(
      control(`provisioner "remote-exec" "account" {
        on     = terraform_data.control
        inline = ["touch on-account", "echo add on ${WHERE} >> \${local.log}"]
        expect { inline = ["test -e on-account"] }
      }`),
    );
    expect((await site.plan()).empty).toBe(true);
    rmSync(pathOn(hosts, 0, "on-account"));
    await site.apply();
    expect(site.logged()).toEqual(["add on a"]);
  });

  test("a check and a diagnose block execute where their on says", async () => {
    const site = await started(`verify "seen" {
      resource = var.nodes
      on       = var.nodes
      timeout  = "0s"
      inline   = [${say("see")}, "test \${self.name} != b"]
      diagnose {
        on     = var.nodes["c"]
        inline = ["echo asked ${WHERE}"]
      }
    }`);
    await site.run("apply -auto-approve");
    site.logged();
    const { stderr } = await site.run("verify");
    expect(site.logged().sort()).toEqual(["see a on b [1]", "see b on a [1]", "see c on a [1]"]);
    expect(stderr).toMatch(new RegExp(`seen\\["b"\\] failed on ${address("a")}[\\s\\S]*asked c`));
  });
});

test.each([
  ['on = "10.0.0.1"', "This is of type string"],
  ["on = [terraform_data.bare]", "The element [0] is terraform_data.bare, which has no connection block"],
  ['on = { host = "10.0.0.1" }', "This is neither"],
  ["on = terraform_data.absent", "Reference to undeclared resource"],
  ["on = { connection = { port = 22 } }", "Missing connection host"],
  ["on = null", "Missing connection"],
  [
    'on = terraform_data.bare\ndestroy {\non = terraform_data.bare\ncommand = "true"\n}',
    'A "command" runs on this machine',
  ],
])("%s is refused", async (on, message) => {
  const site = new Site(`resource "terraform_data" "bare" {}
    provisioner "remote-exec" "x" {
      inline = ["true"]
      ${on}
    }`);
  const { code, stderr } = await site.run("plan");
  expect(code).toBe(1);
  expect(stderr.replace(/[\s│]+/g, " ")).toContain(message);
});
