import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { get } from "node:https";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { newAuthority } from "./authority.ts";
import { project } from "./project.ts";
import { freePort } from "./sshd.ts";
import { tool } from "./tools.ts";

const LOOPBACK = "127.0.0.1";

/** Takes away the developer's own clusters and proxies, and keeps Helm's files in `home`. */
export function withoutClusters(home: string) {
  const theirs = Object.keys(process.env).filter((name) => /^(KUBE|HELM_)|_proxy$/i.test(name));
  const helm = ["CACHE", "CONFIG", "DATA"].map((name) => [`HELM_${name}_HOME`, home]);
  return Object.fromEntries([...theirs.map((name) => [name, undefined]), ...helm]);
}

/** A real etcd and kube-apiserver on loopback. There are no controllers, so a namespace never finishes deleting. */
export async function startKubernetes() {
  const authority = await newAuthority();
  const token = randomBytes(16).toString("hex");
  const { key, cert } = authority.server;
  const folder = await project({ key, cert, tokens: `${token},admin,admin,system:masters\n` });
  const address = async (scheme: string) => `${scheme}://${LOOPBACK}:${await freePort(LOOPBACK)}`;
  const [store, peer, host] = [await address("http"), await address("http"), await address("https")];
  let log = "";
  const start = (name: string, flags: string) => {
    const server = spawn(tool(name) ?? name, flags.split(/\s+/), { cwd: folder.dir, env: {} });
    server.stderr.on("data", (text) => {
      log = (log + text).slice(-4000);
    });
    process.once("exit", () => server.kill("SIGKILL"));
    return { server, ended: once(server, "close") };
  };
  const servers = [
    start("etcd", `--listen-client-urls=${store} --advertise-client-urls=${store} --listen-peer-urls=${peer}`),
    start(
      "kube-apiserver",
      `--etcd-servers=${store} --bind-address=${LOOPBACK} --advertise-address=${LOOPBACK} --secure-port=${new URL(host).port}
       --endpoint-reconciler-type=none --tls-cert-file=cert --tls-private-key-file=key --token-auth-file=tokens
       --service-account-issuer=test --service-account-key-file=cert --service-account-signing-key-file=key`,
    ),
  ];
  const stop = async () => {
    for (const { server } of servers) server.kill("SIGKILL");
    await Promise.all(servers.map(({ ended }) => ended));
  };
  const certificate = readFileSync(authority.file, "utf8");
  /** The API's answer, which for a missing object has `code: 404`. */
  const read = async (path: string) => {
    const request = get(host + path, { ca: certificate, agent: false, headers: { authorization: `Bearer ${token}` } });
    return json((await once(request, "response"))[0]);
  };
  while ((await read("/api/v1/namespaces/default").catch(() => ({}))).kind !== "Namespace") {
    if (servers.some(({ server }) => server.exitCode !== null)) {
      await stop();
      throw new Error(`Kubernetes did not start:\n${log}`);
    }
    await sleep(200);
  }
  return { host, token, certificate, read, stop };
}

export type Kubernetes = Awaited<ReturnType<typeof startKubernetes>>;
