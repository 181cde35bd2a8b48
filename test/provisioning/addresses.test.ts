import { describe, expect, test } from "vitest";
import { applied, Site } from "./site.ts";

const step = (name: string, where: string) => `
  provisioner "local-exec" "${name}" {
    ${where}
    command = "echo run ${name} >> $LOG; echo told > $STEMFORM_OUTPUT/v"
    destroy { command = "echo undo ${name} >> $LOG" }
  }`;

const nodes = (name: string, repetition = "count = 2") => `resource "terraform_data" "${name}" { ${repetition} }\n`;
const moved = (from: string, to: string) => `\nmoved {\nfrom = ${from}\nto = ${to}\n}\n`;
const removed = (from: string, destroy: boolean) =>
  `\nremoved {\nfrom = ${from}\nlifecycle { destroy = ${destroy} }\n}\n`;

const CHAIN = `${nodes("node")}
  ${step("install", "resource = terraform_data.node")}
  ${step("start", "resource = terraform_data.node\ndepends_on = [provisioner.install[count.index]]")}
  ${step("other", "")}`;

/** Applies, and expects that nothing runs, is undone, created or deleted, now or later. */
async function expectQuiet(site: Site) {
  expect(await site.apply()).toMatchObject({ ran: [], undone: [], created: [], deleted: [] });
  expect(site.logged()).toEqual([]);
  expect((await site.plan()).empty).toBe(true);
}

describe.concurrent("a provisioner's address", () => {
  test("works in -target, -exclude, -replace, taint and untaint", async () => {
    const site = new Site(CHAIN);
    expect((await site.apply({}, "-target=provisioner.install[1]")).ran).toEqual(["provisioner.install[1]"]);
    expect((await site.apply({}, "-exclude=provisioner.install")).ran).toEqual(["provisioner.other"]);
    expect((await site.apply({}, "-target=provisioner.start")).ran).toHaveLength(3);
    site.logged();

    const replaced = await site.apply({}, "-replace=provisioner.install[0]");
    expect(replaced).toMatchObject({ ran: ["provisioner.install[0]"], undone: [], deleted: [] });
    await site.ok("taint provisioner.start[1]");
    await site.ok("taint provisioner.other");
    await site.ok("untaint provisioner.other");
    const tainted = await site.apply();
    expect(tainted).toMatchObject({ ran: ["provisioner.start[1]"], undone: [] });
    expect(tainted.stdout).toContain("it is tainted");
    site.logged();

    const destroyed = await site.destroy({}, "-target=provisioner.install");
    expect(destroyed.deleted).toEqual([]);
    expect(site.logged().sort()).toEqual(["undo install", "undo install", "undo start", "undo start"]);
    expect(await site.addresses()).toEqual(
      expect.arrayContaining(["provisioner.other", "terraform_data.node[0]", "terraform_data.node[1]"]),
    );
  });

  test("destroying one machine by -target undoes the runs on it first", async () => {
    const site = await applied(CHAIN);
    const { undone } = await site.destroy({}, "-target=terraform_data.node[1]");
    expect(undone).toEqual(["provisioner.start[1]", "provisioner.install[1]"]);
    expect((await site.apply()).ran).toEqual(["provisioner.install[1]", "provisioner.start[1]"]);
  });

  test("works in state list, show, mv and rm", async () => {
    const site = await applied(CHAIN);
    expect((await site.ok("state list provisioner.install")).stdout).toBe(
      "provisioner.install[0]\nprovisioner.install[1]\n",
    );
    expect((await site.ok("state show provisioner.other")).stdout).toMatch(/provisioner\.other[\s\S]*"told"/);
    await site.ok("state mv provisioner.other provisioner.renamed");
    site.edit('"other"', '"renamed"');
    await expectQuiet(site);
    await site.ok("state rm provisioner.install[1]");
    expect(await site.apply()).toMatchObject({ ran: ["provisioner.install[1]"], undone: [] });
  });

  test("works in moved and removed", async () => {
    const site = await applied(CHAIN);
    site.edit('"start"', '"launch"');
    site.write({ "moved.tf": moved("provisioner.start", "provisioner.launch") });
    expect((await site.plan()).text).toContain("provisioner.start[0] has moved to provisioner.launch[0]");
    await expectQuiet(site);

    site.write({
      "main.tf": nodes("node") + step("install", "resource = terraform_data.node"),
      "moved.tf": removed("provisioner.launch", false) + removed("provisioner.other", true),
    });
    await site.apply();
    expect(site.logged()).toEqual(["undo other"]);
    expect(await site.addresses()).toHaveLength(4);
  });

  test("is in a saved plan and its JSON", async () => {
    const site = await applied(CHAIN);
    site.edit(step("other", ""), "");
    site.edit("echo run start", "echo again start");
    await site.plan({}, "-out=saved");
    site.write({ "main.tf": "this is no longer read {" });
    const { run_changes } = JSON.parse((await site.ok("show -json saved")).stdout);
    expect(run_changes.map(({ address, action, reason }) => [address, action, reason])).toEqual([
      ["provisioner.install[0]", "no-op", undefined],
      ["provisioner.install[1]", "no-op", undefined],
      ["provisioner.other", "undo", "block-gone"],
      ["provisioner.start[0]", "run", "inputs-changed"],
      ["provisioner.start[1]", "run", "inputs-changed"],
    ]);
    await site.apply({}, "saved");
    expect(site.logged()).toEqual(["undo other", "again start", "again start"]);
  });
});

describe.concurrent("a record follows its object", () => {
  const on = (resource: string) => step("install", `resource = ${resource}`);

  test("through moved: to another name, from count to for_each, and into a module", async () => {
    const site = await applied(nodes("a") + on("terraform_data.a"));
    site.write({ "main.tf": nodes("b") + on("terraform_data.b") + moved("terraform_data.a", "terraform_data.b") });
    await expectQuiet(site);

    const keyed = nodes("b", 'for_each = toset(["x", "y"])') + on("terraform_data.b");
    const moves =
      moved("terraform_data.b[0]", 'terraform_data.b["y"]') + moved("terraform_data.b[1]", 'terraform_data.b["x"]');
    site.write({ "main.tf": keyed + moves });
    await expectQuiet(site);

    site.write({
      "inner/main.tf": keyed,
      "main.tf": `module "m" { source = "./inner" }${moved("terraform_data.b", "module.m.terraform_data.b")}`,
    });
    await expectQuiet(site);
    site.write({ "main.tf": `module "n" { source = "./inner" }${moved("module.m", "module.n")}` });
    await expectQuiet(site);
    expect(await site.apply({}, '-replace=module.n.terraform_data.b["x"]')).toMatchObject({
      undone: ['module.n.provisioner.install["x"]'],
      ran: ['module.n.provisioner.install["x"]'],
    });
  });

  test("through state mv, and when count is added", async () => {
    const site = await applied(nodes("a", "") + on("terraform_data.a"));
    site.write({ "main.tf": nodes("a", "count = 1") + on("terraform_data.a") });
    await expectQuiet(site);
    await site.ok("state mv terraform_data.a[0] terraform_data.b");
    site.write({ "main.tf": nodes("b", "") + on("[terraform_data.b]") });
    await expectQuiet(site);
  });

  const MODULE = { "inner/main.tf": `${nodes("node")} output "nodes" { value = terraform_data.node }` };

  test("when its resource moves into a module, and the run reaches it by an output", async () => {
    const site = await applied(nodes("node") + on("terraform_data.node"), {}, MODULE);
    const move = moved("terraform_data.node", "module.m.terraform_data.node");
    site.write({ "main.tf": `module "m" { source = "./inner" }${on("module.m.nodes")}${move}` });
    await expectQuiet(site);
    const back = moved("module.m.terraform_data.node", "terraform_data.node");
    site.write({ "main.tf": nodes("node") + on("terraform_data.node") + back });
    await expectQuiet(site);
  });

  test("forgetting a resource forgets its runs, and undoes nothing", async () => {
    const site = await applied(nodes("a") + on("terraform_data.a"));
    await site.ok("state rm terraform_data.a[1]");
    expect(await site.addresses()).toEqual(expect.not.arrayContaining(["provisioner.install[1]"]));
    await site.apply();
    expect(site.logged()).toEqual(["run install"]);
    site.write({ "main.tf": removed("terraform_data.a", false) });
    await expectQuiet(site);
    expect(await site.addresses()).toEqual([]);
  });

  test("also the runs that reach it through a module output", async () => {
    const site = await applied(`module "m" { source = "./inner" }${on("module.m.nodes")}`, {}, MODULE);
    await site.ok("state rm module.m.terraform_data.node[1]");
    await site.apply();
    expect(site.logged()).toEqual(["run install"]);
    site.write({ "main.tf": removed("module.m", false) });
    await expectQuiet(site);
    expect(await site.addresses()).toEqual([]);
  });
});
