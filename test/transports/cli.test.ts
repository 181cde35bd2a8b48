import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { isRunning, kill } from "../rig/processes.ts";
import { project } from "../rig/project.ts";
import { CAN_ADD_USERS, type Hosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { eventually, hostsFor, scratch, UNTIL_DOWN } from "./harness.ts";

function connection(rig: Hosts, index = 0, more = "") {
  return `connection {
    host        = "${rig.hosts[index].address}"
    port        = ${rig.hosts[index].port}
    user        = "${rig.user}"
    private_key = file("${rig.privateKeyPath}")
    ${more}
  }`;
}

/** Away from the developer's own ~/.ssh and agent. */
async function configured(text: string, files = {}) {
  const made = await project({ "main.tf": text, ...files });
  Object.assign(made.env, { HOME: made.dir, SSH_AUTH_SOCK: undefined });
  return made;
}

const machine = (body: string) => `resource "terraform_data" "machine" {\n${body}\n}\n`;
const named = (name: string, body: string) =>
  `provisioner "remote-exec" "${name}" {\nresource = terraform_data.machine\n${body}\n}\n`;

/** Every file and folder, with its mode and content. */
function tree(folder: string) {
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .sort()
    .map((name) => {
      const stat = statSync(join(folder, name));
      return [name, (stat.mode & 0o777).toString(8), stat.isFile() ? readFileSync(join(folder, name), "latin1") : null];
    });
}

needs("sshd", "tofu")("stock provisioners", () => {
  test("leave the same files on a host as OpenTofu's, and no script", async () => {
    const scripts = scratch();
    const rig = await hostsFor(2);
    const upload = (from: string, to: string) => `provisioner "file" {\n${from}\ndestination = "${to}"\n}`;
    const steps = `
      provisioner "remote-exec" {
        inline = ["mkdir into contents slash", "echo old >kept; chmod 600 kept", "false", "[ -t 0 ] && [ -t 2 ] && echo $TERM $(stty size) >terminal"]
      }
      ${upload('content = "é\\r\\n"', "it's plain")}
      ${upload('content = ""', "empty")}
      ${upload('content = "new"', "kept")}
      ${upload('source = "run.sh"', "slash/")}
      ${upload('source = "site"', "into")}
      ${upload('source = "site/"', "contents")}
      ${upload('source = "site"', "renamed")}
      provisioner "remote-exec" {
        scripts = ["run.sh", "plain.sh"]
      }
      provisioner "remote-exec" {
        inline     = ["exit 3", "touch never"]
        on_failure = continue
      }
      provisioner "file" {
        content     = "x"
        destination = "into"
      }`;
    const files = {
      "run.sh": "#!/bin/bash -u\necho $- ${BASH_VERSION:+bash} >ran\n",
      "plain.sh": "echo second >>ran",
      "site/index": "i",
      "site/.deep/big": randomBytes(70_000),
    };
    const [ours, theirs] = await Promise.all(
      [0, 1].map((index) =>
        configured(machine(connection(rig, index, `script_path = "${scripts}/${index}-%RAND%"`) + steps), files),
      ),
    );
    const results = await Promise.all([ours.tryApply(), theirs.stock("tofu", "apply -auto-approve -no-color")]);
    for (const { code, stderr } of results)
      expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining("Is a directory") });
    expect(tree(rig.hosts[0].home)).toEqual(tree(rig.hosts[1].home));
    expect(existsSync(join(rig.hosts[0].home, "ran"))).toBe(true);
    expect(readdirSync(scripts).filter((name) => name.startsWith("0-"))).toEqual([]);
  });
});

needs("sshd")("named runs over SSH", () => {
  test("a failing command is named, and its secret is nowhere", async () => {
    const temporary = scratch();
    const rig = await hostsFor(1, { environment: { TMPDIR: temporary } });
    const secret = randomBytes(12).toString("hex");
    const app = await configured(
      `variable "token" { sensitive = true }\n${machine(connection(rig))}` +
        named(
          "join",
          `inline = ["printf 'a\\\\033[2Jb\\\\n'", "echo \${var.token} | fold -w 9; echo \${var.token} >&2; exit 7", "touch after"]`,
        ),
    );
    const { code, stdout, stderr } = await app.tryApply({ token: secret });
    expect(code).toBe(1);
    expect(stderr).toContain("exit status 7");
    expect(stdout).toMatch(/ab\n[\s\S]*\(sensitive value\)/);
    expect(stdout + stderr).not.toContain("\x1b");
    const written = tree(app.dir).map(([, , content]) => content);
    for (const piece of [secret.slice(0, 9), secret.slice(9, 18)])
      expect([stdout, stderr, ...written].join()).not.toContain(piece);
    expect(existsSync(join(rig.hosts[0].home, "after"))).toBe(false);
    expect(readdirSync(temporary)).toEqual([]);
  });

  test("a dropped session fails the run, unless it is a reboot", async () => {
    const rig = await hostsFor(1);
    const app = await configured(
      `variable "reboot" {}\n${machine(connection(rig))}${named("restart", `reboot = var.reboot\ninline = ["echo going $((1 + 1))", ${JSON.stringify(UNTIL_DOWN)}]`)}`,
    );
    const applyAndDrop = async (reboot: boolean) => {
      const running = app.spawn(`apply -auto-approve -var=reboot=${reboot}`);
      await running.waitFor("going 2");
      await rig.hosts[0].restart();
      if (reboot) writeFileSync(join(rig.hosts[0].home, "down"), "");
      return running.result;
    };
    expect(await applyAndDrop(false)).toMatchObject({ code: 1, stderr: expect.stringContaining("connection dropped") });
    expect(await applyAndDrop(true)).toMatchObject({ code: 0 });
  });

  test.runIf(CAN_ADD_USERS)(
    "through a bastion and with sudo, the last command starts a daemon that outlives Stemform",
    async () => {
      const rig = await hostsFor(2, { sudoUser: true });
      const app = await configured(
        machine(connection(rig, 1, `bastion_host = "${rig.hosts[0].address}"`)) +
          named(
            "start",
            `sudo = true\ninline = ["id -un >$STEMFORM_OUTPUT/user", ": >beats", "sh -c 'while echo on; do echo >>beats; sleep 0.1; done' & echo $! >pid"]`,
          ) +
          'output "user" { value = provisioner.start.output.user }',
      );
      expect((await app.apply()).ran).toEqual(["provisioner.start"]);
      const read = (name: string) => readFileSync(join(rig.hosts[1].home, name), "utf8");
      onTestFinished(() => kill(read("pid")));
      expect(await app.outputs()).toEqual({ user: "root" });
      expect(rig.hosts[0].logins()).toBe(1);
      const beats = read("beats").length;
      await eventually(() => expect(read("beats").length).toBeGreaterThan(beats + 2));
    },
  );

  test("a host's key is pinned on first use, until the machine is replaced", async () => {
    const rig = await hostsFor(1);
    const app = await configured(
      `variable "step" {}\n${machine(connection(rig))}${named("setup", 'inline = ["echo ${var.step} >>steps"]')}`,
    );
    await app.apply({ step: 1 });
    expect(app.read("terraform.tfstate")).toContain(rig.hosts[0].hostKey);
    await rig.hosts[0].restart({ newKey: true });
    expect(await app.tryApply({ step: 2 })).toMatchObject({ code: 1, stderr: expect.stringMatching(/has\s+changed/) });
    expect((await app.tryApply({ step: 2 })).code).toBe(1);
    await app.apply({ step: 3 }, "-replace=terraform_data.machine");
    expect(readFileSync(join(rig.hosts[0].home, "steps"), "utf8")).toBe("1\n3\n");
    expect(app.read("terraform.tfstate")).toContain(rig.hosts[0].hostKey);
  });

  test("one pinned key among three connects, and a wrong pin fails before the login", async () => {
    const rig = await hostsFor(1, { keyTypes: ["ed25519", "ecdsa", "rsa"] });
    const app = await configured(
      `variable "pin" {}\n${machine(connection(rig, 0, "host_key = var.pin"))}${named("setup", 'inline = ["true"]')}`,
    );
    expect(await app.tryApply({ pin: rig.publicKey })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/host_key\s+expects/),
    });
    expect(rig.log()).not.toContain("publickey");
    expect((await app.apply({ pin: rig.hosts[0].hostKeys[2] })).ran).toEqual(["provisioner.setup"]);
  });
});

describe("local commands", () => {
  test("end with a killed Stemform, but a daemon that one has started does not", async () => {
    const temporary = scratch();
    const daemon = (name: string) => `command = "sleep 300 >/dev/null 2>&1 & echo $! >${name}"`;
    const busy = (name: string) => `command = "sleep 300 & echo $! $$ >${name}; echo $((1 + 1))${name}; wait"`;
    const app = await configured(`
      ${machine(`provisioner "local-exec" { ${daemon("daemon1")} }\nprovisioner "local-exec" { ${busy("stock")} }`)}
      provisioner "local-exec" "daemon" { ${daemon("daemon2")} }
      provisioner "local-exec" "busy" {
        depends_on = [provisioner.daemon]
        ${busy("named")}
      }`);
    const running = app.spawn("apply -auto-approve", { env: { TMPDIR: temporary } });
    await Promise.all([running.waitFor("2stock"), running.waitFor("2named")]);
    const pids = (...names: string[]) => names.flatMap((name) => app.read(name).trim().split(" ").map(Number));
    const daemons = pids("daemon1", "daemon2");
    onTestFinished(() => {
      for (const pid of daemons) kill(pid);
    });
    running.kill("SIGKILL");
    await eventually(() => expect(pids("stock", "named").filter(isRunning)).toEqual([]));
    await eventually(() => expect(readdirSync(temporary).filter((name) => /^\.stemform-/.test(name))).toEqual([]));
    expect(daemons.map(isRunning)).toEqual([true, true]);
  });

  test("100 MB of output fit through a heap that is smaller, and later runs are unaffected", async () => {
    const app = await configured(`
      provisioner "local-exec" "flood" { command = "yes $(printf %01000d 0) | head -c 100000000" }
      provisioner "local-exec" "after" {
        depends_on = [provisioner.flood]
        command    = "touch after"
      }`);
    const { code } = await app.start("sh", ["-c", "stemform apply -auto-approve >/dev/null"], {
      env: { NODE_OPTIONS: "--max-old-space-size=64" },
    }).result;
    expect([code, app.exists("after")]).toEqual([0, true]);
  });
});
