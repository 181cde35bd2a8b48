import { spawn } from "node:child_process";
import { once } from "node:events";
import { devNull } from "node:os";
import { tool } from "./tools.ts";

/**
 * A fake AWS on loopback. `env` points the AWS provider, the s3 backend and the stock tools at it, with fake keys,
 * and keeps them away from the developer's own credentials and from the instance metadata service.
 */
export async function startMoto() {
  const server = spawn(tool("moto_server") ?? "moto_server", ["-H", "127.0.0.1", "-p", "0"], {
    env: { PATH: process.env.PATH, PYTHONUNBUFFERED: "1", AWS_EC2_METADATA_DISABLED: "true" },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const ended = once(server, "close");
  const url = await new Promise<string>((resolve, reject) => {
    let log = "";
    server.stderr.setEncoding("utf8").on("data", (text) => {
      log = (log + text).slice(-4000);
      const [, address] = /Running on (http:\/\/127\.0\.0\.1:\d+)\s/.exec(log) ?? [];
      if (address) resolve(address);
    });
    ended.then(() => reject(new Error(`moto_server ended:\n${log}`)), reject);
  });
  const credentials = { accessKeyId: "fake", secretAccessKey: "fake" };
  const inherited = Object.keys(process.env).filter((name) => name.startsWith("AWS_"));
  return {
    url,
    /** For a client of the AWS SDK. */
    clientConfig: { endpoint: url, region: "us-east-1", credentials, forcePathStyle: true },
    env: {
      ...Object.fromEntries(inherited.map((name) => [name, undefined])),
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_REGION: "us-east-1",
      AWS_ENDPOINT_URL: url,
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_CONFIG_FILE: devNull,
      AWS_SHARED_CREDENTIALS_FILE: devNull,
    },
    async stop() {
      server.kill("SIGKILL");
      await ended;
    },
  };
}

export type Moto = Awaited<ReturnType<typeof startMoto>>;
