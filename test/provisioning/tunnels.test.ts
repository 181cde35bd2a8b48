import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type Project, project } from "../rig/project.ts";
import { needsSeparateHosts, type SeparateHost, separateHost, startSeparateHost } from "../rig/separate-host.ts";
import { flowing } from "../rounds/parts.ts";

const PORT = 8080;

/** A web server on the host's own loopback, which nothing outside the bastion's network can reach. */
function serve(host: SeparateHost, text: string, address = "127.0.0.1") {
  host.sh(`mkdir -p /srv/www; echo ${text} >/srv/www/index.html; busybox httpd -p ${address}:${PORT} -h /srv/www`);
}

const fetching = (address = "${ephemeral.stemform_tunnel.web.address}") =>
  `command = "busybox wget -Y off -qO- http://${address}/ >> got"`;

const machine = (name: string, host: SeparateHost, more = "", body = "") => `
  resource "terraform_data" "${name}" {
    ${body}
    ${host.connection(more)}
  }`;

const tunnel = (lines: string) => `
  ephemeral "stemform_tunnel" "web" {
    remote_port = ${PORT}
    ${lines}
  }`;

const CHECK = `
  verify "web" {
    timeout = "2s"
    ${fetching()}
  }`;

const said = ({ stdout, stderr }: { stdout: string; stderr: string }) => flowing(stdout + stderr);
const opens = async (folder: Project, ...flags: string[]) =>
  (await folder.ok(["plan", ...flags])).stdout.includes("ephemeral.stemform_tunnel.web: Opening complete");

needsSeparateHosts("busybox")("a tunnel", () => {
  let bastion: SeparateHost;
  beforeAll(async () => {
    bastion = await startSeparateHost({ bastion: true });
    serve(bastion, "bastion");
  });
  afterAll(() => bastion?.stop());

  test("leads to a port of its host, in an apply and in a lone check, over the login that a run has", async () => {
    const folder = await project({
      "main.tf": `${machine("gate", bastion)} ${tunnel("on = terraform_data.gate\ndepends_on = [provisioner.hello]")}
        provisioner "remote-exec" "hello" {
          resource = terraform_data.gate
          inline   = ["true"]
        }
        verify "web" {
          environment = { HOST = ephemeral.stemform_tunnel.web.host, PORT = ephemeral.stemform_tunnel.web.port }
          command     = "busybox wget -Y off -qO- http://$HOST:$PORT/ >> got"
        }`,
    });
    await folder.ok("init");
    const before = bastion.logins();
    await folder.apply();
    expect(bastion.logins()).toBe(before + 1);
    await folder.ok("verify");
    expect(folder.read("got")).toBe("bastion\nbastion\n");
  });

  test("takes a connection block, through a bastion, in a module and for each of several", async () => {
    const inner = await separateHost({ behind: bastion });
    serve(inner, "inner", inner.address);
    const folder = await project({
      "main.tf": `module "way" { source = "./way" }
        provisioner "local-exec" "fetch" { ${fetching('${module.way.addresses["far"]}')} }`,
      "way/main.tf": `
        ${tunnel(`for_each = { near = "localhost", far = "${inner.address}" }\nremote_host = each.value\n${inner.connection()}`)}
        output "addresses" {
          value     = { for name, each in ephemeral.stemform_tunnel.web : name => each.address }
          ephemeral = true
        }`,
    });
    await folder.ok("init");
    await folder.apply();
    expect(folder.read("got")).toBe("inner\n");
    // Its port is new each time, which is no reason to run again.
    expect((await folder.run("plan -detailed-exitcode")).code).toBe(0);
  });

  test("stays closed in a plan while either end is yet to be made, but not for an update", async () => {
    const folder = await project({
      "main.tf": `
        variable "tag" { default = 1 }
        ${machine("gate", bastion, "", "input = var.tag")}
        resource "terraform_data" "server" { input = "localhost" }
        provisioner "local-exec" "start" { command = "true" }
        ${tunnel("on = terraform_data.gate\nremote_host = terraform_data.server.input\ndepends_on = [provisioner.start]")}`,
    });
    expect(await opens(folder)).toBe(false);
    await folder.apply();
    expect(await opens(folder, "-var=tag=2")).toBe(true);
    for (const address of ["terraform_data.gate", "terraform_data.server", "provisioner.start"])
      expect(await opens(folder, `-replace=${address}`), address).toBe(false);
  });

  test("goes through the first of several hosts that answers, and moves on when that dies", async () => {
    const [dead, dying] = [await separateHost({ bastion: true }), await separateHost({ bastion: true })];
    serve(dying, "dying");
    await dead.powerCut();
    const folder = await project({
      "main.tf": `${machine("a", dead)} ${machine("b", dying)} ${machine("c", bastion)}
        ${tunnel("on = [terraform_data.a, terraform_data.b, terraform_data.c]")}
        provisioner "local-exec" "first" { ${fetching()} }
        provisioner "local-exec" "pause" {
          depends_on = [provisioner.first]
          command    = "echo pausing; until [ -e go ]; do sleep 0.05; done"
        }
        provisioner "local-exec" "second" {
          depends_on = [provisioner.pause]
          ${fetching()}
        }`,
    });
    const applying = folder.spawn("apply -auto-approve", { input: "" });
    await applying.waitFor(/: pausing/);
    dying.drop();
    await dying.powerCut();
    folder.write({ go: "" });
    expect(await applying.result).toMatchObject({ code: 0 });
    expect(folder.read("got")).toBe("dying\nbastion\n");
  });

  test("holds its host to the key that a run has recorded", async () => {
    const host = await separateHost({ bastion: true });
    const folder = await project({
      "main.tf": `${machine("gate", host)} ${tunnel("on = terraform_data.gate")}
        provisioner "remote-exec" "hello" {
          resource = terraform_data.gate
          inline   = ["true"]
        }`,
    });
    await folder.apply();
    host.sh("rm /etc/ssh/ssh_host_*");
    await host.powerCut();
    await host.start();
    const refused = await folder.run("plan");
    expect(refused.code).toBe(1);
    expect(said(refused)).toMatch(/stemform_tunnel.web cannot be opened.*-accept-host-key/);
  });

  test("whose host is dead fails a plan, and does not stop a replacement or a destroy", async () => {
    const host = await separateHost({ bastion: true });
    const folder = await project({
      "main.tf": `${machine("gate", host, 'timeout = "1s"')} ${tunnel("on = terraform_data.gate")}`,
    });
    await folder.apply();
    await host.powerCut();
    const failed = await folder.run("plan");
    expect(failed.code).toBe(1);
    expect(said(failed)).toMatch(/stemform_tunnel.web cannot be opened.*connection refused/);
    await folder.apply({}, "-replace=terraform_data.gate");
    expect((await folder.destroy()).deleted).toEqual(["terraform_data.gate"]);
  });

  test.for([
    ["nothing listens", [], /says: Connection refused/],
    ["forwarding is off", ["AllowTcpForwarding no"], /says: forwarding is prohibited/],
  ] as const)("explains a client's error when %s", async ([, sshd, reason]) => {
    const host = await separateHost({ bastion: true, sshd: [...sshd] });
    const failed = await (await project({ "main.tf": tunnel(host.connection()) + CHECK })).tryApply();
    expect(failed.code).toBe(1);
    expect(said(failed)).toContain(`ephemeral.stemform_tunnel.web did not reach localhost on port ${PORT}`);
    expect(said(failed)).toMatch(reason);
  });
});

describe("a tunnel is refused", () => {
  const LOCAL = 'connection { type = "local" }';
  test.for([
    ["remote_port = 80", "A tunnel needs a host to go through"],
    [LOCAL, '"remote_port" is required'],
    [`remote_port = 0\n${LOCAL}`, "from 1 to 65535"],
    [`remote_port = null\n${LOCAL}`, "from 1 to 65535"],
    [`remote_port = 80\nremote_host = "db:80"\n${LOCAL}`, "with no scheme or port"],
    [`remote_port = 80\nport = 1\n${LOCAL}`, "Unsupported argument"],
    ['remote_port = 80\non = "127.0.0.1"', "This is of type string"],
    ["remote_port = 80\non = []", "It names no host"],
    ["remote_port = 80\non = terraform_data.plain", "which has no connection block"],
    [`remote_port = 80\non = terraform_data.plain\n${LOCAL}`, "and not both"],
  ])("with %j", async ([lines, message]) => {
    const text = `resource "terraform_data" "plain" {}\nephemeral "stemform_tunnel" "web" {\n${lines}\n}`;
    const refused = await (await project({ "main.tf": text })).run("plan");
    expect(refused.code).toBe(1);
    expect(said(refused)).toContain(message);
    expect(refused.stderr).toMatch(/main\.tf line \d/);
  });

  test("where its address would be stored", async () => {
    const text = `${tunnel(LOCAL)}\nresource "terraform_data" "a" { input = ephemeral.stemform_tunnel.web.address }`;
    expect(said(await (await project({ "main.tf": text })).run("validate"))).toContain(
      "Invalid use of ephemeral value",
    );
  });
});
