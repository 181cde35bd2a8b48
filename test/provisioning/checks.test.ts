import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { describe, expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { awaitFile, machines, pathOn, Site, sharedHosts } from "./site.ts";

describe.concurrent("a check", () => {
  test("runs on every apply and nowhere else, and leaves no trace in plan or state", async () => {
    const site = new Site(`
      resource "terraform_data" "node" {}
      verify "alive" {
        resource = terraform_data.node
        command  = "echo checked >> log"
      }`);
    await site.plan();
    expect(site.logged()).toEqual([]);
    await site.apply();
    const state = site.read("terraform.tfstate");
    expect(state).not.toContain("alive");
    await site.apply();
    expect((await site.plan({}, "-out=saved")).empty).toBe(true);
    await site.apply({}, "saved");
    await site.ok("verify");
    expect(site.logged()).toHaveLength(4);
    expect(site.read("terraform.tfstate")).toBe(state);
    await site.destroy();
    expect(site.logged()).toEqual([]);
  });

  test("waits for the runs on its object, except those that wait for it, directly or not", async () => {
    const site = new Site(`
      resource "terraform_data" "node" {}
      provisioner "local-exec" "install" {
        resource = [terraform_data.node]
        command  = "sleep 0.5; echo install >> log"
      }
      verify "up" {
        resource = terraform_data.node
        command  = "echo check >> log"
      }
      resource "terraform_data" "balancer" { depends_on = [verify.up] }
      provisioner "local-exec" "announce" {
        resource   = terraform_data.node
        depends_on = [terraform_data.balancer]
        command    = "echo announce >> log"
      }`);
    await site.apply();
    expect(site.logged()).toEqual(["install", "check", "announce"]);
  });

  test("waits for runs that reach its object from another module", async () => {
    const site = new Site(
      `module "m" { source = "./inner" }
      provisioner "local-exec" "outer" {
        resource = module.m.nodes
        command  = "sleep 0.5; echo run >> log"
      }
      verify "outer" {
        resource = module.m.nodes
        command  = "echo check >> log"
      }`,
      {
        "inner/main.tf": `
          resource "terraform_data" "node" { count = 1 }
          output "nodes" { value = terraform_data.node }
          provisioner "local-exec" "inner" {
            resource = terraform_data.node
            command  = "sleep 1; echo run >> log"
          }
          verify "inner" {
            resource = terraform_data.node
            command  = "echo check >> log"
          }`,
      },
    );
    await site.apply();
    expect(site.logged()).toEqual(["run", "run", "check", "check"]);
  });

  test("lets each host go at its own pace", async () => {
    const site = new Site(`
      resource "terraform_data" "node" { count = 2 }
      provisioner "local-exec" "install" {
        resource = terraform_data.node
        command  = count.index == 1 ? "${awaitFile("announced0")}" : "true"
      }
      verify "up" {
        resource = terraform_data.node
        command  = "true"
      }
      provisioner "local-exec" "announce" {
        resource   = terraform_data.node
        depends_on = [verify.up[count.index]]
        command    = "touch announced\${count.index}"
      }`);
    expect((await site.apply()).verified).toEqual(["verify.up[0]", "verify.up[1]"]);
  });

  test("is held back by a failed run on its own object alone", async () => {
    const site = new Site(`
      resource "terraform_data" "node" { count = 2 }
      provisioner "local-exec" "step" {
        resource = terraform_data.node
        command  = "test \${count.index} = 0"
      }
      verify "up" {
        resource = terraform_data.node
        command  = "true"
      }`);
    expect(await site.tryApply()).toMatchObject({ code: 1, verified: ["verify.up[0]"] });
  });

  test("that refers to nothing runs last, and all run side by side", async () => {
    const site = new Site(`
      resource "terraform_data" "slow" {
        provisioner "local-exec" { command = "sleep 0.5; echo resource >> log" }
      }
      provisioner "local-exec" "slower" {
        depends_on = [terraform_data.slow]
        command    = "sleep 0.5; echo run >> log"
      }
      verify "last" {
        for_each = { a = "b", b = "a" }
        command  = "echo check >> log; touch \${each.key}; ${awaitFile("${each.value}")}"
      }`);
    await site.apply({}, "-parallelism=1");
    expect(site.logged()).toEqual(["resource", "run", "check", "check"]);
  });

  test("that fails shows its last try, holds back what depends on it, and taints nothing", async () => {
    const site = new Site(
      `
      resource "terraform_data" "node" {}
      verify "up" {
        resource = terraform_data.node
        command  = "echo >> tries; echo try number $(grep -c '' tries); test -e cured"
        timeout  = "2s"
        interval = "200ms"
      }
      resource "terraform_data" "dns" { depends_on = [verify.up] }
      module "later" {
        source     = "./later"
        depends_on = [verify.up]
      }
      provisioner "local-exec" "unrelated" { command = "true" }`,
      { "later/main.tf": 'provisioner "local-exec" "step" { command = "true" }' },
    );
    const failed = await site.tryApply();
    expect(failed).toMatchObject({ code: 1, created: ["terraform_data.node"], ran: ["provisioner.unrelated"] });
    expect(failed.stderr).toMatch(/The last try printed:\W+try number \d+/);
    site.write({ cured: "" });
    expect(await site.apply()).toMatchObject({
      created: ["terraform_data.dns"],
      ran: ["module.later.provisioner.step"],
      deleted: [],
    });
  });

  test("keeps trying by default, two seconds apart", async () => {
    const site = new Site('verify "up" { command = "date +%s >> log; test $(wc -l < log) -eq 2" }');
    await site.apply();
    const [first, second] = site.logged().map(Number);
    expect(second - first).toBeGreaterThanOrEqual(2);
  });

  test("asks over HTTP and TCP until the answer is right", async ({ onTestFinished }) => {
    let requests = 0;
    const server = createServer((request, response) => {
      if (request.url === "/teapot") response.writeHead(418).end();
      else response.end(++requests < 3 ? "mode: starting" : "mode: leader");
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const { port } = server.address() as AddressInfo;
    const check = (name: string, kind: string, body: string) =>
      `verify "${name}" {\ninterval = "50ms"\ntimeout = var.patience\n${kind} {\n${body}\n}\n}\n`;
    const url = `http://127.0.0.1:${port}`;
    const site = new Site(
      'variable "patience" { default = "1m" }\n' +
        check("body", "http", `url = "${url}/"\nbody_matches = "mode: (leader|follower)"`) +
        check("status", "http", `url = "${url}/teapot"\nstatus = 418`) +
        check("port", "tcp", `host = "127.0.0.1"\nport = ${port}`),
    );
    expect((await site.apply()).verified).toHaveLength(3);
    expect(requests).toBe(3);
    site.edit("status = 418", "");
    const { code, stderr } = await site.run("verify -target=verify.status -var=patience=2s");
    expect(code).toBe(1);
    expect(stderr).toMatch(/verify\.status failed[\s\S]*418/);
  });

  test.each([
    ["", /One of "inline", "command", "http", "tcp"/],
    ['command = "true"\ninline = ["true"]', /Only one of/],
    ['inline = ["true"]', /connection/],
  ])("with %j is refused", async (body, message) => {
    const { code, stderr } = await new Site(`verify "v" {\n${body}\n}`).run("validate");
    expect(code).toBe(1);
    expect(stderr).toMatch(message);
  });
});

needs("sshd")("a check on a host", () => {
  const hosts = sharedHosts(2);

  test("reads a run's results, and alone it checks the current state and changes nothing", async () => {
    const site = new Site(`
      variable "patience" { default = "1m" }
      ${machines(hosts, "node")}
      provisioner "remote-exec" "start" {
        resource = terraform_data.node
        inline   = ["echo $$ | tee service > $STEMFORM_OUTPUT/pid"]
      }
      verify "running" {
        resource = terraform_data.node
        inline   = ["grep -x \${provisioner.start[count.index].output.pid} service"]
        timeout  = var.patience
      }`);
    expect((await site.apply()).verified).toHaveLength(2);
    const state = site.read("terraform.tfstate");
    site.edit("echo $$", "echo edited $$");
    site.edit("count = 2", "count = 3");
    site.edit("[count.index]\n", "[count.index % 2]\n");
    await site.ok("verify -target=verify.running[0] -target=verify.running[1]");
    site.edit("count = 3", "count = 2");
    rmSync(pathOn(hosts, 1, "service"));
    const failed = await site.run("verify -var=patience=5s -junit-xml=checks.xml");
    expect(failed.code).toBe(1);
    expect(failed.stderr).toContain(`verify.running[1] failed on ${hosts.hosts[1].address}`);
    expect(site.read("checks.xml")).toContain('tests="2" failures="1"');
    expect(site.read("terraform.tfstate")).toBe(state);
  });
});
