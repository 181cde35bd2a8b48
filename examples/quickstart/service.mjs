// A small replicated store. The leader takes writes; followers join it with its token and copy what it holds.
//
//   node service.mjs start    runs it in the background, and returns once it listens
//   node service.mjs stop
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const { name, address, leader } = JSON.parse(readFileSync("settings.json", "utf8"));
const token = leader ? readFileSync("token", "utf8") : randomUUID();

function serve() {
  const members = new Map();
  let data = {};
  let synced = leader ? 0 : Number.POSITIVE_INFINITY;

  async function answer(request) {
    if (request.url === "/health") return Date.now() - synced < 2000 ? [200, { name, ok: true }] : [503, { name }];
    if (request.url === "/members")
      return [
        200,
        [...members]
          .filter(([, seen]) => Date.now() - seen < 2000)
          .map(([member]) => member)
          .sort(),
      ];
    if (request.method === "GET") return [200, data];
    if (leader || request.headers.authorization !== `Bearer ${token}`) return [403, {}];
    const body = JSON.parse(await text(request));
    if (request.url === "/sync") members.set(body.name, Date.now());
    else data = { ...data, ...body };
    return [200, data];
  }

  async function follow() {
    const headers = { authorization: `Bearer ${token}` };
    const reply = await fetch(`${leader}/sync`, { method: "POST", headers, body: JSON.stringify({ name }) });
    if (!reply.ok) return;
    data = await reply.json();
    synced = Date.now();
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request).catch(() => [400, {}]);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  });
  server.listen(0, address, () => {
    writeFileSync("pid", String(process.pid));
    if (!leader) writeFileSync("token", token, { mode: 0o600 });
    writeFileSync("url", `http://${address}:${server.address().port}`);
    process.send("listening");
  });
  if (leader) setInterval(() => follow().catch(() => {}), 200);
}

async function start() {
  await stop();
  const log = openSync("log", "a");
  const child = spawn(process.execPath, [process.argv[1], "serve"], {
    detached: true,
    stdio: ["ignore", log, log, "ipc"],
  });
  child.on("exit", () => {
    console.error(readFileSync("log", "utf8"));
    process.exit(1);
  });
  child.on("message", () => {
    console.log(`${name} listens on ${readFileSync("url", "utf8")}`);
    process.exit(0);
  });
}

async function stop() {
  if (!existsSync("pid")) return;
  const url = `${readFileSync("url", "utf8")}/health`;
  // After a reboot the number may be another process's, so only a service that answers is signalled.
  const answers = () =>
    fetch(url)
      .then(async (reply) => (await reply.json()).name === name)
      .catch(() => false);
  if (await answers()) process.kill(Number(readFileSync("pid", "utf8")));
  while (await answers()) await sleep(50);
  rmSync("pid");
}

await { serve, start, stop }[process.argv[2]]();
