import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { delimiter } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { project } from "../rig/project.ts";
import { startGitServer, startRegistry, zipOf } from "../rig/registry.ts";
import { startHosts } from "../rig/sshd.ts";
import { needs, tool } from "../rig/tools.ts";

const calling = (sources: string[], extra = "") =>
  sources.map((source, n) => `module "m${n}" {\n  source = "${source}"\n  ${extra}\n}\n`).join("");

needs("git", "sshd")("git modules over SSH", () => {
  /** A project that calls `count` different tags of one repository on a real sshd. */
  async function overSsh(count: number) {
    const server = await startHosts(1);
    onTestFinished(server.stop);
    const repository = await project({ "main.tf": "" });
    const tags = Array.from({ length: count }, (_, n) => `v${n}`);
    const script = `git init -q && git add . && git -c user.name=T -c user.email=t@example.com commit -qm T && ${tags.map((tag) => `git tag ${tag}`).join(" && ")}`;
    execFileSync("sh", ["-c", script], { cwd: repository.dir, env: { PATH: process.env.PATH } });
    const [{ address, port, hostKey }] = server.hosts;
    const url = `git::ssh://${server.user}@${address}:${port}${repository.dir}`;
    const folder = await project({
      "main.tf": calling(tags.map((tag) => `${url}?ref=${tag}`)),
      known: `[${address}]:${port} ${hostKey}\n`,
    });
    const options = `-o UserKnownHostsFile=${folder.path("known")} -o KexAlgorithms=curve25519-sha256`;
    folder.env.GIT_SSH_COMMAND = `ssh -F /dev/null -o IdentityAgent=none ${options} -i ${server.privateKeyPath}`;
    return { server, folder };
  }

  test("30 install from an sshd that admits ten logins at a time", async () => {
    const { server, folder } = await overSsh(30);
    // Others are logging in too. Without them a busy machine starts the clones too slowly to reach the limit.
    const [{ address, port }] = server.hosts;
    for (let n = 0; n < 9; n++) {
      const other = connect(port, address).on("error", () => {});
      onTestFinished(() => void other.destroy());
      await once(other, "data");
    }
    await folder.ok("init");
    expect(server.hosts[0].logins()).toBe(30);
  });

  test("a key's passphrase is asked for one clone at a time", async () => {
    const { server, folder } = await overSsh(3);
    execFileSync("ssh-keygen", ["-q", "-p", "-a", "1", "-N", "sesame", "-f", server.privateKeyPath]);
    const log = folder.path("prompts");
    folder.write({ ask: `#!/bin/sh\necho asked >>${log}\nsleep 0.3\necho answered >>${log}\necho sesame\n` });
    await folder.ok("init", { env: { SSH_ASKPASS: folder.path("ask"), SSH_ASKPASS_REQUIRE: "force" } });
    expect(folder.read("prompts")).toBe("asked\nanswered\n".repeat(3));
  });
});

needs(
  "git",
  "zip",
  "tofu",
)("modules, as OpenTofu chooses them", () => {
  test("a git helper gets its own scheme, in both spellings", async () => {
    const git = await startGitServer();
    onTestFinished(git.stop);
    git.commit("network", { "vpc/main.tf": 'output "x" { value = 1 }' }, "v1");
    for (const program of [tool("tofu"), "stemform"]) {
      const folder = await project({
        "main.tf": calling(["git::vault://dev@network//vpc?ref=v1", "git::vault::eu-west-1://network//vpc"]),
      });
      const forward = `exec git remote-ext "$1" "git %s ${git.directory}/network"`;
      folder.write({ "bin/git-remote-vault": `#!/bin/sh\necho "$2" >>${folder.path("asked")}\n${forward}\n` });
      const env = { PATH: folder.path("bin") + delimiter + folder.environment().PATH };
      expect(await folder.start(program, ["init"], { env, input: "" }).result).toMatchObject({ code: 0 });
      expect([...new Set(folder.read("asked").split("\n"))]).toEqual([
        "vault://dev@network",
        "eu-west-1://network",
        "",
      ]);
      await folder.ok("validate");
    }
  });

  test.each([
    ["~> 5", "6.1.0"],
    ["~> 5.0", "5.9.0"],
  ])('version = "%s" takes %s', async (constraint, version) => {
    const registry = await startRegistry();
    onTestFinished(registry.stop);
    registry.pages.set("/vpc.zip", await zipOf({ "main.tf": "" }));
    for (const each of ["4.0.0", "5.9.0", "6.1.0"])
      registry.publishModule("acme/vpc/aws", each, `${registry.url}/vpc.zip`);
    for (const program of [tool("tofu"), "stemform"]) {
      const folder = await registry.project({
        "main.tf": calling(["acme/vpc/aws"], `version = "${constraint}"`),
      });
      expect(await folder.start(program, ["init"], { input: "" }).result).toMatchObject({ code: 0 });
      expect(folder.read(".terraform/modules/modules.json")).toContain(`"Version":"${version}"`);
      await folder.ok("validate");
    }
  });
});
