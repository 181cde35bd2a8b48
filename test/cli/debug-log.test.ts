import { statSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { project } from "../rig/project.ts";
import { startRegistry, zipOf } from "../rig/registry.ts";
import { startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";

const TWO_STEPS = `
  resource "terraform_data" "a" {}
  provisioner "local-exec" "b" {
    resource = terraform_data.a
    command  = "exit 7"
  }`;

async function logOf(env: Record<string, string>) {
  const folder = await project({ "main.tf": TWO_STEPS });
  await folder.run("apply -auto-approve", { env: { ...env, TF_LOG_PATH: "log" } });
  return folder.exists("log") ? folder.read("log") : undefined;
}

test("each level adds to the one above it", async () => {
  const lines = [
    "[ERROR] engine: run provisioner.b: failed",
    "[INFO]  engine: create terraform_data.a: done",
    "[DEBUG] local: run a command: exit status 7",
    "[TRACE] engine: run provisioner.b waits for",
  ];
  for (const [index, level] of ["error", "INFO", "debug", "1"].entries()) {
    const log = await logOf({ TF_LOG: level });
    expect(
      lines.filter((line) => log.includes(line)),
      log,
    ).toEqual(lines.slice(0, index + 1));
  }
  expect(await logOf({ TF_LOG: "off" })).toBeUndefined();
  expect(await logOf({ TF_LOG_PROVIDER: "trace" })).toBeUndefined();
  const objects = (await logOf({ TF_LOG_CORE: "json" })).trim().split("\n");
  expect(objects.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ "@level": "error", "@message": "run provisioner.b: failed" }),
  );
});

test("the log goes to standard error, and one that cannot be written stops nothing", async () => {
  const folder = await project({ "main.tf": 'output "a" { value = 1 }' });
  const { stdout, stderr } = await folder.ok("apply -auto-approve -json", { env: { TF_LOG: "debug" } });
  expect(stderr).toMatch(/\[DEBUG\] state: open \S*terraform\.tfstate for apply: done/);
  expect(stdout).not.toContain("[DEBUG]");
  await folder.ok("plan", { env: { TF_LOG: "debug", TF_LOG_PATH: "no/such/folder" } });
});

needs(
  "sshd",
  "plugins",
  "zip",
)("TF_LOG=trace", () => {
  test("shows provider calls and SSH, and masks secrets there and in a plugin's own lines", async () => {
    const rig = await startHosts(1);
    onTestFinished(rig.stop);
    const [{ address, port }] = rig.hosts;
    const folder = await project({
      "main.tf": `
        variable "token" { sensitive = true }
        variable "host" { sensitive = true }
        data "external" "echo" { program = ["sh", "-c", "echo {} # \${var.token}"] }
        provisioner "remote-exec" "join" {
          inline = ["echo \${var.token}"]
          connection {
            host        = var.host
            port        = ${port}
            user        = "${rig.user}"
            private_key = file("${rig.privateKeyPath}")
          }
        }`,
    });
    await folder.ok("init");
    Object.assign(folder.env, { TF_LOG: "trace", TF_LOG_PATH: "log" });
    await folder.apply({ token: "open-sesame", host: address }, "-show-sensitive");
    const log = folder.read("log");
    expect(log).toMatch(/provider\.external: ReadDataSource external: done \(\d+ ms\)/);
    expect(log).toContain(`ssh: connect to ${rig.user}@(sensitive value):${port}: done`);
    expect(log).toMatch(/ssh: run a job with 0 uploads on .*: done/);
    expect(/Executing external program.*/.exec(log)?.[0]).toContain("(sensitive value)");
    for (const secret of ["open-sesame", address, rig.privateKey.split("\n")[4]]) expect(log).not.toContain(secret);
    expect(statSync(folder.path("log")).mode & 0o777).toBe(0o600);

    const env = { TF_LOG: "debug", TF_LOG_PATH: "less", TF_VAR_token: "open-sesame", TF_VAR_host: address };
    await folder.ok("plan", { env });
    expect(new Set(folder.read("less").match(/"@level":"(trace|debug)"/g))).toEqual(new Set(['"@level":"debug"']));
  });

  test("shows requests, without their credentials", async () => {
    const registry = await startRegistry();
    onTestFinished(registry.stop);
    const signed = "c2VzYW1l".repeat(12);
    registry.pages.set(`/${signed}/vpc.zip`, await zipOf({ "main.tf": "" }));
    const source = `https://me:sesame@${registry.host}/${signed}/vpc.zip?token=sesame`;
    const folder = await registry.project({ "main.tf": `module "vpc" { source = "${source}" }` });
    const { stderr } = await folder.ok("init", { env: { TF_LOG: "trace" } });
    expect(stderr).toContain(`http: GET ${registry.url}/.../vpc.zip: 200 OK`);
    expect(stderr).not.toMatch(/sesame|c2VzYW1l/);
  });
});
