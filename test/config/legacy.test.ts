import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { project } from "../rig/project.ts";
import { startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { OLD } from "./old-sample.ts";

const OUTPUTS = {
  triggers: { "name/1": "a", plain: "a,b" },
  map: { "1": ["w", "x"], k: ["v"] },
  // This form is valid today, so it keeps today's meaning.
  nested: [["echo one >> log", "echo two >> log"]],
};

async function upgraded(text: string) {
  return (await (await project()).ok("fmt -upgrade -", { input: text })).stdout;
}

test("an old configuration runs with one warning, and a new version replaces what depends on it", async () => {
  const old = await project({ "main.tf": OLD });
  const { stdout } = await old.apply();
  expect(stdout.match(/Warning: .*/g)).toEqual([expect.stringContaining("Terraform 0.11")]);
  expect(await old.outputs()).toEqual(OUTPUTS);
  expect((await old.apply({ app_version: "2" })).created).toEqual(["null_resource.app"]);
  expect(old.read("log")).toBe("made\ngone\nmade\n");
});

test("the upgrade keeps the comments and the meaning, and leaves nothing to warn of", async () => {
  const old = await project({ "main.tf": OLD });
  await old.apply();
  await old.ok("fmt -upgrade");
  expect(old.read("main.tf").match(/note \d+/g)).toEqual(OLD.match(/note \d+/g));
  expect((await old.ok("plan -detailed-exitcode")).stdout).not.toContain("Warning");
  await old.ok("fmt -upgrade -check");
  expect(old.read("main.tf")).toContain("replace_triggered_by = [var.app_version]");
  expect(old.read("main.tf")).toContain('private_key = file("${path.module}/main.tf")');
});

test("a value in depends_on joins the lifecycle that is there, and CRLF stays", async () => {
  const resource = (body: string) => `resource "null_resource" "a" {\n${body}}\n`.replaceAll("\n", "\r\n");
  expect(await upgraded(resource('depends_on = "${var.v}"\nlifecycle { prevent_destroy = true }\n'))).toBe(
    resource("  lifecycle {\n    prevent_destroy      = true\n    replace_triggered_by = [var.v]\n  }\n"),
  );
});

test("without its provider, the usual maps are upgraded and the rest is left with a warning", async () => {
  const text = 'resource "x_y" "a" {\n  tags {\n    a = 1\n  }\n  disk {\n    ids = ["${x_y.b.*.id}"]\n  }\n}\n';
  const result = await (await project()).ok("fmt -upgrade -", { input: text });
  expect(result.stdout).toBe(text.replace("tags", "tags =").replace('["${x_y.b.*.id}"]', "x_y.b.*.id"));
  expect(result.stderr).toContain("stemform init");
});

test.each([
  [
    "its own",
    'resource "null_resource" "a" {\nprovisioner "remote-exec" {\ninline = ["true"]\nconnection { user = "admin" }\n}\n}',
  ],
  [
    "its resource's",
    'resource "null_resource" "a" {\nconnection { user = "admin" }\nprovisioner "remote-exec" { inline = ["true"] }\n}',
  ],
])("a provisioner is shown the line to add when %s connection has no host", async (_, text) => {
  const { code, stderr } = await (await project({ "main.tf": text })).run("validate");
  expect(code).toBe(1);
  expect(stderr).toMatch(/Missing connection host[\s\S]*main\.tf line \d[\s\S]*host = self\.public_ip/);
});

needs("sshd")("an old configuration on a host", () => {
  test("logs in with key_file, and runs a heredoc as one script and a list within a list as commands", async () => {
    const rig = await startHosts(1);
    onTestFinished(rig.stop);
    const [{ address, port, home }] = rig.hosts;
    const old = await project({
      "main.tf": `
        variable "commands" { default = ["echo two >> log", "echo three >> log"] }
        resource "null_resource" "a" {
          connection = {
            host     = "${address}"
            port     = ${port}
            user     = "${rig.user}"
            key_file = "${rig.privateKeyPath}"
            agent    = false
          }
          provisioner "remote-exec" {
            inline = <<EOT
              word=one
              echo $word >> log
            EOT
          }
          provisioner "remote-exec" { inline = ["\${var.commands}"] }
        }`,
    });
    await old.apply();
    expect(readFileSync(join(home, "log"), "utf8")).toBe("one\ntwo\nthree\n");
  });
});

needs("tofu", "plugins")("after the upgrade", () => {
  test("OpenTofu gives the same outputs", async () => {
    // Replacing on a variable is Stemform's own.
    const old = await project({ "main.tf": OLD.replace(/depends_on = "\$.*"/, "") });
    await old.ok("fmt -upgrade");
    await old.stock("tofu", "init");
    const { code, stdout, stderr } = await old.stock("tofu", "apply -auto-approve -no-color");
    expect([code, stderr, stdout.includes("Warning")]).toEqual([0, "", false]);
    expect(await old.outputs()).toEqual(OUTPUTS);
  });

  test("what only a schema can tell is right too", async () => {
    const old = await project({
      "main.tf": `
        resource "tls_cert_request" "a" {
          private_key_pem = "x"
          dns_names       = ["\${module.names.all}"]
          subject         = [{ common_name = "a" }]
        }
        data "external" "a" {
          program = ["true"]
          query { a = "b" }
        }
        module "names" { source = "./names" }`,
      "names/main.tf": 'output "all" { value = tolist(["a", "b"]) }',
    });
    await old.ok("init");
    await old.ok("fmt -upgrade");
    await old.stock("tofu", "init");
    expect((await old.stock("tofu", "validate -no-color")).stderr).toBe("");
  });
});
