import { expect, test } from "vitest";
import { project } from "../rig/project.ts";

async function errors(files: Record<string, string>): Promise<{ summary: string; detail: string }[]> {
  return JSON.parse((await (await project(files)).run("validate -json")).stdout).diagnostics;
}

test("a reference that leads nowhere hides no other mistake, and brings on none", async () => {
  const found = await errors({
    "main.tf": `
      resource "terraform_data" "a" { inptu = 1 }
      resource "terraform_data" "b" {
        count      = length(local.gone)
        input      = [data.x_y.z.id, x_y.z[0].id, module.none.out, WORD]
        depends_on = [terraform_data.missing]
      }
      provisioner "remote-exec" "p" {
        resource = terraform_data.absent
        inline   = [self.id]
      }
      locals { name = var.nope }
      module "m" {
        source = "./m"
        n      = local.name.length + 1
      }
      output "x" { value = uper("a") }
      output "y" { value = "\${module.m.n}\${terraform_data.b[0].id}" }`,
    "m/main.tf": 'variable "n" { type = number }\noutput "n" { value = var.n }',
  });
  expect(found.map(({ summary }) => summary.replace("Reference to undeclared ", "")).sort()).toEqual([
    "Call to unknown function",
    "Invalid reference",
    "Unsupported argument",
    "input variable",
    "local value",
    "module",
    ...Array(4).fill("resource"),
  ]);
});

test("a plan reports all of a file's mistakes at once, and plans nothing beside a reference that leads nowhere", async () => {
  const sound = 'resource "terraform_data" "fine" {}\noutput "a" { value = var.nope }\n';
  const broken = await project({ "main.tf": `${sound}resource "terraform_data" "b" { inptu = 1 }` });
  const { code, stderr } = await broken.run("plan");
  expect(code).toBe(1);
  expect(stderr.match(/Error: .*/g)).toEqual([
    "Error: Reference to undeclared input variable",
    "Error: Unsupported argument",
  ]);
  broken.write({ "main.tf": sound });
  expect(await broken.tryApply()).toMatchObject({ code: 1, created: [] });
});

const REMOTE = 'data "terraform_remote_state" "s" { backend = "local" }\n';

test.each([
  ['output "a" { value = "cd ${HOME}" }', "write $${HOME}"],
  ['output "a" {\nvalue = <<E\necho >${STEMFORM_OUTPUT}\nE\n}', "write $${STEMFORM_OUTPUT}"],
  ['resource "terraform_data" "a" {\nrollout { batch = 1 }\n}', "belongs inside lifecycle"],
  ['provisioner "remote-exec" "a" { command = "true" }', "go in inline"],
  ['resource "terraform_data" "a" {\nprovisioner "remote-exec" { command = "true" }\n}', "go in inline"],
  ['provisioner "local-exec" "a" {\ncommand = "true"\nlifecycle { ignore_changes = all }\n}', "has a lifecycle block"],
  ['resource "terraform_data" "a" { count = true }', "? 1 : 0"],
  [`${REMOTE}locals { a = terraform_remote_state.s.outputs }`, 'mean "data.terraform_remote_state.s"?'],
  [`${REMOTE}locals { a = data.terraform_remote_state.s.vpc_id }`, "is .outputs.vpc_id."],
  ["locals {\nname = 1\nb = locals.name\n}", 'mean "local.name"?'],
  ['variable "region" {}\nlocals { a = vars.region }', 'mean "var.region"?'],
  ["locals { a = terraform.env }", "is terraform.workspace"],
  ['resource "terraform_data" "a" { count = 2 }\nlocals { n = terraform_data.a.count }', "length(terraform_data.a)"],
  ['resource "terraform_data" "a" {\nlifecycle { ignore_changes = [inptu] }\n}', 'mean "input"?'],
])("%j is told the way", async (text, advice) => {
  expect((await errors({ "main.tf": text }))[0]?.detail).toContain(advice);
});

test("an index on a resource without count is told the way", async () => {
  const site = await project({ "main.tf": 'resource "terraform_data" "a" {}\nlocals { n = terraform_data.a.0.id }' });
  expect((await site.run("plan")).stderr).toContain("without count takes no index");
});

test("a bad value for a sensitive variable is traced to its line, which is not shown", async () => {
  const site = await project({
    "main.tf": 'variable "db" {\nsensitive = true\ntype = object({ port = number, password = string })\n}',
    "a.tfvars": '\ndb = { port = "x", password = "hunter2" }',
  });
  const { stderr } = await site.run("plan -var-file=a.tfvars");
  expect(stderr).toMatch(/set at a\.tfvars\D+2/);
  expect(stderr).not.toContain("hunter2");
});

test("each caller that breaks a module's rule is shown, but not a line that holds a secret", async () => {
  const call = (name: string, port: number) => `module "${name}" {\nsource = "./m"\nport = ${port}\n}\n`;
  const rule = 'validation {\ncondition = var.port < 1000\nerror_message = "Too big."\n}';
  const calls = call("web", 80) + call("db", 5432) + call("cache", 6379);
  const found = await errors({ "main.tf": calls, "m/main.tf": `variable "port" {\n${rule}\n}` });
  expect(found).toMatchObject([
    { address: "module.db.var.port", range: { filename: "main.tf", start: { line: 7 } } },
    { address: "module.cache.var.port", detail: expect.stringMatching(/^Too big\.\s+The rule is at m\/main\.tf\D+3/) },
  ]);
  const secret = await errors({ "main.tf": calls, "m/main.tf": `variable "port" {\nsensitive = true\n${rule}\n}` });
  expect(secret).toMatchObject([{ address: "module.db.var.port" }, { address: "module.cache.var.port" }]);
  expect(JSON.stringify(secret)).not.toMatch(/5432|6379/);
});

test("a failed condition names every instance that it failed for", async () => {
  const site = await project({
    "main.tf": `resource "terraform_data" "a" {
      for_each = { a = 1, b = 20, c = 30 }
      lifecycle {
        precondition {
          condition     = each.value < 10
          error_message = "Too big."
        }
      }
    }`,
  });
  const { stderr } = await site.run("plan");
  expect(stderr.match(/terraform_data\.a\[".*"\]/g)).toEqual(['terraform_data.a["b"]', 'terraform_data.a["c"]']);
});

test("a run that waits for its own gate is shown with its place", async () => {
  const site = await project({
    "main.tf": `resource "terraform_data" "node" { count = 1 }
      provisioner "local-exec" "service" {
        resource   = terraform_data.node
        command    = "true"
        depends_on = [verify.healthy[0]]
        rollout {
          batch = 1
          gate  = verify.healthy
        }
      }
      verify "healthy" {
        resource = terraform_data.node
        command  = "true"
      }`,
  });
  expect((await site.run("plan")).stderr).toMatch(/Error: Cycle\s+on main\.tf line 2[\s\S]*A gate is checked after/);
});

const SCOPED = `check "c" {
  data "terraform_remote_state" "s" { backend = "local" }
  assert {
    condition     = data.terraform_remote_state.s.backend == "local"
    error_message = "no"
  }
}\n`;

test.each([
  ["Reference to scoped resource", `${SCOPED}locals { a = data.terraform_remote_state.s.backend }`],
  ["Prerelease in required_version", 'terraform { required_version = ">= 1.0.0-beta1" }'],
  [
    "Const variable is not given a constant",
    'resource "terraform_data" "a" {}\nlocals { id = terraform_data.a.id }\nmodule "m" {\nsource = "./m"\nx = local.id\ny = 1\n}',
  ],
])("what only the stock tools refuse gets a warning: %s", async (summary, text) => {
  const called = 'variable "x" { const = true }\nvariable "y" { const = true }';
  expect(await errors({ "main.tf": text, "m/main.tf": called })).toMatchObject([
    { severity: "warning", summary, detail: expect.stringContaining("refuse") },
  ]);
});

const importing = (id: string) => `resource "terraform_data" "a" {}\nimport {\nto = terraform_data.a\nid = ${id}\n}`;

test.each([
  ["sensitive", importing("var.secret"), "nonsensitive()"],
  ["ephemeral", importing("var.secret"), "It is ephemeral"],
  ["ephemeral", 'resource "terraform_data" "a" { count = length(var.secret) }', "from an ephemeral value"],
  ["ephemeral", 'output "o" {\nvalue = sensitive(var.secret)\nephemeral = true\n}', "cannot be ephemeral"],
])("a value that is %s is refused in %j, with the cause", async (mark, text, cause) => {
  const site = await project({ "main.tf": `variable "secret" { ${mark} = true }\n${text}` });
  const { code, stdout, stderr } = await site.run("plan -var=secret=hunter2");
  expect([code, stderr]).toEqual([1, expect.stringContaining(cause)]);
  expect(stdout + stderr).not.toMatch(/hunter2|sensitive = true/);
});

test("a key that a JSON object repeats takes its last value, with a warning that shows no secret", async () => {
  const site = await project({
    "main.tf.json": `{
      "locals": { "ports": {
        "web": 80,
        "web": 443 } },
      "output": { "ports": { "value": "\${local.ports}" } } }`,
    "more.tf": `variable "keys" { sensitive = true }
      output "native" { value = { a = 1, a = nonsensitive(length(var.keys.db)) } }`,
    "terraform.tfvars.json": '{ "keys": { "db": "hunter2", "db": "swordfish" } }',
  });
  const { stdout, stderr } = await site.ok("apply -auto-approve");
  const printed = (stdout + stderr).replace(/\s+/g, " ");
  expect(printed.match(/The key at .*?, whose/g)?.sort()).toEqual([
    "The key at main.tf.json:4 repeats one at main.tf.json:3, whose",
    "The key at terraform.tfvars.json:1 repeats one at terraform.tfvars.json:1, whose",
  ]);
  expect(printed).not.toMatch(/hunter2|swordfish/);
  expect(await site.outputs()).toEqual({ ports: { web: 443 }, native: { a: 9 } });
});
