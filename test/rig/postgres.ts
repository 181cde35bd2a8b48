import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { tool } from "./tools.ts";

const NOBODY = 65534;

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await promisify(probe.close.bind(probe))();
  return port;
}

/** A real PostgreSQL on loopback that trusts the user "postgres". With a certificate, it also speaks TLS. */
export async function startPostgres(tls?: { key: string; cert: string }) {
  const postgres = tool("postgres") ?? "postgres";
  const folder = mkdtempSync(join(tmpdir(), "stemform-postgres-"));
  // PostgreSQL does not run as root.
  const account = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (account) chownSync(folder, account.uid, account.gid);
  const options = { ...account, cwd: folder, env: { PATH: process.env.PATH, LC_ALL: "C" } };
  const setUp = ["-D", folder, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"];
  await promisify(execFile)(join(dirname(postgres), "initdb"), setUp, options);

  const port = await freePort();
  const flags = ["-D", folder, "-h", "127.0.0.1", "-p", String(port), "-k", "", "-F"];
  for (const [name, text] of Object.entries(tls ? { "server.key": tls.key, "server.crt": tls.cert } : {})) {
    writeFileSync(join(folder, name), text, { mode: 0o600 });
    if (account) chownSync(join(folder, name), account.uid, account.gid);
  }
  if (tls) flags.push("-l");
  const server = spawn(postgres, flags, { ...options, stdio: ["ignore", "ignore", "pipe"] });
  const ended = once(server, "close");
  await new Promise<void>((resolve, reject) => {
    let log = "";
    server.stderr.setEncoding("utf8").on("data", (text) => {
      log = (log + text).slice(-4000);
      if (log.includes("ready to accept connections")) resolve();
    });
    ended.then(() => reject(new Error(`postgres ended:\n${log}`)), reject);
  });
  return {
    port,
    url: `postgres://postgres@127.0.0.1:${port}/postgres?sslmode=disable`,
    async stop() {
      server.kill("SIGQUIT");
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;
