import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { pauseBeforeRetry } from "../../src/network/retries.ts";
import { onLoopback, withoutClouds } from "../rig/loopback.ts";
import { project } from "../rig/project.ts";
import { zipOf } from "../rig/registry.ts";
import { backendBlock } from "../state/sharing.ts";

async function started(server: Parameters<typeof onLoopback>[0]) {
  const { host, stop } = await onLoopback(server);
  onTestFinished(stop);
  return host;
}

/** Answers 429 to whoever comes back sooner than it asked. */
function rationed(answer: RequestListener) {
  let opensAt: number | undefined;
  return createServer((request, response) => {
    opensAt ??= Date.now() + 1900;
    if (Date.now() < opensAt) response.writeHead(429, { "retry-after": "2" }).end();
    else answer(request, response);
  });
}

test("a download and a backend wait as long as Retry-After asks", async () => {
  const zip = await zipOf({ "main.tf": "" });
  const files = await started(rationed((_, response) => response.end(zip)));
  const states = await started(rationed((_, response) => response.writeHead(404).end()));
  const folder = await project({
    "main.tf": `module "a" { source = "http://${files}/a.zip" }`,
    "backend.tf": backendBlock("http", `address = "http://${states}/a"\nretry_max = 1\nretry_wait_min = 0`),
  });
  expect((await folder.run("init", { env: { TF_REGISTRY_DISCOVERY_RETRY: "1" } })).stderr).not.toContain("429");
  expect(folder.exists(".terraform/terraform.tfstate")).toBe(true);
});

test("Retry-After may be a date, nonsense, or too long to wait for", () => {
  const pause = (text: string) =>
    pauseBeforeRetry({ most: 3, shortestMs: 100, longestMs: 900 }, 1, { "retry-after": text });
  expect(pause(new Date(Date.now() + 200_000).toUTCString())).toBeGreaterThan(100_000);
  expect([pause("soon"), pause("Mon, 01 Jan 2001 00:00:00 GMT"), pause("86400")]).toEqual([200, 200, undefined]);
});

test("a backend that accepts and never answers is named while the command waits", async () => {
  const host = await started(createTcpServer());
  const s3 = `bucket = "b"\nkey = "k"\nregion = "r"\naccess_key = "a"\nsecret_key = "s"\nendpoint = "http://${host}"`;
  const reader = `data "terraform_remote_state" "a" {\n backend = "http"\n config = { address = "http://${host}/other" }\n}`;
  const waits = [
    ["init", backendBlock("http", `address = "http://${host}/a"`), `http://${host}/a, to read the state`],
    ["init", backendBlock("s3", s3), `s3://b/k at ${host}, to list the workspaces`],
    ["init", backendBlock("pg", `conn_str = "postgres://me@${host}/db"`), `postgres://${host}/db/`],
    ["plan", reader, `http://${host}/other, to read the state`],
  ];
  await Promise.all(
    waits.map(async ([command = "", text = "", awaited]) => {
      const running = (await project({ "main.tf": text })).spawn(command, { env: withoutClouds() });
      onTestFinished(() => void running.kill("SIGKILL"));
      await running.waitFor(`Still waiting for ${awaited}`);
      expect(running.exitCode).toBeNull();
    }),
  );
});

test("a download gives up on silence, and on a proxy that hangs up", async () => {
  const silent = await started(createTcpServer());
  const rude = await started(createTcpServer((socket) => socket.once("data", () => socket.end())));
  const init = async (source: string, env: object) => {
    const folder = await project({ "main.tf": `module "a" { source = "${source}" }` });
    const { stderr } = await folder.run("init", {
      env: { ...withoutClouds(), TF_REGISTRY_DISCOVERY_RETRY: "0", ...env },
    });
    return stderr.replace(/\s+/g, " ");
  };
  expect(await init(`http://${silent}/a.zip`, { TF_REGISTRY_CLIENT_TIMEOUT: "1" })).toContain(
    `no answer from ${silent}`,
  );
  expect(await init("https://files.localhost/a.zip", { HTTPS_PROXY: rude })).toContain(`the proxy ${rude} failed`);
  const unescaped = await init("https://files.localhost/a.zip", { HTTPS_PROXY: `http://me:hunter#2@${rude}` });
  expect(unescaped).toContain("HTTPS_PROXY is not a valid address. In a password, write # as %23");
  expect(unescaped).not.toContain("hunter");
});

// Linux ignores a connection's first packet while the server's queue is full, so it takes a second: a slow link.
test.runIf(process.platform === "linux")(
  "a slow IPv4 address is not dropped for an IPv6 one that is dead",
  async () => {
    const folder = await project({
      "server.cjs": `
      const server = require("node:http").createServer((_, response) => response.writeHead(404).end());
      server.listen({ host: "127.0.0.1", port: 0, backlog: 1 }, () => {
        const fs = require("node:fs");
        fs.writeSync(1, server.address().port + "\\n");
        while (!fs.existsSync("dialled")) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
      });`,
      "two-addresses.cjs": `
      require("node:dns").lookup = (name, options, done) => setImmediate(() => {
        done(null, [{ address: "127.0.0.1", family: 4 }, { address: "::1", family: 6 }]);
        setImmediate(() => require("node:fs").writeFileSync("dialled", ""));
      });`,
    });
    const server = folder.start(process.execPath, ["server.cjs"]);
    onTestFinished(() => void server.kill("SIGKILL"));
    const port = Number((await once(server.stdout, "data"))[0]);
    for (const filler of [connect(port, "127.0.0.1"), connect(port, "127.0.0.1")]) {
      await once(
        filler.on("error", () => {}),
        "connect",
      );
    }
    folder.write({ "main.tf": backendBlock("http", `address = "http://localhost:${port}/a"\nretry_max = 0`) });
    const { code, stderr } = await folder.run("init", { env: { NODE_OPTIONS: "--require ./two-addresses.cjs" } });
    expect([code, folder.exists("dialled")], stderr).toEqual([0, true]);
  },
);
