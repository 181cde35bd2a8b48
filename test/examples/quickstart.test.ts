import { cpSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { type Project, project } from "../rig/project.ts";
import { startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";

async function quickstart(variables = {}) {
  const example = await project({ "terraform.tfvars.json": JSON.stringify(variables) });
  cpSync(new URL("../../examples/quickstart", import.meta.url), example.dir, { recursive: true });
  return example;
}

const read = async (url: string) => (await fetch(url)).json();

async function liveItsLife(example: Project, leaderHome: string) {
  onTestFinished(async () => void (await example.tryApply({}, "-destroy")));
  const first = await example.apply();
  expect(first.ran.slice(0, 2)).toEqual(["provisioner.lead", "provisioner.token"]);
  expect(first.verified).toHaveLength(4);
  const token = readFileSync(join(leaderHome, "quickstart-leader/token"), "utf8");
  const { leader } = await example.outputs();
  const headers = { authorization: `Bearer ${token}` };
  await fetch(`${leader}/data`, { method: "PUT", headers, body: '{"greeting":"hello"}' });

  const grown = await example.apply({ followers: 4 });
  expect([grown.created, grown.ran]).toEqual([["terraform_data.follower[3]"], ["provisioner.join[3]"]]);
  expect(first.stdout + grown.stdout).not.toContain(token);
  const followers = (await example.outputs()).followers as string[];
  expect(await read(`${followers[3]}/data`)).toEqual({ greeting: "hello" });
  expect(await read(`${leader}/members`)).toEqual([0, 1, 2, 3].map((index) => `follower-${index}`));

  expect((await example.destroy()).undone.at(-1)).toBe("provisioner.lead");
  for (const url of [leader, ...followers]) await expect(fetch(`${url}/health`)).rejects.toThrow();
  expect(readdirSync(leaderHome).filter((name) => name.startsWith("quickstart"))).toEqual([]);
}

test("the quickstart comes up on this machine, grows by one node, and leaves nothing", async () => {
  const example = await quickstart();
  await liveItsLife(example, example.dir);
});

needs("sshd")("the quickstart over SSH", () => {
  test("takes its hosts from a variable", async () => {
    const rig = await startHosts(3, { environment: { PATH: `${dirname(process.execPath)}:/usr/bin:/bin` } });
    onTestFinished(() => rig.stop());
    const ssh = { user: rig.user, port: rig.hosts[0].port, key_file: rig.privateKeyPath };
    await liveItsLife(await quickstart({ hosts: rig.hosts.map((host) => host.address), ssh }), rig.hosts[0].home);
  });
});
