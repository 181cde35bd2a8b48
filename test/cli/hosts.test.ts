import { afterAll, beforeAll, expect, test } from "vitest";
import { type Project, project } from "../rig/project.ts";
import { startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";

needs("sshd")("on real hosts", () => {
  let fleet: Awaited<ReturnType<typeof startHosts>>;
  let here: Project;

  beforeAll(async () => {
    fleet = await startHosts(3);
    const [bastion, ...hosts] = fleet.hosts;
    here = await project({
      "elsewhere/.keep": "",
      "main.tf": `
        variable "key" { sensitive = true }
        resource "terraform_data" "web" {
          count = 2
          input = ${JSON.stringify(hosts.map(({ address }) => address))}[count.index]
          connection {
            host         = self.output
            port         = ${bastion.port}
            user         = "${fleet.user}"
            private_key  = var.key
            agent        = false
            bastion_host = "${bastion.address}"
          }
        }
        provisioner "remote-exec" "name" {
          resource = terraform_data.web
          inline   = ["echo web\${count.index} > name"]
        }
        provisioner "local-exec" "ask" {
          working_dir = "elsewhere"
          command     = "stemform-inventory --list > inventory.json"
          depends_on  = [terraform_data.web]
        }`,
    });
    await here.apply({ key: fleet.privateKey });
    here.env.TF_VAR_key = fleet.privateKey;
  });

  afterAll(() => fleet?.stop());

  test("the inventory is the same from inside the apply, in any folder, as from the state", async () => {
    const { stdout } = await here.ok("inventory --list");
    expect(here.read("elsewhere/inventory.json")).toBe(stdout);
    expect(stdout).not.toContain("PRIVATE KEY");
    expect(JSON.parse(stdout).terraform_data_web).toEqual({
      hosts: ["terraform_data.web[0]", "terraform_data.web[1]"],
    });
    const [bastion, , second] = fleet.hosts;
    expect(JSON.parse((await here.ok(["inventory", "--host", "terraform_data.web[1]"])).stdout)).toEqual({
      ansible_host: second.address,
      ansible_port: second.port,
      ansible_user: fleet.user,
      ansible_ssh_common_args: `-o ProxyJump=${fleet.user}@${bastion.address}:${bastion.port}`,
    });
  });

  test("exec runs on a group, and names where it failed", async () => {
    const { stdout } = await here.ok("exec terraform_data.web -- cat name");
    expect(stdout.split("\n").sort()).toEqual(["", "terraform_data.web[0]: web0", "terraform_data.web[1]: web1"]);
    const failed = await here.run("exec terraform_data.web -- grep -q web0 name");
    expect(failed).toMatchObject({
      code: 1,
      stderr: "\nFailed on 1 of 2 hosts: exit status 1\n  terraform_data.web[1]\n",
    });
  });

  test("ssh gives a shell through the bastion, and its exit status", async () => {
    const result = await here.run(["ssh", "terraform_data.web[1]"], { input: "cat ~/name; exit 5\n" });
    expect(result).toMatchObject({ code: 5, stdout: expect.stringContaining("web1\n") });
    expect((await here.run("ssh terraform_data.web")).stderr).toContain("More than one host");
    expect((await here.run("ssh terraform_data.other")).code).toBe(1);
  });

  test("ssh and exec refuse a host whose key has changed", async () => {
    await fleet.hosts[1].restart({ newKey: true });
    for (const command of ["ssh", "exec"]) {
      const result = await here.run([command, "terraform_data.web[0]", "--", "cat", "name"]);
      expect(result).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("has changed") });
    }
  });
});
