// The order in which a live group changes.
import { describe, expect, test } from "vitest";
import { logged } from "./fleet.ts";

const NAMES = ["kiwi", "lime", "mango"];
const GATED = "rollout {\nbatch = 1\ngate = verify.serving\n}";

describe.concurrent("a machine module that feeds a cluster module", () => {
  const modular = (members: string, cluster: string, type = "map(object({ id = string, label = string }))") => ({
    "main.tf": `
      variable "image" { default = "bookworm" }
      module "server" {
        source   = "./server"
        for_each = toset(${JSON.stringify(NAMES)})
        label    = each.key
        image    = var.image
      }
      module "ring" {
        source  = "./ring"
        members = ${members}
      }`,
    "server/main.tf": `
      variable "label" { type = string }
      variable "image" { type = string }
      resource "terraform_data" "box" {
        input            = var.label
        triggers_replace = var.image
        provisioner "local-exec" { command = "echo booted" }
        provisioner "local-exec" {
          when    = destroy
          command = "echo delete \${self.input} >> log"
        }
      }
      output "id"    { value = terraform_data.box.id }
      output "label" { value = var.label }`,
    "ring/main.tf": `variable "members" { type = ${type} }\n${cluster}`,
    "ring/unit.conf": "restart = always\n",
  });

  test.for([
    { how: "as the module call", members: "module.server" },
    { how: "through a for", members: "{ for key, each in module.server : key => { id = each.id, label = key } }" },
  ])("rolls an image one machine at a time, when the hosts come $how", async ({ members }) => {
    const ring = `
      provisioner "local-exec" "daemon" {
        resource = var.members
        command  = "echo start \${self.label} >> log"
        ${GATED}
      }
      verify "serving" {
        resource = var.members
        command  = "echo gate \${self.label} >> log"
      }`;
    const fleet = await logged(modular(members, ring));
    await fleet.settle();
    const plan = await fleet.plan({ image: "trixie" });
    expect(plan.text).toContain("3 batches, gated by module.ring.verify.serving");
    expect(plan.json.rollouts[0].batches).toEqual(NAMES.map((name) => [expect.stringContaining(`["${name}"]`)]));
    await plan.apply();
    const log = fleet.drain();
    const changes = log.filter((line) => !line.startsWith("gate"));
    expect(changes).toEqual(NAMES.flatMap((name) => [`delete ${name}`, `start ${name}`]));
    for (const [index, name] of NAMES.entries()) {
      const next = index + 1 < NAMES.length ? log.indexOf(`delete ${NAMES[index + 1]}`) : undefined;
      expect(log.slice(log.indexOf(`start ${name}`), next)).toContain(`gate ${name}`);
    }
  });

  test("replaces one machine in one batch, when the run uploads a source file", async () => {
    const ring = `
      provisioner "file" "unit" {
        resource    = var.members
        source      = "\${path.module}/unit.conf"
        destination = "hosts/\${each.key}.conf"
        connection { type = "local" }
        rollout { batch = 1 }
      }`;
    const fleet = await logged(modular("module.server", ring, "any"));
    await fleet.settle();
    const box = 'module.server["lime"].terraform_data.box';
    const plan = await fleet.plan({}, `-replace=${box}`);
    expect(plan.text).toContain("Rollout of module.ring.provisioner.unit: 1 batch\n");
    expect(plan.json.rollouts).toMatchObject([{ batches: [[expect.stringContaining('["lime"]')]] }]);
    expect(await plan.apply()).toMatchObject({
      deleted: [box],
      created: [box],
      ran: ['module.ring.provisioner.unit["lime"]'],
    });
  });
});

describe.concurrent("members that join and leave", () => {
  const group = ({ box = "", command = "", extra = "" }) => ({
    "main.tf": `
      variable "names" {
        type    = list(string)
        default = ${JSON.stringify(NAMES)}
      }
      resource "terraform_data" "box" {
        for_each = toset(var.names)
        ${box}
      }
      provisioner "local-exec" "daemon" {
        resource = terraform_data.box
        command  = "echo start \${each.key} >> log ${command}"
        destroy { command = "echo stop \${each.key} >> log" }
        ${GATED}
      }
      verify "serving" {
        resource = terraform_data.box
        command  = "echo gate \${each.key} >> log"
      }
      ${extra}`,
  });
  const changes = (log: string[]) => log.filter((line) => !line.startsWith("gate"));

  test("a block that is new to live machines runs in batches, and only on new members unpaced", async () => {
    const fleet = await logged(group({}));
    await fleet.settle();
    const extra = `
      provisioner "local-exec" "agent" {
        resource = terraform_data.box
        command  = "echo begin \${each.key} >> log; sleep 0.2; echo end \${each.key} >> log"
      }`;
    fleet.write(group({ extra }));
    const live = await fleet.plan();
    expect(live.text).toContain("3 batches");
    expect(live.text).not.toContain("unpaced");
    expect(live.json.rollouts).toMatchObject([{ batches: NAMES.map((name) => [`terraform_data.box["${name}"]`]) }]);
    expect(live.json.rollouts[0]).not.toHaveProperty("unpaced");
    await live.apply();
    expect(changes(fleet.drain())).toEqual(NAMES.flatMap((name) => [`begin ${name}`, `end ${name}`]));

    const grown = await fleet.plan({ names: [...NAMES, "olive", "peach"] });
    const unpaced = ['provisioner.agent["olive"]', 'provisioner.agent["peach"]'];
    expect(grown.text).toContain(`first runs on new members, unpaced: ${unpaced.join(", ")}\n`);
    expect(grown.json.rollouts).toMatchObject([{ unpaced }]);
  });

  test("when every key changes, all the new members pass their gates before an old one leaves", async () => {
    const fleet = await logged(group({ box: "lifecycle { create_before_destroy = true }" }));
    await fleet.settle();
    const names = ["olive", "peach", "quince"];
    await fleet.apply({ names });
    const log = fleet.drain();
    expect(changes(log)).toEqual([...names.map((name) => `start ${name}`), ...NAMES.map((name) => `stop ${name}`)]);
    const beforeLeaving = log.slice(0, log.indexOf("stop kiwi"));
    expect(beforeLeaving).toEqual(expect.arrayContaining(names.map((name) => `gate ${name}`)));
  });

  test("two members leave one after the other, each with its chain of resources", async () => {
    const extra = `
      resource "terraform_data" "request" {
        for_each = toset(var.names)
        input    = terraform_data.box[each.key].id
      }
      resource "terraform_data" "certificate" {
        for_each = toset(var.names)
        input    = terraform_data.request[each.key].id
      }`;
    const fleet = await logged(group({ command: `# \${terraform_data.certificate[each.key].id}`, extra }));
    const leaving = ["olive", "peach"];
    await fleet.settle({ names: [...NAMES, ...leaving] });
    const { stdout } = await fleet.apply();
    const finished = [...stdout.matchAll(/^\w+\.(\S+): (?:Undo|Destruction) complete/gm)].map((match) => match[1]);
    expect(finished).toEqual(
      leaving.flatMap((name) => ["daemon", "certificate", "request", "box"].map((block) => `${block}["${name}"]`)),
    );
    expect(changes(fleet.drain())).toEqual(["stop olive", "stop peach"]);
  });

  test("a list of all machines is updated once, between the new ones' batches and the old ones'", async () => {
    const fleet = await logged({
      "main.tf": `
        variable "image" { default = "bookworm" }
        resource "terraform_data" "web" {
          count            = 3
          triggers_replace = var.image
          lifecycle {
            create_before_destroy = true
            rollout { batch = 1 }
          }
        }
        resource "terraform_data" "balancer" { input = join(",", terraform_data.web[*].id) }`,
    });
    await fleet.settle();
    const { stdout } = await fleet.apply({ image: "trixie" });
    const steps =
      /^terraform_data\.(\S+?)(?: \(deposed object \w+\))?: (Creat|Modif|Destr)(?:\w+\.\.\.|\w+ complete)/gm;
    // Each step shows twice, at its start and at its end, so none overlaps another.
    const twice = (step: string) => [step, step];
    expect([...stdout.matchAll(steps)].map(([, name, verb]) => `${verb} ${name}`)).toEqual([
      ...[0, 1, 2].flatMap((index) => twice(`Creat web[${index}]`)),
      ...twice("Modif balancer"),
      ...[0, 1, 2].flatMap((index) => twice(`Destr web[${index}]`)),
    ]);
  });
});

describe.concurrent("a partial plan", () => {
  test("that replaces a record which only names the host undoes nothing", async () => {
    const fleet = await logged({
      "main.tf": `
        variable "lifetime" { default = 300 }
        resource "terraform_data" "record" {
          input            = "localhost"
          triggers_replace = var.lifetime
        }
        provisioner "remote-exec" "daemon" {
          inline     = ["echo start >> log"]
          depends_on = [terraform_data.record]
          destroy { inline = ["echo stop >> log"] }
          connection {
            type = "local"
            host = "localhost"
          }
        }`,
    });
    await fleet.settle();
    const plan = await fleet.plan({ lifetime: 10 }, "-target=terraform_data.record");
    expect(plan.text).not.toContain("undone");
    expect(plan.runs).toEqual([]);
    expect(await plan.apply()).toMatchObject({ created: ["terraform_data.record"], undone: [] });
    await fleet.apply({ lifetime: 10 });
    expect(fleet.drain()).toEqual([]);
  });

  test("of a run on a machine with a computed index takes that machine alone", async () => {
    const fleet = await logged({
      "main.tf": `
        variable "primary" { default = 2 }
        resource "terraform_data" "db" { count = 3 }
        provisioner "local-exec" "promote" {
          resource = terraform_data.db[var.primary]
          command  = "true"
        }`,
    });
    expect(await fleet.apply({}, "-target=provisioner.promote")).toMatchObject({
      created: ["terraform_data.db[2]"],
      ran: ["provisioner.promote"],
    });
  });
});

describe.concurrent("a rollout that fails", () => {
  /** The file "faulty-N" makes the preparation of machine N fail, inside its module. */
  const prepared = (gate: string) => ({
    "main.tf": `
      variable "image"   { default = "bookworm" }
      variable "release" { default = "1" }
      module "server" {
        source = "./server"
        count  = 3
        number = count.index
        image  = var.image
      }
      provisioner "local-exec" "daemon" {
        resource = module.server
        command  = "touch up-\${count.index}; echo start \${count.index} >> log # \${var.release}"
        destroy { command = "rm up-\${count.index}; echo stop \${count.index} >> log" }
        rollout {
          batch = 1
          ${gate}
        }
      }
      verify "serving" {
        resource = module.server
        command  = "test -e up-\${count.index}"
        timeout  = "0s"
      }`,
    "server/main.tf": `
      variable "number" {}
      variable "image" {}
      resource "terraform_data" "box" { triggers_replace = var.image }
      provisioner "local-exec" "prepare" {
        resource = terraform_data.box
        command  = "test ! -e faulty-\${var.number}"
        destroy { command = "true" }
      }
      output "id" { value = terraform_data.box.id }`,
  });

  test("mends the member that is down before it restarts a healthy one", async () => {
    const fleet = await logged(prepared("gate = verify.serving"));
    await fleet.settle();
    fleet.write({ "faulty-1": "" });
    expect((await fleet.tryApply({ image: "trixie" })).code).toBe(1);
    expect(fleet.drain()).toEqual(["stop 0", "start 0", "stop 1"]);
    fleet.write({ "faulty-1": null });
    await fleet.apply({ image: "trixie", release: "2" });
    expect(fleet.drain()).toEqual(["start 1", "start 0", "stop 2", "start 2"]);
  });

  test.for([0, 1])("goes on with yet another image while member %i is down", async (down) => {
    const fleet = await logged(prepared(""));
    await fleet.settle();
    fleet.write({ [`faulty-${down}`]: "" });
    expect((await fleet.tryApply({ image: "trixie" })).code).toBe(1);
    expect(fleet.drain().at(-1)).toBe(`stop ${down}`);
    fleet.write({ [`faulty-${down}`]: null });
    await fleet.apply({ image: "forky" });
    const others = [0, 1, 2].filter((index) => index !== down);
    expect(fleet.drain()).toEqual([`start ${down}`, ...others.flatMap((index) => [`stop ${index}`, `start ${index}`])]);
  });

  test("notices a member that dies after its gate has passed, and leaves the third alone", async () => {
    // With the leaky release, a member dies while the next one starts.
    const fleet = await logged({
      "main.tf": `
        variable "release" { default = "sound" }
        resource "terraform_data" "box" { count = 3 }
        provisioner "local-exec" "daemon" {
          resource = terraform_data.box
          command  = <<-EOT
            echo start \${count.index} >> log
            touch up-\${count.index}
            if [ \${var.release} = leaky ]; then rm -f up-\${count.index - 1}; fi
          EOT
          ${GATED}
        }
        verify "serving" {
          resource = terraform_data.box
          command  = "test -e up-\${count.index}"
          timeout  = "0s"
        }`,
    });
    await fleet.settle();
    const { code, stdout, stderr } = await fleet.tryApply({ release: "leaky" });
    expect(code).toBe(1);
    expect(fleet.drain()).toEqual(["start 0", "start 1"]);
    expect(stderr).toContain("verify.serving[0]");
    expect(stdout + stderr).toMatch(/^Checks: .*1 failed/m);
  });

  test("because of a step outside it names that step, and blames no member", async () => {
    const fleet = await logged({
      "main.tf": `
        resource "terraform_data" "box" { count = 3 }
        provisioner "local-exec" "schema" { command = "exit 3" }
        provisioner "local-exec" "daemon" {
          resource   = terraform_data.box
          command    = "echo start \${count.index} >> log"
          depends_on = [provisioner.schema]
          rollout { batch = 1 }
        }`,
    });
    const { code, stdout, stderr } = await fleet.tryApply();
    expect(code).toBe(1);
    expect(fleet.drain()).toEqual([]);
    const said = (stdout + stderr).replace(/[\s│]+/g, " ");
    expect(said).toMatch(/held back by provisioner\.schema/i);
    expect(said).not.toMatch(/\[\d\] failed/);
  });
});
