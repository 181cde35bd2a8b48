import { readdirSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { parseState, serialiseState } from "../../src/state/format.ts";
import { decodeRun } from "../../src/state/run-codec.ts";
import { type Project, project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { instance, object, run, stateOf } from "./samples.ts";

const STATE = "terraform.tfstate";

const STOCK = stateOf(
  instance("terraform_data.one", object("first", { dependencies: ["terraform_data.many"] })),
  instance("terraform_data.many[0]"),
  instance("terraform_data.many[1]", object("second", { tainted: true })),
  instance('module.a["x"].terraform_data.inner'),
  instance('module.a["x"].module.b.terraform_data.deep'),
  instance("module.c.terraform_data.inner"),
);

const CLUSTER = stateOf(
  instance("terraform_data.node[0]"),
  instance("terraform_data.node[1]", object("n1", { tainted: true, notes: { progress: { done: 1, started: true } } })),
  run("provisioner.join[0]", { object: "terraform_data.node[0]" }),
  run("provisioner.join[1]", { object: "terraform_data.node[1]" }),
);

const folderWith = (state = CLUSTER) => project({ [STATE]: serialiseState(state) });
const stateIn = (folder: Project, name = STATE) => parseState(folder.read(name), name);
const objectOf = (folder: Project, address: string, name = STATE) => {
  const stored = stateIn(folder, name).instances.get(address);
  return stored?.current && decodeRun(stored.current, stored.address).object;
};

needs("terraform")("as Terraform does it", () => {
  test.each([
    "state list",
    "state list module.a terraform_data.many",
    "state list -id=second",
    "state list terraform_data.absent",
    "state mv terraform_data.many module.new.terraform_data.all",
    "state mv terraform_data.one terraform_data.many[2]",
    "state mv terraform_data.many[1] terraform_data.alone",
    "state mv terraform_data.many terraform_data.all[0]",
    "state mv terraform_data.many[0] terraform_data.many[1]",
    "state mv terraform_data.one null_resource.one",
    'state mv module.a["x"] module.c.module.d',
    'state mv module.a["x"] module.c',
    "state mv module.a module.z",
    "state mv -dry-run module.c module.z[0]",
    "state rm module.a terraform_data.many[0]",
    "state rm -dry-run terraform_data.many",
    "state rm terraform_data.absent",
    "taint terraform_data.one",
    "taint terraform_data.many",
    "taint module.c",
    "untaint terraform_data.many[1]",
    "untaint terraform_data.one",
    "workspace list",
    "workspace select absent",
    "workspace new a/b",
    "workspace delete default",
    "force-unlock -force id",
  ])("%s", async (line) => {
    const [ours, theirs] = await Promise.all([folderWith(STOCK), folderWith(STOCK)]);
    const [got, wanted] = await Promise.all([ours.run(line), theirs.stock("terraform", line)]);
    expect(got.code, got.stderr).toBe(wanted.code);
    const lines = (text: string) => stripVTControlCharacters(text).split("\n").filter(Boolean).sort();
    if (wanted.code === 0) expect(lines(got.stdout)).toEqual(lines(wanted.stdout));
    expect(serialiseState(stateIn(ours))).toBe(serialiseState(stateIn(theirs)));
  });
});

test("runs are listed and shown under their provisioner's address, without secrets", async () => {
  const folder = await folderWith();
  expect((await folder.ok("state list provisioner.join")).stdout).toBe("provisioner.join[0]\nprovisioner.join[1]\n");
  const { stdout } = await folder.ok("state show provisioner.join[1]");
  expect(stdout).toContain('provisioner "remote-exec" "join"');
  expect(stdout).not.toContain("s3cret");
  expect((await folder.ok("state show terraform_data.node[1]")).stdout).toMatch(/\(tainted\).*id += "n1"/s);
  expect((await folder.run("state show provisioner.join")).stderr).toContain("provisioner.join[0]");
});

test("runs follow their machine when it moves, also into another state, and go when it is forgotten", async () => {
  const folder = await folderWith();
  await folder.ok("state mv terraform_data.node terraform_data.host");
  await folder.ok("state mv provisioner.join provisioner.enrol");
  expect(objectOf(folder, "provisioner.enrol[1]")).toBe("terraform_data.host[1]");

  await folder.ok("state mv -state-out=other.tfstate terraform_data.host[1] terraform_data.solo");
  expect(objectOf(folder, "provisioner.enrol[1]", "other.tfstate")).toBe("terraform_data.solo");
  expect(stateIn(folder, "other.tfstate").lineage).not.toBe(CLUSTER.lineage);

  expect((await folder.ok("state rm terraform_data.host")).stdout).toContain("Removed provisioner.enrol[0]");
  expect(stateIn(folder).instances.size).toBe(0);
  expect(readdirSync(folder.dir).filter((name) => /^terraform\.tfstate\.\d+\.backup$/.test(name))).toHaveLength(4);
});

test("tainting by hand works on runs, and ends the chance to resume an instance", async () => {
  const folder = await folderWith();
  await folder.ok("taint provisioner.join[0]");
  await folder.ok("taint terraform_data.node[1]");
  const { instances } = stateIn(folder);
  expect(instances.get("provisioner.join[0]")?.current?.tainted).toBe(true);
  expect(instances.get("terraform_data.node[1]")?.current).toMatchObject({ tainted: true, notes: undefined });
  await folder.ok("untaint provisioner.join[0]");
  expect(stateIn(folder).instances.get("provisioner.join[0]")?.current?.tainted).toBe(false);
  expect((await folder.ok("taint -allow-missing provisioner.absent")).stdout).toContain("No such resource instance");
});

test("push takes what pull gave, and refuses an older, unrelated or silently edited state", async () => {
  const folder = await folderWith({ ...CLUSTER, serial: 5 });
  const pulled = (await folder.ok("state pull")).stdout;
  folder.write({ "powershell.tfstate": Buffer.from(`\uFEFF${pulled}`, "utf16le") });
  await folder.ok("state push powershell.tfstate");
  for (const change of [{ serial: 4 }, { serial: 6, lineage: "other" }, { serial: 5 }]) {
    const refused = await folder.run("state push -", { input: serialiseState({ ...STOCK, ...change }) });
    expect([refused.code, folder.read(STATE)]).toEqual([1, pulled]);
  }
  await folder.ok("state push -force -", { input: serialiseState(STOCK) });
  expect(stateIn(folder)).toMatchObject({ serial: 6, instances: { size: STOCK.instances.size } });
});

test("replace-provider asks first, and treats both public registries as one", async () => {
  const source = { host: "registry.opentofu.org", namespace: "hashicorp", type: "random" };
  const folder = await folderWith(
    stateOf({ ...instance("random_id.a"), provider: { module: [], source, alias: "b" } }, instance("terraform_data.a")),
  );
  const line = "state replace-provider hashicorp/random example.com/ours/random";
  await folder.ok(line, { input: "no\n" });
  expect(folder.state().serial).toBe(1);
  await folder.ok(line, { input: "yes\n" });
  expect(folder.state().resources).toMatchObject([
    { provider: 'provider["example.com/ours/random"].b' },
    { provider: 'provider["terraform.io/builtin/terraform"]' },
  ]);
});

test("state commands work while the configuration has a mistake", async () => {
  const folder = await folderWith();
  folder.write({ "main.tf": 'resource "terraform_data" {' });
  expect((await folder.ok("state list")).stdout).toContain("terraform_data.node[0]");
});

test("workspaces keep states apart, and one that is in use is not deleted", async () => {
  const folder = await folderWith();
  await folder.ok(`workspace new -state=${STATE} staging`);
  await folder.ok("state rm terraform_data.node[0]");
  expect(stateIn(folder, `terraform.tfstate.d/staging/${STATE}`).instances.size).toBe(2);
  expect(stateIn(folder).instances.size).toBe(4);
  expect((await folder.run("workspace delete staging")).stderr).toContain("active workspace");

  await folder.ok("workspace select -or-create test");
  expect((await folder.ok("workspace list")).stdout).toBe("  default\n  staging\n* test\n\n");
  expect((await folder.ok("workspace show", { env: { TF_WORKSPACE: "staging" } })).stdout).toBe("staging\n");
  expect((await folder.run("workspace delete staging")).stderr).toContain("terraform_data.node[1]");
  await folder.ok("workspace delete -force staging");
  expect(readdirSync(folder.path("terraform.tfstate.d"))).toEqual(["test"]);
  expect((await folder.run("workspace new ..")).stderr).toContain("Invalid workspace name");
});
