import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { type Hosts, startHosts, type TestHost } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { providerFor, REQUIRED, TOOLS, under } from "./rig.ts";

const read = (host: TestHost, name: string) =>
  existsSync(join(host.home, name)) ? readFileSync(join(host.home, name), "utf8") : "";
const PATIENT = { timeout: 120_000, interval: 50 };

needs(
  "sshd",
  "terraform",
  "tofu",
)("logical_mutate", () => {
  let rig: Hosts;
  let host: TestHost;
  beforeAll(async () => {
    rig = await startHosts(1);
    host = rig.hosts[0];
  });
  afterAll(() => rig.stop());

  test.for(TOOLS)("a failure is told with its command and output, and planned again, under %s", async (name) => {
    const log = `failure-${name}`;
    const project = await under(name, {
      "main.tf": `${providerFor(rig, 'sudo_password = "sesame-open"')}
        variable "release" {}
        resource "logical_mutate" "app" {
          host        = "${host.address}"
          environment = { TOKEN = "hunter2-hunter2" }
          inline      = [
            "echo \${var.release} >> ${log}", "echo using $TOKEN", "echo sesame-\\"\\"open", "test \${var.release} != bad",
          ]
          destroy { inline = ["echo undone >> ${log}"] }
        }`,
    });
    const failedCreate = await project.tryApply({ release: "bad" });
    expect(failedCreate.code).toBe(1);
    expect(failedCreate.text).toContain(`Mutation failed on ${host.address}`);
    expect(failedCreate.text).toContain(
      "Failed at: test bad != bad It printed: using (sensitive value) (sensitive value)",
    );
    await project.apply({ release: "v1" });
    expect((await project.tryApply({ release: "bad" })).code).toBe(1);
    // The arguments are again those of the last success, but the host is not as that left it.
    expect((await project.apply({ release: "v1" })).text).toMatch(/status += "failed" -> "done"/);
    expect(read(host, log)).toBe("bad\nv1\nbad\nv1\n");
    expect(project.stateText()).not.toContain("sesame-open");
  });

  test.for(TOOLS)("a dead machine can be replaced, but its undo is not dropped otherwise, under %s", async (name) => {
    const own = await startHosts(2);
    onTestFinished(own.stop);
    const [old, next] = own.hosts;
    const project = await under(name, {
      "main.tf": `${providerFor(own, 'timeout = "1s"')}
        variable "host" {}
        resource "logical_mutate" "app" {
          host       = var.host
          machine_id = "machine at \${var.host}"
          file {
            content     = "up"
            destination = "service"
          }
          destroy { inline = ["rm service"] }
        }`,
    });
    await project.apply({ host: old.address });
    await old.stop();
    const removal = await project.tryApply({ host: old.address }, "-destroy");
    expect(removal.code).toBe(1);
    expect(removal.text).toContain(`Undo failed on ${old.address}`);
    const replacement = await project.apply({ host: next.address });
    expect(replacement.text).toContain("could not be checked for drift");
    expect(replacement.text).toContain(`Undo was skipped on ${old.address}`);
    expect(read(next, "service")).toBe("up");
  });

  test("nothing is sent to a host whose key has changed, until the provider lists the key", async () => {
    const own = await startHosts(1);
    onTestFinished(own.stop);
    const [machine] = own.hosts;
    const configuration = (more = "") => `${providerFor(own, more)}
      variable "release" {}
      resource "logical_mutate" "app" {
        host   = "${machine.address}"
        inline = ["echo \${var.release} >> log"]
      }`;
    const project = await under("terraform", { "main.tf": configuration() });
    await project.apply({ release: "v1" });
    await machine.restart({ newKey: true });
    expect((await project.tryApply({ release: "v2" })).text).toContain("give the mutation a new machine_id");
    expect(read(machine, "log")).toBe("v1\n");
    project.folder.write({
      "main.tf": configuration('known_hosts_file = "known"'),
      known: `[${machine.address}]:${machine.port} ${machine.hostKey}\n`,
    });
    await project.apply({ release: "v2" });
    expect(read(machine, "log")).toBe("v1\nv2\n");
  });

  test("on this machine: edits that run nothing, inputs that turn out the same, and an undo whose script is gone", async () => {
    const configuration = (timeout: string) => `${REQUIRED}
      resource "terraform_data" "source" { input = { same = "value", other = "${timeout}" } }
      resource "logical_mutate" "app" {
        timeout  = "${timeout}"
        triggers = terraform_data.source.output.same
        inline   = ["echo ran $TF_PLUGIN_MAGIC_COOKIE >> log", "echo grüß > $STEMFORM_OUTPUT/word"]
        file {
          source      = "secret.txt"
          destination = "copy.txt"
        }
        destroy { script = "undo.sh" }
      }
      output "word" { value = logical_mutate.app.output.word }`;
    const project = await under("tofu", {
      "main.tf": configuration("1m"),
      "undo.sh": "echo first undo >> log",
      "secret.txt": "only on disk",
    });
    expect((await project.apply()).text).toContain('word = "grüß"');
    expect(project.stateText()).not.toContain("only on disk");
    const { id } = project.mutations().app;
    project.folder.write({ "main.tf": configuration("2m"), "undo.sh": "\ufeffecho second undo >> log\r\n" });
    await project.apply();
    expect(project.mutations().app).toMatchObject({ id, timeout: "2m" });
    await project.ok("taint", "logical_mutate.app");
    project.folder.write({ "main.tf": REQUIRED, "undo.sh": null });
    await project.apply();
    expect(project.folder.read("log")).toBe("ran\nsecond undo\n");
  });

  test.for(TOOLS)("an interrupt ends the command on the host, under %s", async (name) => {
    const project = await under(name, {
      "main.tf": `${providerFor(rig)}
        resource "logical_mutate" "slow" {
          host   = "${host.address}"
          inline = "echo $$ > pid-${name}; exec sleep 600"
        }`,
    });
    const applying = project.start("apply", ["-auto-approve"], true);
    await vi.waitFor(() => expect(read(host, `pid-${name}`)).toMatch(/\n/), PATIENT);
    process.kill(-Number(applying.pid), "SIGINT");
    const { code, stdout, stderr } = await applying.result;
    expect(code).not.toBe(0);
    expect(stdout + stderr).toContain(`Mutation failed on ${host.address}`);
    await vi.waitFor(() => expect(existsSync(`/proc/${read(host, `pid-${name}`).trim()}/cwd`)).toBe(false), PATIENT);
  });

  test("the plugin ends its commands and itself when Terraform is killed", async () => {
    const project = await under("terraform", {
      "main.tf": `${REQUIRED}resource "logical_mutate" "slow" { inline = "echo $$ > pid; exec sleep 600" }`,
      "sockets/.keep": "",
    });
    project.folder.env.PLUGIN_UNIX_SOCKET_DIR = "sockets";
    const applying = project.start("apply", ["-auto-approve"]);
    await vi.waitFor(() => expect(project.folder.read("pid")).toMatch(/\n/), PATIENT);
    expect(readdirSync(project.folder.path("sockets"))).toHaveLength(2);
    applying.kill("SIGKILL");
    await vi.waitFor(() => {
      expect(existsSync(`/proc/${project.folder.read("pid").trim()}/cwd`)).toBe(false);
      expect(readdirSync(project.folder.path("sockets"))).toEqual([".keep"]);
    }, PATIENT);
  });

  test("bad arguments are refused with their line", async () => {
    const project = await under("terraform", {
      "main.tf": `${REQUIRED}
        provider "logical" {
          alias = "windows"
          type  = "winrm"
        }
        resource "logical_noop" "other" { provider = logical.windows }
        resource "logical_mutate" "app" {
          host    = ""
          timeout = "soon"
          file {
            content     = "x"
            destination = "x"
            mode        = "rwx"
          }
          destroy {
            inline     = ["true"]
            on_failure = "ignore"
          }
        }
        data "logical_verify" "web" {
          hosts = ["127.0.0.1", "127.0.0.2"]
          http { url = "http://localhost/" }
        }`,
    });
    const { diagnostics } = JSON.parse((await project.run("validate", "-json")).stdout);
    const found = diagnostics.map(({ summary, snippet }) => `${summary}: ${snippet.code.trim().replace(/ +/g, " ")}`);
    expect(found.sort()).toEqual([
      'Invalid host argument: host = ""',
      'Invalid mode argument: mode = "rwx"',
      'Invalid on_failure argument: on_failure = "ignore"',
      'Invalid timeout argument: timeout = "soon"',
      'Invalid url argument: http { url = "http://localhost/" }',
      'WinRM is not supported: type = "winrm"',
    ]);
  });

  test.for(TOOLS)("expect adopts, notices drift and follows a rotated output, under %s", async (name) => {
    const [log, token] = [`expect-${name}`, `token-${name}`];
    const project = await under(name, {
      "main.tf": `${providerFor(rig)}
        resource "logical_mutate" "app" {
          host   = "${host.address}"
          inline = ["echo ran >> ${log}", "test -e ${log}.broken || echo made > ${token}"]
          expect {
            inline = ["cat ${token} > $STEMFORM_OUTPUT/token"]
            adopt  = true
          }
        }
        output "token" { value = logical_mutate.app.output.token }`,
    });
    writeFileSync(join(host.home, token), "found\n");
    expect((await project.apply()).text).toMatch(/Adopted without running.*token = "found"/);
    writeFileSync(join(host.home, token), "rotated\n");
    expect((await project.apply()).text).toContain('Outputs: token = "rotated"');
    expect(read(host, log)).toBe("");
    rmSync(join(host.home, token));
    writeFileSync(join(host.home, `${log}.broken`), "");
    const { text, code } = await project.tryApply();
    expect(code).toBe(1);
    expect(text).toMatch(/expect failed: exit status 1: cat: .*No such file/);
    expect(text).toContain("its expect block does not hold after the run");
    expect(read(host, log)).toBe("ran\n");
  });

  test("a named provisioner takes over from Terraform's mutation without running anything", async () => {
    const body = `
      inline = ["echo ran >> moved-log", "cp moved.conf $STEMFORM_OUTPUT/conf"]
      file {
        content     = "port 80"
        destination = "moved.conf"
      }
      destroy { inline = ["echo undone >> moved-log"] }`;
    const project = await under("terraform", {
      "main.tf": `${providerFor(rig)}
        resource "logical_mutate" "web" {
          host = "${host.address}"
          ${body}
        }
        output "conf" { value = logical_mutate.web.output.conf }`,
    });
    await project.apply();
    project.switchTo("stemform");
    project.folder.write({
      "main.tf": `${REQUIRED}
        removed {
          from = logical_mutate.web
          lifecycle { destroy = false }
        }
        provisioner "remote-exec" "web" {
          ${body}
          expect {
            inline = ["cp moved.conf $STEMFORM_OUTPUT/conf"]
            adopt  = true
          }
          connection {
            host        = "${host.address}"
            port        = ${host.port}
            user        = "${rig.user}"
            private_key = file("${rig.privateKeyPath}")
          }
        }
        output "conf" { value = provisioner.web.output.conf }`,
    });
    expect((await project.apply()).text).toMatch(/will be adopted.*conf = "port 80"/);
    expect((await project.plan()).code).toBe(0);
    expect(read(host, "moved-log")).toBe("ran\n");
    await project.apply({}, "-destroy");
    expect(read(host, "moved-log")).toBe("ran\nundone\n");
  });
});
