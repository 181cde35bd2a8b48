import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { project } from "../rig/project.ts";
import { needs, tool } from "../rig/tools.ts";

const FILES = {
  "main.tf": `
    variable "size" { default = 1 }
    module "m" {
      source = "./m"
      old    = 1
    }
    resource "terraform_data" "a" { input = var.size }
    resource "terraform_data" "b" { input = terraform_data.a.id }
    output "a" { value = terraform_data.a.id }`,
  "m/main.tf": `
    variable "old" { deprecated = "Use another." }
    module "n" { source = "./n" }
    resource "terraform_data" "c" { count = var.old }
    output "expression" { value = 1 }`,
  "m/n/main.tf": "",
};

needs(
  "tofu",
  "terraform",
  "plugins",
)("beside the stock tools", () => {
  test("modules, console -plan and show of a configuration print the same", async () => {
    const here = await project(FILES);
    await here.stock("terraform", "init");
    const options = { input: "[terraform_data.a.input, terraform_data.a.id]\n" };
    for (const command of ["modules", "modules -json"])
      expect((await here.ok(command)).stdout).toBe((await here.stock("terraform", command)).stdout);
    const planned = (await here.ok("console -plan -var size=5", options)).stdout;
    expect((await here.stock("terraform", "console -no-color -plan -var size=5", options)).stdout).toContain(planned);
    for (const command of ["show -json -config", "show -json -module=m"])
      expect(JSON.parse((await here.ok(command)).stdout)).toEqual(
        JSON.parse((await here.stock("tofu", command)).stdout),
      );
  });

  test("state identities prints the same", async () => {
    const instance = (index_key: number, identity?: object) => ({
      index_key,
      attributes: { id: `${index_key}` },
      identity,
    });
    const provider = 'provider["terraform.io/builtin/terraform"]';
    const instances = [instance(0, { id: "0", zone: null }), instance(1), instance(2, { id: "2" })];
    const resources = [{ mode: "managed", type: "terraform_data", name: "a", provider, instances }];
    const here = await project({
      "terraform.tfstate": JSON.stringify({ version: 4, serial: 1, lineage: "x", resources }),
    });
    for (const command of ["state identities -json", "state identities -json -id=2 terraform_data.a"])
      expect((await here.ok(command)).stdout).toBe((await here.stock("terraform", command)).stdout);
  });

  test("a state of Terraform 0.11 reads the same, and is taken over without a change", async () => {
    const old = (id: string, more = {}) => ({
      id,
      attributes: { "triggers.%": "1", "triggers.a": "b" },
      meta: {},
      ...more,
    });
    const resource = (primary: object, deposed: object[] = []) => ({
      type: "null_resource",
      primary,
      deposed,
      provider: "provider.null",
    });
    const root = { "null_resource.n.0": resource(old("1")), "null_resource.n.1": resource(old("2")) };
    const broken = resource(old("3", { tainted: true, meta: { schema_version: "0", timeout: 5 } }), [old("4")]);
    const state = (modules: object[]) => ({
      "terraform.tfstate": JSON.stringify({
        version: 3,
        terraform_version: "0.11.14",
        serial: 7,
        lineage: "x",
        modules,
      }),
    });
    const outputs = {
      names: { sensitive: true, type: "list", value: ["a"] },
      nested: { type: "map", value: { a: ["b"] } },
      mixed: { type: "list", value: [{ a: "b" }, "c"] },
      none: { type: "list", value: [] },
    };
    const here = await project(
      state([
        { path: ["root"], outputs, resources: root },
        { path: ["root", "m"], resources: { "null_resource.t": broken } },
      ]),
    );
    const essentials = ({ stdout }) => {
      const { resources, outputs, lineage } = JSON.parse(stdout);
      const objects = ({ module, name, provider, instances }) =>
        instances.map((each) => [
          module,
          name,
          provider,
          each.index_key,
          each.deposed,
          each.status,
          each.attributes_flat,
          each.private,
        ]);
      return { lineage, outputs, objects: resources.flatMap(objects) };
    };
    expect(essentials(await here.ok("state pull"))).toEqual(essentials(await here.stock("terraform", "state pull")));
    here.write({
      ...state([{ path: ["root"], resources: root }]),
      "main.tf": 'resource "null_resource" "n" {\ncount = 2\ntriggers = { a = "b" }\n}',
    });
    expect((await here.run("init")).stderr).toContain("replace-provider");
    await here.ok("state replace-provider -auto-approve -- -/null hashicorp/null");
    expect((await here.apply()).stdout).toContain("No changes.");
  });

  test("TF_REATTACH_PROVIDERS uses a plugin that is running, and leaves it so", async () => {
    const here = await project({ "main.tf": 'resource "local_file" "a" {\nfilename = "made"\ncontent = "x"\n}' });
    const folder = `${tool("plugins")}/registry.terraform.io/hashicorp/local`;
    const program = readdirSync(folder, { recursive: true, encoding: "utf8" }).find((name) =>
      name.includes("terraform-provider"),
    );
    const plugin = here.start(`${folder}/${program}`, ["-debug"]);
    try {
      let printed = "";
      plugin.stdout.on("data", (text) => {
        printed += text;
      });
      await plugin.waitFor(/PROVIDERS='.*'/);
      here.env.TF_REATTACH_PROVIDERS = /PROVIDERS='(.*)'/.exec(printed)?.[1];
      expect((await here.ok("init")).stdout).toContain("Unmanaged providers are in effect");
      expect((await here.apply()).created).toEqual(["local_file.a"]);
      expect((await here.destroy()).deleted).toEqual(["local_file.a"]);
      expect((await here.run("plan", { env: { TF_REATTACH_PROVIDERS: "{" } })).stderr).toContain(
        "Invalid TF_REATTACH_PROVIDERS",
      );
    } finally {
      plugin.kill();
    }
  });
});

test("-target-file and -exclude-file take comments and CRLF, and refuse a file that names nothing", async () => {
  const here = await project({
    ...FILES,
    some: "\ufeff# first\r\nterraform_data.a\r\n\r\n",
    none: "# later\n",
    bad: "module.m\nnot one\n",
  });
  expect((await here.apply({}, "-exclude-file=some")).created).toEqual(["module.m.terraform_data.c[0]"]);
  expect((await here.apply({}, "-target-file=some")).created).toEqual(["terraform_data.a"]);
  expect((await here.run("plan -target-file=none")).stderr).toContain("names nothing");
  expect((await here.run("plan -target-file=bad")).stderr).toContain("Line 2 of bad");
});

test("-deprecation and -consolidate-* decide which messages are shown", async () => {
  const here = await project({ ...FILES, "more.tf": 'module "again" {\nsource = "./m"\nold = 1\n}' });
  const count = async (flag: string, text: RegExp) => {
    const { stdout, stderr } = await here.run(["plan", "-lock=false", flag]);
    return (stdout + stderr).match(text)?.length ?? 0;
  };
  const flags = ["-deprecation=module:local", "-deprecation=module:none", "-consolidate-warnings=false"];
  expect(await Promise.all(flags.map((flag) => count(flag, /Warning: Deprecated/g)))).toEqual([1, 0, 2]);
  here.write({ "more.tf": "locals {\na = var.x\nb = var.y\n}" });
  expect([
    await count("-consolidate-errors=false", /Error: /g),
    await count("-consolidate-errors", /Error: /g),
  ]).toEqual([2, 1]);
});

test("graph draws a saved plan, a destroy and a cycle", async () => {
  const here = await project(FILES);
  await here.apply({}, "-target=module.m");
  await here.ok("plan -out=saved");
  const { stdout } = await here.ok("graph -plan=saved -module-depth=1");
  expect([stdout.includes('"terraform_data.b" -> "terraform_data.a"'), stdout.includes("module.m")]).toEqual([
    true,
    false,
  ]);
  expect((await here.ok("graph -type=plan-destroy")).stdout).toContain('"terraform_data.a" -> "terraform_data.b"');
  here.write({ "more.tf": "locals {\na = local.b\nb = local.a\n}" });
  expect((await here.ok("graph -draw-cycles")).stdout).toContain('"local.a" -> "local.b" [color = "red"]');
});

test("the commands on state take the backend's variables, and notice if they lead elsewhere", async () => {
  const here = await project({
    "main.tf":
      'variable "file" {}\nterraform {\nbackend "local" { path = var.file }\n}\nresource "terraform_data" "a" {}',
  });
  await here.ok("init -var file=one");
  await here.apply({ file: "one" });
  await here.ok("state move -var file=one terraform_data.a terraform_data.b");
  expect((await here.ok("state list")).stdout).toBe("terraform_data.b\n");
  expect((await here.run("state remove -var file=two terraform_data.b")).stderr).toContain("has changed since init");
});
