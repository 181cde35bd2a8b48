import { expect, test } from "vitest";
import { project } from "../rig/project.ts";
import { needsSeparateHosts, separateHost } from "../rig/separate-host.ts";
import { tool } from "../rig/tools.ts";

const SERVICE = `
  variable "login" {}
  variable "machine" {}
  provisioner "remote-exec" "service" {
    resource   = [var.machine]
    connection = var.login
    connection { user = "second" }
    inline = ["id -un >>/tmp/log"]
    destroy { inline = ["echo undone >>/tmp/log"] }
  }
  verify "service" {
    depends_on = [provisioner.service]
    connection = var.login
    inline     = ["echo checked by $(id -un) >>/tmp/log"]
  }`;

needsSeparateHosts("busybox")("a connection", () => {
  test("is a value that a module takes, and a block beside it overrides", async () => {
    const host = await separateHost({ users: { first: {}, second: {} }, setUp: "install -m 666 /dev/null /tmp/log" });
    const work = await project({
      "service/main.tf": SERVICE,
      "main.tf": `
        resource "terraform_data" "address" { input = "${host.address}" }
        locals {
          login = merge({ ${host.connectionArguments()} }, { host = terraform_data.address.output, password = null })
        }
        resource "terraform_data" "machine" {
          connection = local.login
          provisioner "remote-exec" { inline = ["id -un >>/tmp/log"] }
          provisioner "remote-exec" {
            connection = { user = "root" }
            inline     = ["id -un >>/tmp/log"]
          }
        }
        module "service" {
          source  = "./service"
          login   = sensitive(local.login)
          machine = { id = terraform_data.machine.id }
        }`,
    });
    await work.ok("init");
    const { stdout, stderr } = await work.apply();
    expect(stdout + stderr).not.toContain("Warning");
    expect((await work.ok("inventory")).stdout).toContain(host.address);
    await work.destroy();
    expect(host.read("/tmp/log")).toBe("first\nroot\nsecond\nchecked by first\nundone\n");
    expect(work.read("terraform.tfstate.backup")).not.toContain("PRIVATE KEY");
  });

  test("goes through proxy_command, also to a bastion and after the block is gone", async () => {
    const bastion = await separateHost({ bastion: true });
    const inner = await separateHost({ behind: bastion });
    const relay = `proxy_command = "echo %r@%h:%p >>asked; exec nsenter --net -t ${bastion.pid} ${tool("busybox")} nc %h %p"`;
    const direct = inner.connection(relay).replace(/^bastion_.*\n/gm, "");
    const run = (name: string, connection: string) => `
      provisioner "remote-exec" "${name}" {
        ${connection}
        inline = ["touch ${name}"]
        destroy { inline = ["rm ${name}"] }
      }`;
    const work = await project({
      "main.tf": run("direct", direct) + run("jumped", inner.connection(relay)),
      ".ssh/id_ed25519": inner.privateKey,
    });
    work.env.HOME = work.dir;
    await work.apply();
    expect(work.read("asked").trim().split("\n").sort()).toEqual(
      [bastion, inner].map(({ address, port }) => `deploy@${address}:${port}`).sort(),
    );
    work.write({ "main.tf": run("jumped", inner.connection(relay)) });
    await work.apply();
    expect(inner.sh("ls /home/deploy")).toBe("jumped\n");
  });

  test("waits for a proxy_command that is slow to start, also in a check and a drift read", async () => {
    const host = await separateHost();
    const connection = host.connection(`proxy_command = "sleep 6; exec ${tool("busybox")} nc %h %p"`);
    const work = await project({
      "main.tf": `
        provisioner "file" "settings" {
          ${connection}
          content     = "x"
          destination = "settings"
        }
        verify "up" {
          ${connection}
          inline  = ["true"]
          timeout = "1s"
        }`,
    });
    await work.apply();
    host.sh("rm /home/deploy/settings");
    const [plan, checks] = await Promise.all([work.ok("plan"), work.ok("verify")]);
    expect(plan.stdout).toContain("is gone");
    expect(checks.stdout).toContain("1 passed");
  });

  test("keeps a sensitive proxy_command out of the state, and masks it in a failure", async () => {
    const host = await separateHost();
    const work = await project({
      "main.tf": `
        variable "token" { sensitive = true }
        provisioner "remote-exec" "a" {
          ${host.connection(`timeout = "1s"\nproxy_command = "./tunnel \${var.token} %h %p"`)}
          inline = ["true"]
        }`,
      tunnel: `#!/bin/sh\n[ $1 = valid-token ] || { echo "$1 has expired" >&2; exit 1; }\nexec ${tool("busybox")} nc $2 $3`,
    });
    const { stderr } = await work.tryApply({ token: "stale-token" });
    expect(stderr).toMatch(/failed: \(sensitive value\) has expired/);
    work.write({ "main.tf": work.read("main.tf").replace('"1s"', '"1m"') });
    await work.apply({ token: "valid-token" });
    expect(work.read("terraform.tfstate")).not.toContain("-token");
  });

  test("with new_host_key follows a reinstall, for every run on the machine, and no later change", async () => {
    const host = await separateHost();
    const reinstall = "rm /etc/ssh/ssh_host_*";
    const work = await project({
      "main.tf": `
        resource "terraform_data" "machine" {
          ${host.connection()}
        }
        provisioner "remote-exec" "by_address" {
          ${host.connection()}
          inline = ["true"]
          destroy { inline = ["touch undone"] }
        }
        provisioner "remote-exec" "reinstall" {
          resource     = terraform_data.machine
          depends_on   = [provisioner.by_address]
          sudo         = true
          reboot       = true
          new_host_key = true
          inline       = ["${reinstall}", "reboot", "sleep 60"]
        }
        provisioner "file" "after" {
          resource    = terraform_data.machine
          depends_on  = [provisioner.reinstall]
          content     = "x"
          destination = "after"
        }`,
    });
    const oldKey = host.hostKey;
    await work.apply();
    expect(host.hostKey).not.toBe(oldKey);
    expect(work.read("terraform.tfstate")).not.toContain(oldKey);
    expect((await work.run("plan -detailed-exitcode")).code).toBe(0);
    expect((await work.apply({}, "-replace=provisioner.by_address")).ran).toEqual(["provisioner.by_address"]);

    host.sh(reinstall);
    await host.powerCut();
    await host.start();
    const refused = await work.tryApply({}, "-replace=provisioner.reinstall");
    expect(refused).toMatchObject({ code: 1, ran: [], stderr: expect.stringContaining("has changed") });
  });

  test("without new_host_key names it during the wait, and passes if the old key comes back", async () => {
    const host = await separateHost({ setUp: "mkdir /root/keys" });
    const work = await project({
      "main.tf": `provisioner "remote-exec" "restart" {
        ${host.connection()}
        sudo   = true
        reboot = true
        inline = ["mv /etc/ssh/ssh_host_* /root/keys", "reboot", "sleep 60"]
      }`,
    });
    const applying = work.spawn("apply -auto-approve");
    await applying.waitFor(/has changed.*set new_host_key = true/);
    // sshd may answer a moment before the rig knows that the host is up.
    await expect.poll(() => host.sh("mv /root/keys/* /etc/ssh"), { timeout: 60_000 }).toBe("");
    await host.powerCut();
    await host.start();
    expect(await applying.result).toMatchObject({ code: 0 });
  });

  test("waits for the key of a machine that this apply made, and not for that of an old one", async () => {
    const host = await separateHost({ users: { deploy: { authorized: false } } });
    const machine = 'module "machine" { source = "./machine" }';
    const run = (name: string) => `
      provisioner "remote-exec" "${name}" {
        resource = [module.machine.host]
        ${host.connection()}
        inline = ["true"]
      }`;
    const work = await project({
      "machine/main.tf": 'resource "terraform_data" "a" {}\noutput "host" { value = { id = terraform_data.a.id } }',
      "main.tf": machine + run("first"),
    });
    await work.ok("init");
    const applying = work.spawn("apply -auto-approve");
    await applying.waitFor("did not accept private_key");
    await new Promise((resolve) => setTimeout(resolve, 3000));
    host.sh("cp /root/.ssh/authorized_keys /home/deploy/.ssh/");
    expect(await applying.result).toMatchObject({ code: 0 });

    host.sh(": >/home/deploy/.ssh/authorized_keys");
    work.write({ "main.tf": machine + run("first") + run("second") });
    const { stderr } = await work.tryApply();
    expect(stderr).toContain("did not accept private_key");
    expect(stderr).not.toContain("tried for");
  });
});

test("a connection's value is a string in .tf.json, and may be a map or null", async () => {
  const work = await project({
    "main.tf.json": JSON.stringify({
      locals: { login: '${tomap({ type = "local", port = "22" })}', none: null },
      provisioner: {
        "remote-exec": { a: { connection: "${local.login}", inline: ["touch a"] } },
        "local-exec": { b: { connection: "${local.none}", command: "touch b" } },
      },
    }),
  });
  await work.apply();
  expect(["a", "b"].map((name) => work.exists(name))).toEqual([true, true]);
});

test.each([
  ['connection = merge({ host = "a", privatekey = "k" })', /"privatekey" is not an argument.*"private_key"/],
  ['connection = sensitive({ host = "a", hunter2 = "k" })', /One attribute of this sensitive value/],
  ['connection = "a"', /must be an object/],
  ['connection = merge({ host = "a", port = "ssh" })', /"port" does not suit/],
  ['connection = merge({ host = "a", port = 70000 })', /from 0 to 65535/],
  ['connection = merge({ user = "a" })', /Missing connection host/],
  ["connection = null", /Missing connection/],
  ['connection = { host = "a", proxy_host = "b", proxy_command = "c" }', /Only one of "proxy_command"/],
  ['connection = { host = "a" }\nnew_host_key = true', /Set reboot = true/],
])("%j is refused with its line", async (lines, message) => {
  const work = await project({ "main.tf": `provisioner "remote-exec" "a" {\ninline = ["true"]\n${lines}\n}` });
  const { code, stderr } = await work.run("validate");
  expect(code).toBe(1);
  expect(stderr.replace(/\s+/g, " ")).toMatch(message);
  expect(stderr).toMatch(/main\.tf line \d/);
});

test("the inventory gives Ansible a proxy_command, unless it is sensitive", async () => {
  const machine = (name: string, command: string) =>
    `resource "terraform_data" "${name}" {\nconnection = { host = "${name}", proxy_command = ${command} }\n}\n`;
  const work = await project({
    "main.tf": machine("a", '"tunnel %h %p"') + machine("b", 'sensitive("tunnel --token")'),
  });
  await work.apply();
  const { stdout } = await work.ok("inventory");
  expect(stdout).toContain("-o 'ProxyCommand=tunnel %h %p'");
  expect(stdout).not.toContain("--token");
});

test("fmt -upgrade leaves a value that has a block beside it", async () => {
  const text = `verify "a" {\n  inline     = ["true"]\n  connection = { host = "a" }\n\n  connection {\n    user = "b"\n  }\n}\n`;
  const work = await project({ "main.tf": text });
  await work.ok("fmt -upgrade");
  expect(work.read("main.tf")).toBe(text);
  await work.ok("validate");
});
