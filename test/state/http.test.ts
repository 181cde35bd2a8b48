import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { backendBlock, folderFor, hold, listed, PATIENTLY, stockOk, takeTurns } from "./sharing.ts";
import { type StateServer, startStateServer } from "./state-server.ts";

let server: StateServer;
beforeAll(async () => {
  server = await startStateServer();
});
afterAll(() => server.stop());

const backend = (path: string) => backendBlock("http", server.settings(path));

async function initialised(path: string, resources?: string) {
  const folder = await folderFor(backend(path), {}, resources);
  await folder.ok("init");
  return folder;
}

needs("tofu")("with OpenTofu as the other party", () => {
  test("they exclude each other", async () => {
    expect((await takeTurns(backend("/turns"))).code).toBe(0);
  });

  test("snapshots reach the server during an apply, so a lost machine loses little", async () => {
    const folder = await initialised("/runner");
    const apply = await hold(folder, "stemform", "a");
    await expect.poll(() => server.states.get("/runner"), PATIENTLY).toContain('"tainted"');
    await apply.kill();
    const other = await initialised("/runner");
    await stockOk(other, `force-unlock -force ${JSON.parse(server.locks.get("/runner") ?? "").ID}`);
    expect(await listed(other)).toEqual(["terraform_data.a"]);
  });
});

test("$STEMFORM_STATE names a current copy, which is gone afterwards", async () => {
  const folder = await initialised(
    "/copy",
    `resource "terraform_data" "a" {
       provisioner "local-exec" { command = "cp \\"$STEMFORM_STATE\\" seen; printf %s \\"$STEMFORM_STATE\\" > path" }
     }`,
  );
  await folder.apply();
  expect(JSON.parse(folder.read("seen")).resources).toMatchObject([{ name: "a" }]);
  expect(folder.exists(folder.read("path").slice(folder.dir.length))).toBe(false);
  expect(folder.exists("terraform.tfstate")).toBe(false);
});

test("a server that refuses the state leaves errored.tfstate, which another machine can push", async () => {
  const folder = await initialised("/full");
  server.faults.refuseWrites = true;
  const { code, stderr } = await folder.tryApply().finally(() => {
    server.faults.refuseWrites = false;
  });
  expect([code, server.locks.has("/full")]).toEqual([1, false]);
  expect(stderr).toContain("stemform state push errored.tfstate");
  const other = await initialised("/full");
  await other.ok("state push -", { input: folder.read("errored.tfstate") });
  expect(await listed(other)).toEqual(["terraform_data.a"]);
});

test("passing errors are retried, and a wrong password is no empty state", async () => {
  const folder = await initialised("/retry");
  server.faults.passingErrors = 2;
  await folder.apply();
  const { stderr } = await folder.run("init -reconfigure -backend-config=password=wr0ng");
  expect(stderr).toMatch(/status 401/);
  expect(stderr).not.toContain("wr0ng");
  expect((await folder.run("workspace new other")).stderr).toContain("Workspaces are not supported");
});

test("terraform_remote_state reads another configuration's outputs", async () => {
  await (await initialised("/network", 'output "subnet" { value = { id = 9007199254740993 } }')).apply();
  const reader = await project({
    "main.tf": `
      variable "path" {}
      data "terraform_remote_state" "network" {
        backend = "http"
        config  = { address = "${server.origin}\${var.path}", username = "team", password = "pa55" }
      }
      output "id" { value = tostring(data.terraform_remote_state.network.outputs.subnet.id) }`,
  });
  await reader.apply({ path: "/network" });
  expect(await reader.outputs()).toEqual({ id: "9007199254740993" });
  expect((await reader.tryApply({ path: "/absent" })).stderr).toContain("Unable to find remote state");
});

test("a proxy's refusal is told as the proxy's", async () => {
  const proxy = createServer().on("connect", (_, socket) => socket.end("HTTP/1.1 403 Forbidden\r\n\r\n"));
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const host = `127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const folder = await project({
    "main.tf": backendBlock("http", 'address = "https://state.invalid/a"\nretry_max = 0'),
  });
  const { stderr } = await folder.run("init", { env: { HTTPS_PROXY: host, NO_PROXY: "", no_proxy: "" } });
  expect(stderr).toContain(`the proxy ${host} refused to connect to state.invalid, with status 403`);
});
