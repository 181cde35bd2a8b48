import { copyFileSync, cpSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { withoutClusters } from "../rig/kubernetes.ts";
import { type Project, project } from "../rig/project.ts";
import { needsSeparateHosts, type SeparateHost, startSeparateHost } from "../rig/separate-host.ts";
import { tool } from "../rig/tools.ts";
import { roundsIn, stateList } from "../rounds/parts.ts";

const [BASTION, CONTROL] = ["bastion", "control"].map((name) => `module.${name}.terraform_data.this`);
const API = "module.control_plane.provisioner.api";
const OBJECTS = ["kubernetes_manifest.definition", "kubernetes_manifest.greeting"];
const SERVERS = ["etcd", "kube-apiserver"];

const suite = needsSeparateHosts(...SERVERS, "kubernetes-plugin", "busybox", "openssl", "curl");

suite("the Kubernetes example", { timeout: 600_000 }, () => {
  const hosts: SeparateHost[] = [];
  let bastion: SeparateHost;
  let control: SeparateHost;
  let example: Project;

  /** A new host behind the bastion, with the same port and key, which becomes the example's control host. */
  async function newControlHost() {
    control = await startSeparateHost({ behind: bastion, port: bastion.port });
    hosts.unshift(control);
    control.sh(`echo '${bastion.publicKey}' >>${control.home}/.ssh/authorized_keys`);
    for (const name of SERVERS) copyFileSync(tool(name) ?? name, control.path(`/usr/local/bin/${name}`));
    const ssh = { user: bastion.user, port: bastion.port, key_file: bastion.privateKeyPath };
    const variables = { bastion_address: bastion.address, control_address: control.address, ssh };
    example.write({ "terraform.tfvars.json": JSON.stringify(variables) });
  }

  const onControl = (words: string) => control.sh(`sudo -iu ${control.user} kubernetes/control.sh ${words}`);
  const greeting = () => JSON.parse(onControl("get /apis/example.com/v1/namespaces/default/greetings/hello")).spec;
  const token = () => control.read("kubernetes/private/token").trim();
  const servers = (host: SeparateHost) => SERVERS.filter((name) => host.sh("ps -eo comm=").split("\n").includes(name));
  const expectEmptyPlan = async () => expect(await example.run("plan -detailed-exitcode")).toMatchObject({ code: 0 });

  beforeAll(async () => {
    example = await project();
    cpSync(new URL("../../examples/kubernetes", import.meta.url), example.dir, { recursive: true });
    Object.assign(example.env, withoutClusters(example.dir));
    await example.ok(["init", `-plugin-dir=${tool("kubernetes-plugin")}`]);
    bastion = await startSeparateHost({ bastion: true });
    hosts.push(bastion);
    await newControlHost();
  });

  afterAll(async () => {
    for (const host of hosts) await host.stop();
  });

  test("one apply goes from no machine to an object of a custom kind, and the next plan is empty", async () => {
    const applied = await example.apply();
    expect(applied).toMatchObject({ created: [BASTION, CONTROL, ...OBJECTS], ran: [API] });
    expect(roundsIn(applied)).toBe(3);
    expect(applied.stdout + applied.stderr).not.toContain(token());
    expect(greeting()).toEqual({ message: "Hello from one apply" });
    expect(await example.outputs()).toEqual({ message: "Hello from one apply" });
    await expectEmptyPlan();
  });

  test("one apply follows a token that was rotated on the host", async () => {
    const old = token();
    onControl("rotate");
    expect(token()).not.toBe(old);
    example.write({ "message.auto.tfvars": 'message = "With the new token"' });
    expect(await example.apply()).toMatchObject({ created: [], ran: [], updated: [OBJECTS[1]] });
    expect(greeting()).toEqual({ message: "With the new token" });
    expect(example.read("terraform.tfstate")).toContain(token());
    expect(example.read("terraform.tfstate")).not.toContain(old);
  });

  test("one apply replaces the host, and fills the new, empty cluster", async () => {
    const old = control;
    await newControlHost();
    const applied = await example.apply();
    expect(applied).toMatchObject({ undone: [API], deleted: [CONTROL], created: [CONTROL, ...OBJECTS], ran: [API] });
    expect([servers(old), servers(control)]).toEqual([[], SERVERS]);
    expect(greeting()).toEqual({ message: "With the new token" });
    await expectEmptyPlan();
  });

  test("one destroy removes the objects, then the servers, then the machines", async () => {
    const { stdout } = await example.destroy();
    const ended = [...stdout.matchAll(/^(\S+): (?:Destruction|Undo) complete/gm)].map(([, address]) => address);
    expect(ended).toEqual([...OBJECTS.toReversed(), API, CONTROL, BASTION]);
    expect(servers(control)).toEqual([]);
    expect(await stateList(example)).toEqual([]);
  });
});
