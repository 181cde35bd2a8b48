import { execFileSync, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { needsSeparateHosts, type SeparateHost, separateHost } from "../rig/separate-host.ts";
import { eventually } from "../transports/harness.ts";
import { Site } from "./site.ts";

const PASSWORD = `it's "a" $ecret \\ %p é`;

const machine = (host: SeparateHost, more = "") => `
  variable "password" {
    default   = null
    ephemeral = true
  }
  resource "terraform_data" "node" {
    ${host.connection(`sudo_password = var.password\n${more}`)}
  }`;

/** An upload, commands with and without a terminal, an undo and a check, each of which notes who did it. */
const everyStep = (who: string, folder: string) => `
  provisioner "file" "settings" {
    resource    = terraform_data.node
    ${who}
    source      = "settings"
    destination = "${folder}/settings"
    mode        = "0600"
  }
  provisioner "remote-exec" "plain" {
    resource   = terraform_data.node
    depends_on = [provisioner.settings]
    ${who}
    inline = [
      "test ! -t 1", "cat", "echo plain $(id -un) >>${folder}/log", "echo to-stderr >&2",
      "sha256sum <${folder}/settings | cut -c1-64 >$STEMFORM_OUTPUT/hash",
    ]
    destroy { inline = ["echo undo $(id -un) >>${folder}/log"] }
  }
  provisioner "remote-exec" "terminal" {
    resource   = terraform_data.node
    depends_on = [provisioner.plain]
    ${who}
    pty    = true
    inline = ["test -t 1", "echo terminal $(id -un) >>${folder}/log"]
  }
  verify "check" {
    resource = terraform_data.node
    ${who}
    timeout = "1s"
    inline  = ["echo check $(id -un) >>${folder}/log"]
  }
  output "intact" { value = provisioner.plain.output.hash == filesha256("settings") }`;

const EVERY_BYTE = Buffer.from(Array.from({ length: 100_000 }, (_, n) => n % 256));

const leftOn = (host: SeparateHost) => host.sh("ls -A /tmp; ps -o args= -U deploy,app -C sudo || :");

needsSeparateHosts("setfacl")("sudo", () => {
  test.for([
    { user: "root", rule: "password", sudoers: ["Defaults timestamp_timeout=0, lecture=always"] },
    { user: "root", rule: true, sudoers: ["Defaults requiretty"] },
    { user: "app", rule: "password", sudoers: ["Defaults requiretty, use_pty"], sshd: ["MaxSessions 1"] },
    { user: "app", rule: false, sudoers: ["deploy ALL=(app) NOPASSWD: ALL", "Defaults log_input, log_output"] },
  ] as const)(
    "acts as $user in every kind of step, under sudoers $sudoers.0",
    async ({ user, rule, sudoers, ...more }) => {
      const host = await separateHost({
        ...more,
        users: { deploy: { sudo: rule, password: PASSWORD }, app: { shell: "/usr/sbin/nologin" } },
        sudoers: [...sudoers],
        setUp: `chmod 700 /home/deploy; install -d -m 700 -o ${user} /srv/private`,
      });
      const who = user === "root" ? "sudo = true" : `run_as = "${user}"`;
      const site = new Site(machine(host), { "steps.tf": everyStep(who, "/srv/private"), settings: EVERY_BYTE });
      // It is given even where sudo does not ask, and ends as the content of a file does.
      site.env.TF_VAR_password = `${PASSWORD}\n`;

      const { stdout } = await site.apply();
      expect(stdout).toContain("to-stderr");
      expect(stdout).not.toMatch(/ecret|lecture|privacy/);
      expect(await site.outputs()).toEqual({ intact: true });
      expect(host.sh("stat -c %U /srv/private/settings")).toBe(`${user}\n`);
      expect(await site.plan()).toMatchObject({ empty: true, text: expect.not.stringContaining("Warning") });

      host.sh("echo edited >/srv/private/settings");
      expect((await site.plan()).text).toContain("content changed");

      site.write({ "steps.tf": null });
      await site.apply();
      const steps = ["plain", "terminal", "check", "undo"];
      expect(host.sh("cd /srv/private; ls; cat log")).toBe(`log\n${steps.map((step) => `${step} ${user}\n`).join("")}`);
      await eventually(() => expect(leftOn(host)).toBe(""));
    },
  );

  test("under requiretty a timeout ends the command, and a daemon outlives the apply", async () => {
    const host = await separateHost({ sudoers: ["Defaults requiretty, use_pty"] });
    const site = new Site(`${machine(host)}
      provisioner "remote-exec" "daemon" {
        resource = terraform_data.node
        sudo     = true
        inline   = ["sleep 301 &"]
      }
      provisioner "remote-exec" "slow" {
        resource   = terraform_data.node
        depends_on = [provisioner.daemon]
        sudo       = true
        timeout    = "3s"
        inline     = ["sleep 302"]
      }`);
    expect((await site.tryApply()).stderr).toContain("timed out after 3s");
    await eventually(() => expect(host.sh("ps -A -o args= | grep -E '^(sleep 30|sudo)'")).toBe("sleep 301\n"));
  });

  test("under requiretty, more runs at once than the host allows sessions all start", async () => {
    const host = await separateHost({ sudoers: ["Defaults requiretty"], sshd: ["MaxSessions 2"] });
    const site = new Site(`provisioner "remote-exec" "many" {
      count  = 12
      sudo   = true
      inline = ["test $(id -u) = 0"]
      ${host.connection()}
    }`);
    expect((await site.apply()).ran).toHaveLength(12);
  });

  test("run_as starts in that user's home, and a change of user runs the commands again", async () => {
    const host = await separateHost({ users: { deploy: { sudo: true }, app: {} }, setUp: "chmod 700 /home/deploy" });
    const site = new Site(`${machine(host)}
      variable "user" { type = string }
      provisioner "remote-exec" "where" {
        resource = terraform_data.node
        run_as   = var.user
        file {
          content     = "uploaded"
          destination = "~/note"
        }
        inline = ["echo $(id -un) $HOME $PWD $(cat note) >$STEMFORM_OUTPUT/seen"]
      }
      output "seen" { value = provisioner.where.output.seen }`);
    for (const [user, seen] of [
      ["app", "app /home/app /home/app uploaded"],
      ["deploy", "deploy /home/deploy /home/deploy uploaded"],
    ]) {
      await site.apply({ user });
      expect(await site.outputs()).toEqual({ seen });
    }
    expect((await site.tryApply({ user: "nobody-here" })).stderr).toMatch(/unknown user:? nobody-here/);
  });

  test("a wrong password is tried once by each step, and a missing one is asked for", async () => {
    const host = await separateHost({
      users: { deploy: { sudo: "password", password: PASSWORD } },
      sudoers: ["Defaults logfile=/var/log/sudo.log, loglinelen=0"],
    });
    const site = new Site(`${machine(host)}
      provisioner "remote-exec" "install" {
        resource    = terraform_data.node
        sudo        = true
        retries     = 3
        retry_delay = "1ms"
        inline      = ["touch /ran"]
      }`);
    expect((await site.tryApply()).stderr).toMatch(/password is required.*sudo_password/s);
    site.write({
      "check.tf": `verify "up" {\n${host.connection("sudo_password = var.password")}\nsudo = true\ninline = ["true"]\n}`,
    });
    for (const command of ["apply -auto-approve", "verify"]) {
      expect((await site.run(`${command} -var=password=mistaken`)).stderr).toContain("did not accept sudo_password");
    }
    await eventually(() => expect(host.read("/var/log/sudo.log").match(/1 incorrect password/g)).toHaveLength(2));
    expect(existsSync(host.path("/ran"))).toBe(false);
  });

  test.for(["!requiretty", "requiretty"])("agent = true reaches root and another user, under %s", async (option) => {
    const host = await separateHost({ users: { deploy: { sudo: true }, app: {} }, sudoers: [`Defaults ${option}`] });
    const ways = ["sudo = true", "sudo = true\npty = true", 'run_as = "app"'].map(
      (way, index) => `provisioner "remote-exec" "way${index}" {
        resource = terraform_data.node
        ${way}
        inline = ["ssh-add -L >/tmp/keys${index}"]
      }`,
    );
    const site = new Site([machine(host, "agent = true"), ...ways].join("\n"));
    const socket = site.path("agent");
    const agent = spawn("ssh-agent", ["-D", "-a", socket], { stdio: "ignore" });
    onTestFinished(() => void agent.kill());
    site.env.SSH_AUTH_SOCK = socket;
    await eventually(() =>
      execFileSync("ssh-add", [host.privateKeyPath], { env: site.environment(), stdio: "ignore" }),
    );
    await site.apply();
    expect(host.sh("cat /tmp/keys?").split(host.publicKey)).toHaveLength(4);
  });
});

test.each([
  ['provisioner "local-exec" "x" {\ncommand = "true"\nrun_as = "app"\n}', /Invalid run_as.*type = "local"/s],
  ['verify "x" {\ncommand = "true"\nrun_as = "app"\n}', /Invalid run_as.*type = "local"/s],
  ['verify "x" {\ninline = ["true"]\nrun_as = ""\nconnection { type = "local" }\n}', /Invalid run_as.*use null/s],
  ['verify "x" {\ninline = ["true"]\nconnection {\ntype = "local"\nsudo_password = "a\\nb"\n}\n}', /must be one line/],
])("%j is refused", async (main, message) => {
  expect(await new Site(main).run("validate")).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
});
