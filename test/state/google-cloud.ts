import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { createServer as createPlainServer } from "node:http";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import { newAuthority } from "../rig/authority.ts";
import { onLoopback, startTunnels, withoutClouds } from "../rig/loopback.ts";

type Answer = [status: number, body?: string | object, headers?: Record<string, string>];

interface Stored {
  text: string;
  generation: string;
  keyDigest: string | undefined;
  kmsKeyName: string | null;
}

const problem = (code: number, message: string): Answer => [code, { error: { code, message } }];
const md5 = (content: string) => createHash("md5").update(content).digest("base64");
const claimsOf = (jwt: string) => JSON.parse(Buffer.from(jwt.split(".")[1] ?? "", "base64url").toString());

/**
 * Cloud Storage with the one bucket "states", and the services that give tokens. OpenTofu's own backend runs against
 * it. A token is named for how it came about, such as "user:REFRESH_TOKEN".
 */
export async function startGoogleCloud() {
  const objects = new Map<string, Stored>();
  /** The token of each request to the bucket. */
  const callers: string[] = [];
  const faults = { lostLockAnswers: 0, noMachineAccount: false };
  let generations = 1_700_000_000_000_000;

  const about = (name: string, { text, generation }: Stored) => {
    return {
      bucket: "states",
      name,
      generation,
      metageneration: "1",
      size: `${Buffer.byteLength(text)}`,
      md5Hash: md5(text),
    };
  };

  function upload({ headers }: IncomingMessage, query: URLSearchParams, body: string): Answer {
    const boundary = /boundary=(.*)/.exec(headers["content-type"] ?? "")?.[1];
    const parts = body.split(`--${boundary}`).map((part) => part.slice(part.indexOf("\r\n\r\n") + 4, -2));
    const [{ name, md5Hash }, text] = [JSON.parse(parts[1] ?? ""), parts[2] ?? ""];
    if (md5Hash && md5Hash !== md5(text)) return problem(400, "Provided MD5 hash does not match");
    if (query.get("ifGenerationMatch") === "0" && objects.has(name)) return problem(412, "Precondition failed");
    const keyDigest = headers["x-goog-encryption-key-sha256"] as string | undefined;
    const stored = { text, generation: `${++generations}`, keyDigest, kmsKeyName: query.get("kmsKeyName") };
    objects.set(name, stored);
    return name.endsWith(".tflock") && faults.lostLockAnswers-- > 0 ? [503] : [200, about(name, stored)];
  }

  /** One name to a page. */
  function list(query: URLSearchParams): Answer {
    const prefix = query.get("prefix") ?? "";
    const found = [...objects].filter(([name]) => name.startsWith(prefix) && !name.slice(prefix.length).includes("/"));
    const at = Number(query.get("pageToken"));
    const items = found.slice(at, at + 1).map(([name, stored]) => about(name, stored));
    return [200, { items, nextPageToken: at + 1 < found.length ? `${at + 1}` : undefined }];
  }

  function storage(request: IncomingMessage, { pathname, searchParams: query }: URL, body: string): Answer {
    const json = /^(?:\/upload)?\/storage\/v1\/b\/([^/]+)\/o\/?(.*)/.exec(pathname);
    const [, bucket, escaped = ""] = json ?? /^\/([^/]+)\/(.*)/.exec(pathname) ?? [];
    if (bucket !== "states") return problem(404, "The specified bucket does not exist.");
    if (request.method === "POST") return upload(request, query, body);
    if (escaped === "") return list(query);
    const name = decodeURIComponent(escaped);
    const stored = objects.get(name);
    if (!stored) return problem(404, `No such object: states/${name}`);
    if (request.method === "DELETE") {
      if ((query.get("ifGenerationMatch") ?? stored.generation) !== stored.generation) return problem(412, "Changed");
      objects.delete(name);
      return [204];
    }
    if (json && query.get("alt") !== "media") return [200, about(name, stored)];
    if (stored.keyDigest !== request.headers["x-goog-encryption-key-sha256"]) {
      return problem(400, "The target object is encrypted by a customer-supplied encryption key.");
    }
    return [200, stored.text, { "x-goog-generation": stored.generation, "x-goog-metageneration": "1" }];
  }

  function answer(request: IncomingMessage, body: string): Answer {
    const url = new URL(request.url ?? "", "http://127.0.0.1");
    const bearer = request.headers.authorization?.replace("Bearer ", "") ?? "nobody";
    // Go's library signs a service account's token itself.
    const caller = bearer.startsWith("ey") ? `account:${claimsOf(bearer).iss}` : bearer;
    const granted = (access_token: string): Answer => [200, { access_token, expires_in: 3600, token_type: "Bearer" }];
    const form = new URLSearchParams(body);
    if (url.pathname === "/token") {
      const assertion = form.get("assertion");
      if (form.has("subject_token")) return granted(`federated:${form.get("subject_token")}`);
      return granted(assertion ? `account:${claimsOf(assertion).iss}` : `user:${form.get("refresh_token")}`);
    }
    if (url.pathname.startsWith("/computeMetadata/")) {
      return url.pathname.endsWith("/token") && !faults.noMachineAccount ? granted("machine") : [404];
    }
    const [, target] = /([^/]+):generateAccessToken$/.exec(url.pathname) ?? [];
    if (target) {
      const through = (JSON.parse(body).delegates ?? []).map((name: string) =>
        name.replace("projects/-/serviceAccounts/", ""),
      );
      return [200, { accessToken: [caller, ...through, target].join(">"), expireTime: "2999-01-01T00:00:00Z" }];
    }
    callers.push(caller);
    return storage(request, url, body);
  }

  const listener = async (request: IncomingMessage, response) => {
    const [status, body, headers] = answer(request, await text(request));
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(typeof body === "object" ? JSON.stringify(body) : body);
  };
  const authority = await newAuthority("*.google.localhost");
  const secure = await onLoopback(createServer(authority.server, listener));
  const plain = await onLoopback(createPlainServer(listener));
  const tunnels = await startTunnels(() => secure.port);
  return {
    objects,
    callers,
    faults,
    url: `https://${secure.host}`,
    plainHost: plain.host,
    /** The hosts that were asked for by name. */
    asked: tunnels.asked,
    /** The metadata service is this one too, and every other host leads here. */
    env: {
      ...withoutClouds(),
      ...tunnels.env,
      SSL_CERT_FILE: authority.file,
      HOME: authority.folder,
      GCE_METADATA_HOST: plain.host,
    },
    stop() {
      for (const server of [secure, plain, tunnels]) server.stop();
    },
  };
}

export type GoogleCloud = Awaited<ReturnType<typeof startGoogleCloud>>;
