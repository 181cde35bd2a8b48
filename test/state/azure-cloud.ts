import { spawn } from "node:child_process";
import { createHmac, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer as createPlainServer, type RequestListener } from "node:http";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import { HttpClient } from "../../src/network/http.ts";
import { newAuthority } from "../rig/authority.ts";
import { onLoopback, startTunnels, withoutClouds } from "../rig/loopback.ts";
import { project } from "../rig/project.ts";
import { tool } from "../rig/tools.ts";

const BLOBS = "https://estate.blob.azure.localhost";
const MANAGER = "https://manage.azure.localhost/";
const LOGIN = "https://login.azure.localhost";

const encoded = (json: object) => Buffer.from(JSON.stringify(json)).toString("base64url");
const decoded = (jwt: string, part: number) =>
  JSON.parse(Buffer.from(jwt.split(".")[part] ?? "", "base64url").toString());

/** Azurite checks a token's issuer, audience and times, but not its signature. */
export function tokenFor(aud: string) {
  const now = Math.floor(Date.now() / 1000);
  const claims = { aud, iss: "https://sts.windows.net/tenant/", iat: now - 60, nbf: now - 60, exp: now + 3600 };
  return `${encoded({ alg: "RS256", typ: "JWT" })}.${encoded(claims)}.c2lnbmVk`;
}

/**
 * A private Azure cloud with the account "estate" and its container "states". Azurite has the blobs, and a small server
 * stands in for signing in and for the resource manager. Their names lead to loopback through the proxy in `env`.
 */
export async function startAzureCloud() {
  const key = randomBytes(32).toString("base64");
  const authority = await newAuthority("*.azure.localhost", "*.blob.azure.localhost");
  const folder = await project({ "server.pem": authority.server.cert, "server.key": authority.server.key });
  const flags = "--blobHost 127.0.0.1 --blobPort 0 --cert server.pem --key server.key --oauth basic";
  const quiet = "--disableTelemetry --inMemoryPersistence --skipApiVersionCheck --silent";
  const azurite = spawn(process.execPath, [tool("azurite-blob") ?? "", ...`${flags} ${quiet}`.split(" ")], {
    cwd: folder.dir,
    env: { AZURITE_ACCOUNTS: `estate:${key}` },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(azurite, "close");
  const blobPort = await new Promise<number>((resolve, reject) => {
    let log = "";
    azurite.stdout.on("data", (chunk) => {
      log += chunk;
      const [, port] = /listens on https:\/\/127\.0\.0\.1:(\d+)\s/.exec(log) ?? [];
      if (port) resolve(Number(port));
    });
    ended.then(() => reject(new Error(`Azurite ended:\n${log}`)), reject);
  });

  /** Who was given a token, and on what proof. */
  const signIns: string[] = [];
  const listener: RequestListener = async (request, response) => {
    const { pathname: path, searchParams: query } = new URL(request.url ?? "", "http://127.0.0.1");
    const form = new URLSearchParams(await text(request));
    const bearer = request.headers.authorization?.replace("Bearer ", "") ?? "";
    const json = (value: object, status = 200) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    const grant = (who: string, resource: string) => {
      signIns.push(who);
      const expires_on = `${Math.floor(Date.now() / 1000) + 3600}`;
      return json({ access_token: tokenFor(resource), token_type: "Bearer", expires_in: 3600, expires_on, resource });
    };
    if (path === "/metadata/endpoints") {
      return json({
        name: "Private",
        resourceManager: MANAGER,
        microsoftGraphResourceId: MANAGER,
        authentication: { loginEndpoint: LOGIN, audiences: [MANAGER], tenant: "common", identityProvider: "AAD" },
        suffixes: { storage: "azure.localhost" },
      });
    }
    if (path.endsWith("/openid-configuration")) {
      const base = `${LOGIN}/tenant/oauth2/v2.0`;
      const endpoints = {
        token_endpoint: `${base}/token`,
        authorization_endpoint: `${base}/authorize`,
        jwks_uri: `${base}/keys`,
      };
      return json({ ...endpoints, issuer: `${LOGIN}/tenant/v2.0` });
    }
    if (path === "/tenant/oauth2/v2.0/token") {
      const assertion = form.get("client_assertion") ?? "";
      const proof =
        form.get("client_secret") ?? (assertion.startsWith("ey") ? decoded(assertion, 0)["x5t#S256"] : assertion);
      if (proof === "wr0ng")
        return json({ error: "invalid_client", error_description: "The secret is not valid" }, 401);
      return grant(`${form.get("client_id")} with ${proof}`, form.get("scope")?.split("/.default")[0] ?? "");
    }
    if (path.includes("/identity/oauth2/token"))
      return grant(`machine ${query.get("client_id")}`, query.get("resource") ?? "");
    if (path === "/elsewhere") return grant(`elsewhere ${query.get("client_id")}`, query.get("resource") ?? "");
    if (path === "/github") return json({ value: `${bearer}-for-${query.get("audience")}` });
    if (path === "/pipelines") return json({ oidcToken: `${bearer}-for-${query.get("serviceConnectionId")}` });
    const account = "/subscriptions/sub/resourceGroups/group/providers/Microsoft.Storage/storageAccounts/estate";
    if (!path.startsWith(account) || decoded(bearer, 1).aud !== MANAGER)
      return json({ error: { message: "Not yours" } }, 403);
    if (request.method === "POST") return json({ keys: [{ value: key }] });
    return json({ properties: { primaryEndpoints: { blob: "https://estate.blob.azure.localhost:8443/" } } });
  };
  const services = await onLoopback(createServer(authority.server, listener));
  const machine = await onLoopback(createPlainServer(listener));
  const tunnels = await startTunnels((host) => (host.includes(".blob.") ? blobPort : services.port));
  const env = {
    ...withoutClouds(),
    ...tunnels.env,
    SSL_CERT_FILE: authority.file,
    ARM_METADATA_HOST: "manage.azure.localhost",
    ARM_USE_CLI: "false",
    AZURE_POD_IDENTITY_AUTHORITY_HOST: `http://${machine.host}`,
  };

  const http = new HttpClient(env);
  /** A request to the container, from outside Stemform's backend. */
  const ask = (method: string, path: string, more: Record<string, string> = {}) => {
    const headers = { authorization: `Bearer ${tokenFor("https://storage.azure.com")}`, "x-ms-version": "2021-12-02" };
    return http.fetch({ method, url: new URL(`${BLOBS}/states${path}`), headers: { ...headers, ...more } });
  };
  await ask("PUT", "?restype=container");

  const terms = {
    sp: "rwdlac",
    ss: "b",
    srt: "sco",
    st: "",
    se: "2999-01-01T00:00:00Z",
    sip: "",
    spr: "https",
    sv: "2019-12-12",
  };
  const sig = createHmac("sha256", Buffer.from(key, "base64")).update(`estate\n${Object.values(terms).join("\n")}\n`);
  const sas = new URLSearchParams(Object.entries({ ...terms, sig: sig.digest("base64") }).filter(([, value]) => value));
  return {
    key,
    sas: `?${sas}`,
    env,
    signIns,
    ask,
    asked: tunnels.asked,
    machineUrl: `http://${machine.host}`,
    async stop() {
      http.close();
      for (const server of [services, machine, tunnels]) server.stop();
      azurite.kill("SIGKILL");
      await ended;
    },
  };
}

export type AzureCloud = Awaited<ReturnType<typeof startAzureCloud>>;
