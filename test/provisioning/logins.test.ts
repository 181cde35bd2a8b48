import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, createServer, type Server } from "node:net";
import { join } from "node:path";
import ssh2 from "ssh2";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { project } from "../rig/project.ts";
import { needsSeparateHosts, type SeparateHost, separateHost, startSeparateHost } from "../rig/separate-host.ts";
import { makeKey } from "../rig/sshd.ts";
import { tool } from "../rig/tools.ts";

const RELOAD = `before=$(ls -l --full-time /run/sshd.pid); kill -s HUP $(cat /run/sshd.pid)
  until [ -s /run/sshd.pid ] && [ "$(ls -l --full-time /run/sshd.pid)" != "$before" ]; do sleep 0.05; done`;

const inside = (connection: string, ...steps: string[]) =>
  `resource "terraform_data" "machine" {\n${connection}\n${steps.join("\n")}\n}`;
const remote = (command: string) => `provisioner "remote-exec" { inline = ${JSON.stringify([command])} }`;
const oneLine = (text: string) => text.replace(/[\s│]+/g, " ");

/** A `local-exec` that changes the host as root, behind Stemform's back. */
const behindItsBack = (host: SeparateHost, script: string) => `provisioner "local-exec" {
  interpreter = ["nsenter", "--target=${host.pid}", "--all", "--root", "--wd", "/bin/sh", "-ec"]
  command     = ${JSON.stringify(script)}
}`;

needsSeparateHosts("busybox")("a step sees the host as a new login would", () => {
  test.for([
    ["a new group", "groupadd docker; usermod -aG docker deploy", "id -Gn | grep -qw docker", 2],
    ["a limit", "echo 'deploy hard nofile 777' >/etc/security/limits.d/app.conf", '[ "$(ulimit -Hn)" = 777 ]', 2],
    ["a variable", "echo ADDED=yes >>/etc/environment", '[ "$ADDED" = yes ]', 2],
    ["a profile", "echo export ADDED=yes >/home/deploy/.bashrc", '[ "$ADDED" = yes ]', 1],
  ] as const)("after a local-exec has set up %s", async ([, change, check, logins]) => {
    const pam = ["auth", "account", "password"].map((type) => `${type} required pam_permit.so`);
    const host = await separateHost({
      sshd: ["UsePAM yes"],
      setUp: `printf '%s\\n' '${pam.join("' '")}' 'session required pam_limits.so' 'session required pam_env.so' >/etc/pam.d/sshd`,
    });
    const upload = 'provisioner "file" {\ncontent = "x"\ndestination = "x"\n}';
    const work = await project({
      "main.tf": `${inside(host.connection(), upload, behindItsBack(host, change))}
        provisioner "remote-exec" "named" {
          resource = terraform_data.machine
          inline   = ${JSON.stringify([check])}
        }
        resource "terraform_data" "last" {
          depends_on = [provisioner.named]
          ${host.connection()}
          ${remote(check)}
        }`,
    });
    await work.apply();
    expect(host.logins()).toBe(logins);
  });

  test.for([false, true])(
    "after sshd is reconfigured in one step and reloaded in another (BusyBox: %s)",
    async (busybox) => {
      const host = await separateHost({ busybox });
      const steps = [
        remote("echo SetEnv ADDED=yes | sudo tee /etc/ssh/sshd_config.d/added.conf"),
        remote('[ -z "$ADDED" ]'),
        behindItsBack(host, `${busybox ? "sleep 1; " : ""}${RELOAD}`),
        remote('[ "$ADDED" = yes ]'),
        ...Array(4).fill(remote("true")),
      ];
      await (await project({ "main.tf": inside(host.connection(), ...steps) })).apply();
      // sshd may write its pid file only after the first new login, which then looks like one more reload.
      expect([3, 4]).toContain(host.logins());
    },
  );

  test("after its bastion has been told to allow forwarding", async () => {
    const bastion = await separateHost({ bastion: true, sshd: ["AllowTcpForwarding no"] });
    const host = await separateHost({ behind: bastion });
    const applying = (await project({ "main.tf": inside(host.connection(), remote("true")) })).spawn(
      "apply -auto-approve",
    );
    await applying.waitFor("forwarding is prohibited");
    bastion.sh("echo AllowTcpForwarding yes >/etc/ssh/sshd_config.d/allow.conf");
    expect(await applying.result).toMatchObject({ code: 0 });
  });
});

/** Lines of sshd_config, and whether Terraform gets in. */
const SERVERS: [string, boolean][] = [
  ["KexAlgorithms diffie-hellman-group14-sha1", true],
  ["Ciphers aes128-ctr\nMACs hmac-sha1-96", true],
  ["HostKey /etc/ssh/rsa\nHostKeyAlgorithms ssh-rsa", true],
  ["Ciphers chacha20-poly1305@openssh.com", true],
  ["PasswordAuthentication yes\nAuthenticationMethods password,publickey", true],
  ["KexAlgorithms diffie-hellman-group1-sha1", false],
  ["Ciphers 3des-cbc", false],
];

needsSeparateHosts("terraform", "dropbear")("a server", () => {
  let host: SeparateHost;
  beforeAll(async () => {
    const setUp = "ssh-keygen -q -t rsa -b 2048 -N '' -f /etc/ssh/rsa";
    host = await startSeparateHost({ users: { deploy: { password: "open sesame" } }, setUp });
  });
  afterAll(() => host?.stop());
  const configure = (lines: string) => host.sh(`printf '${lines}\\n' >/etc/ssh/sshd_config.d/case.conf; ${RELOAD}`);
  const touching = (more: string) =>
    project({ "main.tf": inside(host.connection(`password = "open sesame"\n${more}`), remote("true")) });

  test.for(SERVERS)("with %j is reached if Terraform reaches it", async ([lines, reached]) => {
    configure(lines);
    const stock = await touching(reached ? "" : 'timeout = "1s"');
    await stock.stock("terraform", "init");
    expect((await stock.stock("terraform", "apply -auto-approve")).code === 0).toBe(reached);
    const { code, stderr } = await (await touching("")).tryApply();
    expect(code === 0).toBe(reached);
    if (!reached) expect(oneLine(stderr)).toContain(`Their offer: ${lines.split(" ")[1]}`);
  });

  test("with old algorithms takes a certificate too", async () => {
    const work = await project();
    const [authority, key] = ["authority", "key"].map((name) => makeKey(work.path(name)));
    execFileSync("ssh-keygen", ["-q", "-s", authority.path, "-I", "test", "-n", "deploy", `${key.path}.pub`]);
    host.sh(`echo '${authority.publicKey}' >/etc/ssh/authority`);
    configure(`TrustedUserCAKeys /etc/ssh/authority\n${SERVERS[0][0]}\n${SERVERS[2][0]}`);
    const connection = host.connection('certificate = file("key-cert.pub")').replace(host.privateKeyPath, key.path);
    work.write({ "main.tf": inside(connection, remote("touch certified")) });
    await work.apply();
    expect(host.read("certified")).toBe("");
  });

  test("that is Dropbear takes uploads and commands", async () => {
    const own = await separateHost();
    own.sh(`mkdir -p /etc/dropbear; kill $(cat /run/sshd.pid); while [ -e /run/sshd.pid ]; do sleep 0.05; done
      ${tool("dropbear")} -R -p ${own.address}:${own.port} >/dev/null 2>&1`);
    const work = await project({
      "main.tf": `${inside(own.connection(), remote("echo stock >log"))}
        provisioner "remote-exec" "named" {
          resource = terraform_data.machine
          sudo     = true
          inline   = ["cat note >>log"]
          file {
            content     = "named"
            destination = "note"
          }
        }`,
    });
    await work.apply();
    expect(own.read("log")).toBe("stock\nnamed");
  });

  test("that is still booting says so, and is waited for", async () => {
    const own = await separateHost({
      sshd: ["UsePAM yes"],
      setUp: `printf '%s required pam_permit.so\\n' auth account session >/etc/pam.d/sshd
        echo account required pam_nologin.so >>/etc/pam.d/sshd; echo System is booting up. >/run/nologin`,
    });
    const work = await project({
      "main.tf": `provisioner "remote-exec" "a" {\n${own.connection()}\ninline = ["true"]\n}`,
    });
    const applying = work.spawn("apply -auto-approve");
    await applying.waitFor("The server says: System is booting up.");
    own.sh("rm /run/nologin");
    expect(await applying.result).toMatchObject({ code: 0 });
  });
});

describe("a refusal gives the server's reason at once", () => {
  async function firstReason(server: Server, pattern: RegExp) {
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const connection = `connection {\nhost = "127.0.0.1"\nport = ${(server.address() as AddressInfo).port}\npassword = "x"\n}`;
    const applying = (await project({ "main.tf": inside(connection, remote("true")) })).spawn("apply -auto-approve");
    onTestFinished(() => void applying.kill("SIGKILL"));
    await applying.waitFor(pattern);
    applying.kill("SIGINT");
    return (await applying.result).stdout;
  }

  test("when it is no SSH server", async () => {
    const server = createServer((socket) =>
      socket
        .on("error", () => {})
        .resume()
        .end("HTTP/1.1 400 Bad Request\r\n\r\n"),
    );
    expect(await firstReason(server, /127.0.0.1:\d+[: ].*\n/)).toContain("The server says: HTTP/1.1 400 Bad Request");
  });

  test("when it refuses with a banner", async () => {
    const hostKeys = [makeKey((await project()).path("host")).privateKey];
    const server = new ssh2.Server({ hostKeys, banner: "Your access \x1b[2Jrequest has expired." }, (client) => {
      client.on("error", () => {}).on("authentication", (context) => context.reject(["password"]));
    });
    expect(await firstReason(server, /authentication failed.*\n/)).toMatch(/says: Your access \[2Jrequest has expired/);
  });

  test("and so does a proxy_command that is not installed", async () => {
    const connection = 'connection {\nhost = "127.0.0.1"\nproxy_command = "no-such-tunnel %h"\n}';
    const { stderr } = await (await project({ "main.tf": inside(connection, remote("true")) })).tryApply();
    expect(oneLine(stderr)).toMatch(/no-such-tunnel: .*not found/);
  });
});

needsSeparateHosts()("the cloud-init recipe", () => {
  // The real program would look for a metadata service. This one has its exit statuses, and reboots once.
  const CLOUD_INIT = `#!/bin/sh
    [ -e /var/lib/rebooted ] || { touch /var/lib/rebooted; reboot; sleep 60; }
    groupadd -f docker; usermod -aG docker deploy
    read status </etc/status; echo "status: $status"
    case $status in degraded) exit 2 ;; error) exit 1 ;; esac`;

  test("waits through a reboot and warnings, stops at a failure, and sees the new group", async () => {
    const host = await separateHost({
      setUp: `cd /usr/local/bin; cat >cloud-init <<'END'\n${CLOUD_INIT}\nEND\necho error >/etc/status
        printf '#!/bin/sh\\nid -Gn >$HOME/started' >docker; chmod 755 cloud-init docker`,
    });
    const source = (name: string) =>
      readFileSync(join(import.meta.dirname, "../../examples/recipes/cloud-init", name), "utf8");
    const work = await project({
      "main.tf": source("main.tf").replace("retries", 'retry_delay = "0s"\nretries'),
      "machines.tf": source("machines.tf"),
      ".ssh/id_ed25519": host.privateKey,
    });
    work.env.HOME = work.dir;
    const variables = { web_hosts: [host.address], ssh_user: host.user, ssh_port: host.port };
    expect(await work.tryApply(variables)).toMatchObject({
      code: 1,
      ran: [],
      stderr: expect.stringContaining("status: error"),
    });
    host.sh("echo degraded >/etc/status; gpasswd -d deploy docker");
    expect((await work.apply(variables)).ran).toEqual(["provisioner.cloud_init[0]", "provisioner.app[0]"]);
    expect(host.read("started")).toBe("deploy docker\n");
  });
});
