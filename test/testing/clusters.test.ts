import { once } from "node:events";
import { createServer } from "node:net";
import { afterAll, beforeAll, expect, test } from "vitest";
import { project } from "../rig/project.ts";

/** Stands where the hosts would be, and counts who comes. */
let connections = 0;
const trap = createServer((socket) => {
  connections++;
  socket.destroy();
});
let port: number;
beforeAll(async () => {
  await once(trap.listen(0, "127.0.0.1"), "listening");
  port = trap.address().port;
});
afterAll(() => trap.close());

const cluster = () => ({
  "main.tf": `variable "names" { default = ["a", "b", "c"] }
    variable "release" { default = "1" }
    module "node" {
      source   = "./node"
      for_each = toset(var.names)
      name     = each.key
    }
    module "cluster" {
      source  = "./cluster"
      hosts   = { for name, node in module.node : name => node.host }
      release = var.release
    }
    provisioner "local-exec" "announce" {
      command = "touch announced; echo real > $STEMFORM_OUTPUT/word"
      depends_on = [module.cluster]
    }`,
  "node/main.tf": `variable "name" {}
    resource "terraform_data" "machine" {
      connection {
        host    = "127.0.0.1"
        port    = ${port}
        timeout = "1s"
      }
      provisioner "remote-exec" { inline = ["true"] }
      provisioner "local-exec" { command = "touch booted" }
    }
    output "host" { value = { id = terraform_data.machine.id, address = "127.0.0.1" } }`,
  "cluster/main.tf": `variable "hosts" {}
    variable "release" {}
    provisioner "remote-exec" "init" {
      resource  = var.hosts["a"]
      sensitive = true
      inline    = ["set -euo pipefail", "cluster token > $STEMFORM_OUTPUT/token"]
      connection {
        host = self.address
        port = ${port}
      }
    }
    provisioner "remote-exec" "join" {
      resource    = var.hosts
      environment = { TOKEN = provisioner.init.output.token, RELEASE = var.release }
      inline      = ["cluster join"]
      connection {
        host = self.address
        port = ${port}
      }
      file {
        content     = var.release
        destination = "/etc/cluster.conf"
      }
      expect { inline = ["cluster status"] }
      destroy { inline = ["cluster leave"] }
      rollout {
        batch = 1
        gate  = verify.up
        soak  = "1h"
      }
    }
    verify "up" {
      resource = var.hosts
      tcp {
        host = self.address
        port = ${port}
      }
    }
    output "token" {
      value     = provisioner.init.output.token
      sensitive = true
    }
    output "joins" { value = provisioner.join }`,
});

const TOKEN = `override_provisioner {
  target = module.cluster.provisioner.init
  output = { token = "s3cret-token" }
}`;
const assertion = (condition: string) => `assert {\n condition = ${condition}\n error_message = "wrong"\n}`;

test("under an override, a cluster forms, rolls, shrinks and goes with no command and no connection", async () => {
  const folder = await project({
    ...cluster(),
    "tests/life.tftest.hcl": `${TOKEN}
      override_provisioner {
        target = module.cluster.provisioner.join
        output = { role = "follower" }
      }
      override_provisioner {
        target = module.cluster.provisioner.join["a"]
        output = { role = "leader", term = 1 }
      }
      run "forms" {
        ${assertion('module.cluster.token == "s3cret-token" && issensitive(module.cluster.token)')}
        ${assertion('[for join in module.cluster.joins : join.output.role] == ["leader", "follower", "follower"]')}
        ${assertion('module.cluster.joins.a.output.term == "1" && length(provisioner.announce.output) == 0')}
      }
      run "rolls" {
        variables { release = "2" }
        override_provisioner {
          target = module.cluster.provisioner.join["b"]
          output = { role = "leader of \${var.term}" }
        }
        ${assertion('module.cluster.joins.b.output.role == "leader of 2"')}
      }
      run "shrinks" {
        variables { names = ["a", "c"] }
        ${assertion('keys(module.cluster.joins) == ["a", "c"]')}
      }
      variables { term = 2 }`,
    "tests/no_machines.tftest.hcl": `${TOKEN}
      override_module {
        target  = module.node["b"]
        outputs = { host = { id = "i-b", address = "127.0.0.1" } }
      }
      run "forms" {\n${assertion('module.node["b"].host.id == "i-b" && length(module.cluster.joins) == 3')}\n}
      run "rolls" {
        variables { release = "2" }
      }`,
  });
  const { stdout } = await folder.ok("test -verbose");
  expect(stdout).toContain("Success! 5 passed, 0 failed.");
  expect(stdout).toMatch(/run "forms"... pass\n +\d+ provisioning steps mocked/);
  expect(stdout).not.toContain("s3cret-token");
  expect([connections, folder.exists("booted"), folder.exists("announced")]).toEqual([0, false, false]);
});

test("an output that no override supplies is an error, and so is one that is no string", async () => {
  const folder = await project({
    ...cluster(),
    "absent.tftest.hcl": 'test { mock_hosts = true }\nrun "forms" {}',
    "list.tftest.hcl": `${TOKEN.replace('"s3cret-token"', "[]")}\nrun "forms" {}`,
  });
  const { stdout, stderr } = await folder.run("test");
  expect(stdout).toContain("0 passed, 2 failed");
  expect(stderr).toMatch(/provisioner\.init\.output\.token[\s\S]*"token" must be a string/);
  expect(connections).toBe(0);
});

test("a missing output is named also where it decides a later round's keys", async () => {
  const folder = await project({
    "main.tf": `provisioner "local-exec" "discover" { command = "true" }
      resource "terraform_data" "disk" { for_each = toset([provisioner.discover.output.name]) }
      output "disks" { value = keys(terraform_data.disk) }`,
    "main.tftest.hcl": 'test { mock_hosts = true }\nrun "forms" {}',
  });
  expect(await folder.run("test")).toMatchObject({ code: 1, stderr: expect.stringContaining('no key "name"') });
});

test("with mock_hosts = false, all but the overridden provisioners execute", async () => {
  const folder = await project({
    "main.tf": `provisioner "local-exec" "fake" {
        command = "touch fake"
        destroy { command = "touch fake" }
      }
      provisioner "local-exec" "real" {
        command = "echo \${provisioner.fake.output.word} > $STEMFORM_OUTPUT/word"
        destroy { command = "touch undone" }
      }`,
    "main.tftest.hcl": `test { mock_hosts = false }
      override_provisioner {
        target = provisioner.fake
        output = { word = "given" }
      }
      run "a" {\n${assertion('provisioner.real.output.word == "given"')}\n}`,
  });
  await folder.ok("test");
  expect([folder.exists("fake"), folder.exists("undone")]).toEqual([false, true]);
});

test("without mocks, a test does reach its hosts", async () => {
  const folder = await project({ ...cluster(), "main.tftest.hcl": 'run "a" {\n variables { names = ["a"] }\n}' });
  expect((await folder.run("test")).code).toBe(1);
  expect(connections).toBeGreaterThan(0);
});
