import { afterAll, beforeAll, expect, test } from "vitest";
import { needsSeparateHosts, type SeparateHost, startSeparateHost } from "../rig/separate-host.ts";
import { Site } from "./site.ts";

needsSeparateHosts()("a fleet behind a bastion", () => {
  let bastion: SeparateHost;
  let hosts: Record<string, SeparateHost>;
  beforeAll(async () => {
    bastion = await startSeparateHost({ bastion: true });
    const started = ["a", "b", "c"].map(async (key) => [key, await startSeparateHost({ behind: bastion })]);
    hosts = Object.fromEntries(await Promise.all(started));
  });
  afterAll(() => Promise.all([...Object.values(hosts ?? {}), bastion].map((host) => host?.stop())));

  const fleet = () => `locals {
    hosts = {
      ${Object.entries(hosts)
        .map(([key, host]) => `${key} = { login = {\n${host.connectionArguments()}\n} }`)
        .join("\n")}
    }
  }`;
  const onEach = (script: string) => Object.values(hosts).map((host) => host.sh(script));

  test("moves from null_resource to named provisioners with adopt, and no command runs", async () => {
    const site = new Site(`${fleet()}
      resource "null_resource" "app" {
        for_each   = local.hosts
        connection = each.value.login
        provisioner "file" {
          content     = "name=\${each.key}\\n"
          destination = "app.conf"
        }
        provisioner "remote-exec" { inline = ["echo install >> history", "echo token-\${each.key} > token"] }
      }`);
    await site.apply();
    site.write({
      "main.tf": `${fleet()}
        removed {
          from = null_resource.app
          lifecycle { destroy = false }
        }
        module "app" {
          source = "./app"
          hosts  = local.hosts
        }
        output "tokens" { value = module.app.tokens }`,
      "app/main.tf": `variable "hosts" {}
        provisioner "remote-exec" "app" {
          for_each   = var.hosts
          connection = each.value.login
          inline     = ["echo install >> history", "echo token-\${each.key} > token"]
          file {
            content     = "name=\${each.key}\\n"
            destination = "app.conf"
          }
          expect {
            inline = ["cp token $STEMFORM_OUTPUT/"]
            adopt  = true
          }
          destroy { inline = ["echo uninstall >> history"] }
          rollout { batch = 1 }
        }
        provisioner "remote-exec" "join" {
          for_each   = var.hosts
          connection = each.value.login
          when       = once
          triggers   = provisioner.app[each.key].id
          inline     = ["echo join >> history"]
          expect {
            inline = ["grep -q \${provisioner.app[each.key].output.token} token"]
            adopt  = true
          }
        }
        output "tokens" { value = [for run in provisioner.app : run.output.token] }`,
    });
    const written = () => onEach("stat -c %y /home/deploy/app.conf /home/deploy/token; cat /home/deploy/history");
    const before = written();
    const { runs, text } = await site.plan();
    expect(Object.values(runs)).toEqual(Array(6).fill("will be adopted"));
    expect(text).toContain("Runs: 6 to adopt.");
    const { stdout, stderr } = await site.apply({}, "-report=report.html");
    expect(stdout).toContain("Runs: 6 adopted.");
    expect(stdout + stderr).not.toContain("files that differ");
    expect(site.read("report.html")).toContain("adopted");
    expect(written()).toEqual(before);
    expect(JSON.parse((await site.ok("output -json tokens")).stdout)).toEqual(["token-a", "token-b", "token-c"]);
    expect((await site.plan()).empty).toBe(true);

    hosts.b.sh("echo edited > /home/deploy/app.conf");
    expect((await site.plan()).runs['module.app.provisioner.app["b"]']).toBe("will run again");
    await site.destroy();
    expect(onEach("cat /home/deploy/history")).toEqual(Array(3).fill("install\nuninstall\n"));
  });

  test("a nightly plan notices an account, a line, a service and a dead host, and apply repairs each alone", async () => {
    const block = (name: string, inline: string, probe: string) => `
      provisioner "remote-exec" "${name}" {
        for_each   = var.hosts
        connection = each.value.login
        sudo       = true
        inline     = <<-EOT
          #!/bin/bash
          set -euo pipefail
          echo ${name} >> /var/log/runs
          ${inline}
        EOT
        expect { inline = ["${probe}"] }
      }`;
    const site = new Site(
      `${fleet()}
      module "base" {
        source = "./base"
        hosts  = local.hosts
      }`,
      {
        "base/main.tf": `variable "hosts" {}
          ${block("account", "id app || useradd app", "id app")}
          ${block("line", "sed -i '/ db$/d' /etc/hosts; echo '127.0.0.5 db' >> /etc/hosts", "grep ' db$' /etc/hosts; grep -qx '127.0.0.5 db' /etc/hosts")}
          ${block("service", "setsid sleep 3600 >/dev/null 2>&1 & echo $! > /run/app.pid", "grep -q '^State:.[SRD]' /proc/$(cat /run/app.pid)/status")}`,
      },
    );
    const nightly = () => site.run("plan -detailed-exitcode -require-hosts");
    await site.apply();
    const logins = hosts.a.logins();
    expect((await nightly()).code).toBe(0);
    expect(hosts.a.logins()).toBe(logins + 1);

    onEach(": > /var/log/runs");
    hosts.a.sh("userdel app");
    hosts.b.sh("sed -i 's/127.0.0.5 db/127.0.0.9 db/' /etc/hosts");
    hosts.c.sh("kill $(cat /run/app.pid)");
    const drifted = await nightly();
    expect(drifted.code).toBe(2);
    expect(drifted.stdout).toContain("no such user");
    expect(drifted.stdout).toContain("#   127.0.0.9 db");
    await site.apply();
    expect(onEach("cat /var/log/runs")).toEqual(["account\n", "line\n", "service\n"]);
    expect((await nightly()).code).toBe(0);

    hosts.a.sh("userdel app");
    await hosts.c.powerCut();
    const dead = await nightly();
    expect(dead.code).toBe(1);
    expect(dead.stderr.match(/Error: .*/g)).toEqual([`Error: ${hosts.c.address}:${hosts.c.port} could not be read`]);
    expect(dead.stdout).toContain('module.base.provisioner.account["a"] will run again');
    const lenient = await site.plan();
    expect(Object.keys(lenient.runs)).toEqual(['module.base.provisioner.account["a"]']);
    expect(lenient.text.match(/Warning: .*/g)).toEqual(["Warning: An expect block could not be tried"]);

    site.edit(/expect \{.*/g, "", "base/main.tf");
    expect((await site.plan()).text).not.toContain("Warning");
    expect((await nightly()).code).toBe(1);
  });
});
