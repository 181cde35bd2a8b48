import { expect, test } from "vitest";
import { project } from "../../rig/project.ts";
import { needs } from "../../rig/tools.ts";

const FILES = {
  "m/main.tf": `
    variable "name" {}
    resource "local_file" "note" {
      filename = "out/\${var.name}.txt"
      content  = "é \${var.name}"
    }
    output "sum" { value = local_file.note.content_md5 }`,
  "main.tf": `
    variable "generation" { default = 1 }
    provider "random" { alias = "other" }
    resource "random_password" "secret" {
      provider = random.other
      length   = 8
      special  = false
      keepers  = { generation = var.generation }
      lifecycle { create_before_destroy = true }
    }
    resource "random_integer" "big" {
      min = 9007199254740993
      max = 9007199254740993
    }
    resource "tls_private_key" "key" { algorithm = "ECDSA" }
    resource "time_static" "born" { triggers = { secret = random_password.secret.result } }
    module "m" {
      source   = "./m"
      for_each = toset(["a", "b"])
      name     = "\${each.key}\${var.generation}"
    }
    data "external" "echo" {
      program = ["cat"]
      query   = { sum = module.m["a"].sum }
    }
    resource "null_resource" "step" { triggers = data.external.echo.result }
    output "secret" {
      value     = random_password.secret.result
      sensitive = true
    }`,
};

const RUNS = `
  provisioner "local-exec" "note" {
    resource    = random_integer.big
    environment = { SECRET = random_password.secret.result }
    command     = "echo ran >> runs.log; echo x > $STEMFORM_OUTPUT/x"
    destroy { command = "echo undone \${random_password.secret.result} >> runs.log" }
  }`;

const PLAN = "plan -input=false -detailed-exitcode";

needs(
  "tofu",
  "terraform",
  "plugins",
)("hand-over within one folder", () => {
  for (const name of ["tofu", "terraform"] as const) {
    const open = async () => {
      const folder = await project(FILES);
      const stock = async (args: string) => {
        const { code, stdout, stderr } = await folder.stock(name, args);
        expect(code, `${name} ${args}\n${stdout}${stderr}`).toBe(0);
        return stdout;
      };
      return { folder, stock };
    };

    test(`from ${name} and back, with no second init`, async () => {
      const { folder, stock } = await open();
      await stock("init");
      await stock("apply -auto-approve");
      const [lock, state] = [folder.read(".terraform.lock.hcl"), folder.state()];
      expect((await folder.ok(PLAN)).stdout).toContain("No changes");
      await folder.apply();
      expect(folder.state().resources).toEqual(state.resources);

      await folder.ok("init");
      expect((await folder.apply({ generation: 2 })).created).toHaveLength(5);
      expect(await stock(`${PLAN} -var=generation=2`)).toContain("No changes");
      expect(folder.read(".terraform.lock.hcl")).toBe(lock);
      expect(folder.state().lineage).toBe(state.lineage);
    });

    test(`to ${name} and back, with the records of named runs`, async () => {
      const { folder, stock } = await open();
      await folder.ok("init");
      await folder.apply();
      await stock("init");
      expect(await stock(PLAN)).toContain("No changes");

      folder.write({ "runs.tf": RUNS });
      expect((await folder.apply()).ran).toEqual(["provisioner.note"]);
      folder.write({ "runs.tf": null });
      const secret = await stock("output -raw secret");
      expect(await stock("plan -no-color -out=drop.tfplan")).not.toContain(secret);
      const changes = JSON.parse(await stock("show -json drop.tfplan")).resource_changes;
      expect(changes.filter(({ change }) => change.actions[0] !== "no-op")).toMatchObject([
        { address: "terraform_data.stemform__provisioner__note", change: { actions: ["delete"] } },
      ]);

      await stock("apply -refresh-only -auto-approve");
      folder.write({ "runs.tf": RUNS });
      expect((await folder.ok(PLAN)).stdout).toContain("No changes");
      expect((await folder.destroy()).undone).toEqual(["provisioner.note"]);
      expect(folder.read("runs.log")).toBe(`ran\nundone ${secret}\n`);
    });
  }
});
