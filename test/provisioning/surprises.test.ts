import { describe, expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { applied, login, Site, sharedHosts } from "./site.ts";

const LOCAL = 'connection { type = "local" }';
const flowing = (text: string) => text.replace(/\s+/g, " ");

describe.concurrent("what a plan showed", () => {
  const FROM_DISK = `
    resource "terraform_data" "first" {}
    provisioner "remote-exec" "step" {
      script = "step.sh"
      file {
        source      = "folder"
        destination = "copy"
      }
      ${LOCAL}
    }`;

  test.for(["step.sh", "folder/a", "folder/new"])("is not applied once %s has changed", async (name) => {
    const site = new Site(FROM_DISK, { "step.sh": "echo reviewed >> $LOG", "folder/a": "a" });
    await site.ok("plan -out=saved");
    const reviewed = site.exists(name) ? site.read(name) : null;
    site.write({ [name]: "echo unreviewed >> $LOG" });
    const { code, stdout, stderr } = await site.run("apply saved");
    expect(code).toBe(1);
    expect(stderr).toMatch(new RegExp(`stale[^]*${name.split("/")[0]}`));
    expect(stdout).not.toContain("Creating");
    site.write({ [name]: reviewed });
    await site.ok("apply saved");
    expect(site.logged()).toEqual(["reviewed"]);
  });

  test("warns of a script that nothing is known to write", async () => {
    const site = new Site(FROM_DISK.replace("script =", "depends_on = [terraform_data.first]\nscript ="), {
      "folder/a": "a",
    });
    expect((await site.plan()).text).toContain("There is no file at step.sh yet");
  });
});

const WRITE = `command = "echo 'echo use \${var.release} >> $LOG' > step.sh"`;

test.concurrent.for([
  ["provisioner.write[0]", `provisioner "local-exec" "write" {\ncount = 1\n${WRITE}\n}`],
  [
    "terraform_data.write",
    `resource "terraform_data" "write" {\ntriggers_replace = var.release\nprovisioner "local-exec" { ${WRITE} }\n}`,
  ],
])("a script that %s writes anew runs in the same apply", async ([writer, block]) => {
  const site = await applied(`
    variable "release" { default = 1 }
    ${block}
    provisioner "remote-exec" "use" {
      depends_on = [${writer}]
      script     = "step.sh"
      ${LOCAL}
    }`);
  await site.apply({ release: 2 });
  expect(site.logged()).toEqual(["use 2"]);
});

test("a secret stays masked when a command takes it apart, traces it or encodes it", async () => {
  const site = new Site(`
    variable "login" { sensitive = true }
    variable "password" { sensitive = true }
    provisioner "local-exec" "print" {
      environment = { LOGIN = var.login, PASSWORD = var.password }
      interpreter = ["bash", "-xc"]
      command     = "echo $LOGIN | cut -d: -f2; test \\"$PASSWORD\\"; echo \\"$PASSWORD\\" | base64"
    }`);
  const password = "it's Hush9";
  const { stdout } = await site.apply({ login: '{"token":"Hush8"}', password });
  expect(stdout).toContain("+ test '(sensitive value)'");
  expect(stdout).not.toMatch(new RegExp(`Hush|${btoa(password).slice(0, 8)}`));
});

test("a failed check names its command", async () => {
  const site = new Site(`
    verify "up" {
      inline  = ["true", "test -e absent", "true"]
      timeout = "0s"
      ${LOCAL}
    }`);
  expect((await site.tryApply()).stderr).toContain("Failed at: test -e absent");
});

test("a secret that the configuration encodes within a command is masked", async () => {
  const site = new Site(`
    variable "password" { sensitive = true }
    provisioner "local-exec" "print" {
      command = "echo at:\${urlencode(var.password)}@ \${format("basic %s", base64encode("me:\${var.password}"))} \${nonsensitive(md5(var.password))}"
    }`);
  const { stdout } = await site.apply({ password: "S3cret/Value" });
  const printed = /at:\(sensitive value\)@ \(sensitive value\) [0-9a-f]{32}\n/;
  expect(stdout).toMatch(printed);
  expect((await site.ok("logs provisioner.print")).stdout).toMatch(printed);
});

needs("sshd")("a machine's address", () => {
  const hosts = sharedHosts(2);

  test("that changes in place runs nothing, and the plan says so once", async () => {
    const [first, second] = hosts.hosts.map(({ address }) => ({ host: address }));
    const site = await applied(
      `variable "host" {}
       resource "terraform_data" "node" { input = var.host }
       provisioner "remote-exec" "join" {
         resource = terraform_data.node
         inline   = ["true"]
         connection {
           host = self.input
           ${login(hosts)}
         }
       }`,
      first,
    );
    const moved = await site.apply(second);
    expect(moved.ran).toEqual([]);
    expect(flowing(moved.stdout + moved.stderr)).toContain(
      `It ran on ${first.host}, and its connection now leads to ${second.host}`,
    );
    expect((await site.plan(second)).text).not.toContain("Warning");
  });
});
