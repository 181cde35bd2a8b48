import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { project } from "../rig/project.ts";
import { startStateServer } from "../state/state-server.ts";

async function applied() {
  const folder = await project({ "main.tf": 'resource "terraform_data" "a" {}' });
  await folder.apply();
  return folder;
}

test("show reads a state that PowerShell saved as UTF-16, or an editor with a byte order mark", async () => {
  const folder = await applied();
  const text = `\ufeff${folder.read("terraform.tfstate")}`;
  for (const encoding of ["utf16le", "utf8"] as const) {
    folder.write({ "copy.tfstate": Buffer.from(text, encoding) });
    expect((await folder.ok("show copy.tfstate")).stdout).toContain("# terraform_data.a:");
  }
});

test("a yes with a space after it confirms a state edit, as it does an apply", async () => {
  const folder = await applied();
  const { stdout } = await folder.ok("state replace-provider terraform.io/builtin/terraform ours/fork", {
    input: "yes \n",
  });
  expect(stdout).toContain("Successfully replaced provider for 1 resources.");
});

test("a state server in a subnet of NO_PROXY is reached without the proxy", async () => {
  const server = await startStateServer();
  const proxy = createServer((_, response) => response.writeHead(403).end());
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.stop();
    proxy.close();
  });
  // 127.0.0.1 never has a proxy. 0.0.0.0 leads to the same server, and may have one.
  const settings = server.settings("/direct").replaceAll("127.0.0.1", "0.0.0.0");
  const folder = await project();
  folder.write({ "main.tf": `terraform {\n  backend "http" {${settings}\n  }\n}\n` });
  const HTTP_PROXY = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;

  const proxied = await folder.run("init", { env: { HTTP_PROXY, NO_PROXY: "10.0.0.0/8" } });
  expect(proxied.stderr).toContain("403");
  await folder.ok("init", { env: { HTTP_PROXY, NO_PROXY: "10.0.0.0/8, 0.0.0.0/8" } });
});
