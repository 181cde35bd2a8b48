import { describe, expect, test } from "vitest";
import { awaitFile, Site } from "./site.ts";

const telling = (name: string, where: string, text: string) => `
  provisioner "local-exec" "${name}" {
    ${where}
    command = "echo '${text}' > $STEMFORM_OUTPUT/v"
  }
  output "${name}" { value = provisioner.${name} }`;

/** An output with each run replaced by what it told. */
function told(value) {
  if (value.output) return value.output.v;
  return Array.isArray(value)
    ? value.map(told)
    : Object.fromEntries(Object.entries(value).map(([key, item]) => [key, told(item)]));
}

describe.concurrent("where a named provisioner runs", () => {
  test("each form gives its own keys, self and shape", async () => {
    const site = new Site(
      `
      resource "terraform_data" "one" { input = "one" }
      resource "terraform_data" "list" {
        count = 2
        input = "l\${count.index}"
      }
      resource "terraform_data" "map" {
        for_each = { x = "mx", y = "my" }
        input    = each.value
      }
      resource "terraform_data" "none" { count = 0 }
      variable "object" { default = { name = "o" } }
      variable "objects" { default = [{ name = "p" }, { name = "q" }] }
      variable "named" { default = { r = { name = "R" } } }
      data "terraform_remote_state" "other" {
        backend = "local"
        config  = { path = "other.tfstate" }
      }
      module "group" { source = "./group" }
      module "cell" {
        source   = "./group"
        for_each = toset(["k"])
      }
      ${telling("alone", "", "alone")}
      ${telling("counted", "count = 2", "${count.index}")}
      ${telling("keyed", 'for_each = { a = "A" }', "${each.key}=${each.value}")}
      ${telling("single", "resource = terraform_data.one", "${self.output}")}
      ${telling("list", "resource = terraform_data.list", "${count.index}=${self.output}")}
      ${telling("quoted", 'resource = "terraform_data.list"', "${count.index}=${self.output}")}
      ${telling("splat", "resource = terraform_data.list[*]", "${count.index}=${self.output}")}
      ${telling("map", "resource = terraform_data.map", "${each.key}=${self.output}")}
      ${telling("none", "resource = terraform_data.none", "never")}
      ${telling("indexed", "resource = terraform_data.list[1]", "${self.output}")}
      ${telling("by_key", 'resource = terraform_data.map["y"]', "${self.output}")}
      ${telling("several", "resource = [terraform_data.one, terraform_data.list]", "${each.key}=${self.output}")}
      ${telling("object", "resource = var.object", "${self.name}")}
      ${telling("objects", "resource = var.objects", "${count.index}=${self.name}")}
      ${telling("named", "resource = var.named", "${each.key}=${self.name}")}
      ${telling("data", "resource = data.terraform_remote_state.other", "${self.outputs.name}")}
      ${telling("exported", "resource = module.group.nodes", "${count.index}=${self.output}")}
      ${telling("exported_one", "resource = module.group.nodes[0]", "${self.output}")}
      ${telling("modules", "resource = module.cell", "${each.key}=${self.nodes[1].output}")}
      output "inner" { value = module.cell["k"].inner }
      output "json" { value = provisioner.json }`,
      {
        "group/main.tf": `
          resource "terraform_data" "node" {
            count = 2
            input = "g\${count.index}"
          }
          output "nodes" { value = terraform_data.node }
          ${telling("inner", "resource = terraform_data.node", "${self.output}")}`,
        "more.tf.json": JSON.stringify({
          provisioner: {
            "local-exec": {
              json: { resource: "terraform_data.list", command: "echo ${self.output} > $STEMFORM_OUTPUT/v" },
            },
          },
        }),
        "other.tfstate": JSON.stringify({
          version: 4,
          serial: 1,
          lineage: "other",
          outputs: { name: { value: "remote", type: "string" } },
          resources: [],
        }),
      },
    );
    await site.apply();
    expect(told(await site.outputs())).toEqual({
      alone: "alone",
      counted: ["0", "1"],
      keyed: { a: "a=A" },
      single: "one",
      list: ["0=l0", "1=l1"],
      quoted: ["0=l0", "1=l1"],
      splat: ["0=l0", "1=l1"],
      map: { x: "x=mx", y: "y=my" },
      none: [],
      indexed: "l1",
      by_key: "my",
      several: {
        "terraform_data.one": "terraform_data.one=one",
        "terraform_data.list[0]": "terraform_data.list[0]=l0",
        "terraform_data.list[1]": "terraform_data.list[1]=l1",
      },
      object: "o",
      objects: ["0=p", "1=q"],
      named: { r: "r=R" },
      data: "remote",
      exported: ["0=g0", "1=g1"],
      exported_one: "g0",
      modules: { k: "k=g1" },
      inner: ["g0", "g1"],
      json: ["l0", "l1"],
    });
    expect((await site.plan()).empty).toBe(true);
    expect((await site.apply({}, "-replace=module.group.terraform_data.node[1]")).ran.sort()).toEqual([
      "module.group.provisioner.inner[1]",
      "provisioner.exported[1]",
    ]);
    await site.destroy();
    expect(await site.addresses()).toEqual([]);
  });

  test.each([
    ["resource = terraform_data.a\ncount = 2", /resource.*count|count.*resource/],
    ['resource = ["a", "b"]', /no object|undeclared|Invalid/],
    ["resource = terraform_data.a[5]", /Invalid index/],
    ["triggers = self.id", /self/],
    ["resource = terraform_data.a\ntriggers = each.key", /each/],
    ["triggers = provisioner.b.stdout", /\.output/],
    ["resource = terraform_data.a\ntriggers = provisioner.p[0].id", /Self-referential/],
    ['timeout = "soon"', /duration/],
    ['inline = ["true"]', /Unsupported argument/],
  ])("%j is refused with its line", async (lines, message) => {
    const site = new Site(`
      resource "terraform_data" "a" { count = 1 }
      provisioner "local-exec" "b" { command = "true" }
      provisioner "local-exec" "p" {
        command = "true"
        ${lines}
      }`);
    const { code, stderr } = await site.run("plan");
    expect(code).toBe(1);
    expect(stderr).toMatch(message);
    expect(stderr).toMatch(/on main\.tf line [4-7]/);
  });
});

describe.concurrent("what a run waits for", () => {
  // The second host's first step cannot end until the first host has got to the end, so a barrier would hang.
  test.each([
    ["count.index", "count = 2", "count.index", "0"],
    ["each.key", 'for_each = toset(["0", "1"])', "each.key", '"0"'],
  ])("a reference indexed by %s or a literal waits for that instance alone", async (_, repetition, key, literal) => {
    const site = new Site(`
      resource "terraform_data" "node" {
        ${repetition}
        provisioner "local-exec" { command = tostring(${key}) == "1" ? "${awaitFile("started0")}" : "true" }
      }
      provisioner "local-exec" "install" {
        resource = terraform_data.node
        command  = tostring(${key}) == "1" ? "${awaitFile("first")}; echo install1 >> log" : "echo install0 >> log"
      }
      provisioner "local-exec" "start" {
        ${repetition}
        depends_on = [provisioner.install[${key}]]
        command    = "echo start\${${key}} >> log; touch started\${${key}}"
      }
      provisioner "local-exec" "first" {
        triggers = provisioner.start[${literal}].id
        command  = "echo first >> log; touch first"
      }`);
    await site.apply();
    expect(site.logged()).toEqual(["install0", "start0", "first", "install1", "start1"]);
  });

  test("any other reference, and every reference of a resource, waits for the whole block", async () => {
    const site = new Site(`
      provisioner "local-exec" "install" {
        count   = 2
        command = "sleep \${count.index}; touch installed\${count.index}"
      }
      locals { first = provisioner.install[0].id }
      provisioner "local-exec" "listed" {
        depends_on = [provisioner.install]
        command    = "test -e installed1"
      }
      provisioner "local-exec" "splat" {
        triggers = provisioner.install[*].id
        command  = "test -e installed1"
      }
      provisioner "local-exec" "computed" {
        count    = 1
        triggers = provisioner.install[count.index + 0].id
        command  = "test -e installed1"
      }
      provisioner "local-exec" "by_local" {
        triggers = local.first
        command  = "test -e installed1"
      }
      resource "terraform_data" "stock" {
        count = 1
        input = provisioner.install[count.index].id
        provisioner "local-exec" { command = "test -e installed1" }
      }`);
    expect((await site.apply()).ran).toHaveLength(6);
  });

  test("a result may decide a count once its run has happened", async () => {
    const site = new Site(`
      provisioner "local-exec" "find" { command = "echo 2 > $STEMFORM_OUTPUT/n" }
      resource "terraform_data" "node" { count = provisioner.find.output.n }`);
    expect((await site.run("plan -defer=false")).stderr).toMatch(/count[\s\S]*-target/);
    await site.apply({}, "-target=provisioner.find");
    expect((await site.apply()).created).toHaveLength(2);
    await site.apply({}, "-refresh-only");
    expect((await site.destroy()).deleted).toHaveLength(2);
  });

  test("a run on a module's machine waits for that machine, not for its neighbours", async () => {
    const site = new Site(
      `
      module "node" {
        source  = "./node"
        count   = 2
        command = count.index == 1 ? "${awaitFile("ran0")}" : "true"
      }
      provisioner "local-exec" "on_module" {
        resource = module.node
        command  = "touch ran\${count.index} # \${self.id}"
      }`,
      {
        "node/main.tf": `
          variable "command" {}
          resource "terraform_data" "this" {
            provisioner "local-exec" { command = var.command }
          }
          output "id" { value = terraform_data.this.id }`,
      },
    );
    expect((await site.apply()).ran.sort()).toEqual(["provisioner.on_module[0]", "provisioner.on_module[1]"]);
  });

  const alone = "mkdir busy && sleep 0.2 && rmdir busy";

  test("runs have a limit of their own, and nested provisioners hold a -parallelism slot", async () => {
    const site = new Site(`
      resource "terraform_data" "node" {
        count = 3
        provisioner "local-exec" { command = "${alone}" }
      }
      provisioner "local-exec" "step" {
        count      = 3
        depends_on = [terraform_data.node]
        command    = "${alone}"
      }`);
    expect((await site.apply({}, "-parallelism=1", "-run-parallelism=1")).ran).toHaveLength(3);
  });

  test("by default 64 runs can wait for one another", async () => {
    const site = new Site(`
      provisioner "local-exec" "meet" {
        count   = 64
        command = "touch here\${count.index}; while set -- here*; [ $# -lt 64 ]; do sleep 1; done"
        timeout = "2m"
      }`);
    expect((await site.apply({}, "-parallelism=1")).ran).toHaveLength(64);
  });

  test("a check holds no slot between tries", async () => {
    const site = new Site(`
      verify "early" {
        command  = "touch tried; test -e done"
        interval = "100ms"
        timeout  = "60s"
      }
      provisioner "local-exec" "after" {
        depends_on = [verify.early]
        command    = "true"
      }
      resource "terraform_data" "slow" {
        provisioner "local-exec" { command = "${awaitFile("tried")}" }
      }
      provisioner "local-exec" "cure" {
        resource = terraform_data.slow
        command  = "touch done"
      }`);
    const { ran } = await site.apply({}, "-parallelism=1", "-run-parallelism=1");
    expect(ran).toEqual(["provisioner.cure", "provisioner.after"]);
  });

  test("a full -run-parallelism in which nothing finishes is pointed out", async () => {
    const site = new Site(`
      provisioner "local-exec" "meet" {
        count   = 3
        command = "until [ -e go ]; do sleep 0.5; done"
      }`);
    const running = site.spawn("apply -auto-approve -run-parallelism=2");
    await running.waitFor("raise -run-parallelism");
    site.write({ go: "" });
    expect((await running.result).code).toBe(0);
  });
});
