import { once } from "node:events";
import { mkdirSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { type Hosts, startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { providerFor, REQUIRED, TOOLS, under } from "./rig.ts";

needs(
  "sshd",
  "terraform",
  "tofu",
)("logical_verify", () => {
  let rig: Hosts;
  beforeAll(async () => {
    rig = await startHosts(20);
  });
  afterAll(() => rig.stop());

  test.for(TOOLS)("twenty checks are all running at once, under %s", async (name) => {
    const room = join(rig.dir, `room-${name}`);
    mkdirSync(room);
    // Each passes only while all twenty are in the room, and a try that ends leaves it.
    const project = await under(name, {
      "main.tf": `${providerFor(rig)}
        data "logical_verify" "all" {
          hosts   = ${JSON.stringify(rig.hosts.map(({ address }) => address))}
          timeout = "120s"
          inline  = <<-EOT
            cd ${room}
            trap 'rm "in-$$"' EXIT
            : > "in-$$"
            until [ -e full ]; do
              set -- in-*
              if [ $# = 20 ]; then : > full; else sleep 0.3; fi
            done
          EOT
        }`,
    });
    expect((await project.plan()).code).toBe(0);
    expect(readdirSync(room)).toEqual(["full"]);
  });

  test("http, tcp and command are tried for each host, and a failure holds back what depends on it", async () => {
    const [up, down] = rig.hosts.map(({ address }) => address);
    const server = createServer((_, response) => response.end("state: ready")).listen(0, up);
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const { port } = server.address() as AddressInfo;
    const check = (name: string, body: string) => `
      data "logical_verify" "${name}" {
        depends_on = [logical_noop.before]
        hosts      = var.hosts
        timeout    = "0s"
        ${body}
      }`;
    const project = await under("terraform", {
      "main.tf": `${REQUIRED}
        variable "hosts" { type = list(string) }
        resource "logical_noop" "before" {}
        ${check("http", `http {\nurl = "http://%h:${port}/"\nbody_matches = "state: rea.y"\n}`)}
        ${check("tcp", `tcp { port = ${port} }`)}
        ${check("command", `command = "test $STEMFORM_HOST = ${up}"`)}
        resource "logical_noop" "after" {
          depends_on = [data.logical_verify.http, data.logical_verify.tcp, data.logical_verify.command]
        }`,
    });
    const failed = await project.tryApply({ hosts: [up, down] });
    expect(failed).toMatchObject({ code: 1, created: ["logical_noop.before"] });
    expect(failed.text.match(/Check failed on \S+/g)).toEqual(Array(3).fill(`Check failed on ${down}`));
    expect((await project.apply({ hosts: [up] })).created).toEqual(["logical_noop.after"]);
  });

  test("a login that is unknown while planning is never guessed at", async () => {
    const configuration = (dependency: string) => `${providerFor(rig, "timeout = terraform_data.late.output")}
      resource "terraform_data" "late" { input = "1m" }
      data "logical_verify" "up" {
        depends_on = [${dependency}]
        hosts      = ["${rig.hosts[0].address}"]
        inline     = ["true"]
      }`;
    const project = await under("tofu", { "main.tf": configuration("") });
    expect((await project.plan()).text).toContain("Check cannot reach its hosts yet");
    project.folder.write({ "main.tf": configuration("terraform_data.late") });
    expect((await project.apply()).text).toContain("data.logical_verify.up: Read complete");
  });
});
