// A provider and module registry, a network mirror and a file server in one, on loopback.
import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { createServer } from "node:https";
import { createServer as createTcpServer } from "node:net";
import * as openpgp from "openpgp";
import { ARCHITECTURE, OS, PLATFORM } from "../../src/install/place.ts";
import { selfSignedCredentials } from "../../src/providers/process/certificate.ts";
import { type Files, project } from "./project.ts";

type Page = string | Uint8Array | object | ((response: ServerResponse) => void);

export const sha256 = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest("hex");

export async function zipOf(files: Files) {
  const folder = await project(files);
  execFileSync("zip", ["-q", "-r", "-D", "archive.zip", ...Object.keys(files)], { cwd: folder.dir });
  return readFileSync(folder.path("archive.zip"));
}

export async function signingKey() {
  const { privateKey, publicKey } = await openpgp.generateKey({ userIDs: [{ name: "Test" }], format: "object" });
  return {
    armor: publicKey.armor(),
    id: publicKey.getKeyID().toHex().toUpperCase(),
    async sign(text: string) {
      const message = await openpgp.createMessage({ binary: Buffer.from(text) });
      return openpgp.sign({ message, signingKeys: privateKey, detached: true, format: "binary" });
    },
  };
}

export async function listen(server): Promise<number> {
  await new Promise((done) => server.listen(0, "127.0.0.1", done));
  return server.address().port;
}

export async function startRegistry() {
  const credentials = selfSignedCredentials();
  const key = await signingKey();
  const pages = new Map<string, Page>();
  const requests: { path: string; authorization: string | undefined }[] = [];
  const access: { token?: string } = {};
  const server = createServer(credentials, (request, response) => {
    const path = new URL(request.url ?? "", "https://localhost").pathname;
    const { authorization } = request.headers;
    const page = pages.get(path);
    requests.push({ path, authorization });
    if (access.token && path.startsWith("/v1/") && authorization !== `Bearer ${access.token}`) {
      response.writeHead(401).end();
    } else if (page === undefined) response.writeHead(404).end();
    else if (typeof page === "function") page(response);
    else if (typeof page === "string" || page instanceof Uint8Array) response.end(page);
    else response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(page));
  });
  const port = await listen(server);
  const host = `localhost:${port}`;
  const url = `https://${host}`;
  const home = await project({ "authority.pem": credentials.cert });
  pages.set("/.well-known/terraform.json", { "providers.v1": "/v1/providers/", "modules.v1": "/v1/modules/" });
  const services = `{ "providers.v1" = "${url}/v1/providers/", "modules.v1" = "${url}/v1/modules/" }`;
  const publicHosts = ["registry.opentofu.org", "registry.terraform.io"]
    .map((name) => `host "${name}" {\n  services = ${services}\n}\n`)
    .join("");

  function addVersion(path: string, version: object, wrap: (versions: object[]) => object) {
    const versions = [...(listed.get(path) ?? []), version];
    listed.set(path, versions);
    pages.set(path, wrap(versions));
  }
  const listed = new Map<string, object[]>();

  return {
    host,
    port,
    url,
    pages,
    requests,
    access,
    key,
    /** A project that trusts this server, and for which it also stands in for both public registries. */
    async project(files: Files, cliConfig = "") {
      const created = await project({ ...files, "cli.tfrc": publicHosts + cliConfig });
      Object.assign(created.env, {
        TF_CLI_CONFIG_FILE: created.path("cli.tfrc"),
        SSL_CERT_FILE: home.path("authority.pem"),
        HOME: home.dir,
      });
      return created;
    },
    /** `name` is "namespace/type". Gives the paths of the release's pages, for a test to spoil. */
    async publishProvider(name: string, version: string, files?: Files) {
      const stem = `terraform-provider-${name.split("/")[1]}`;
      const zip = await zipOf(files ?? { [`${stem}_v${version}`]: `#!/bin/sh\necho ${version}\n`, LICENSE: "text" });
      const filename = `${stem}_${version}_${PLATFORM}.zip`;
      const sums = `${sha256(zip)}  ${filename}\n${sha256(Buffer.from(version))}  ${stem}_${version}_plan9_arm.zip\n`;
      const paths = {
        archive: `/files/${filename}`,
        sums: `/files/${stem}_${version}_SHA256SUMS`,
        signature: `/files/${stem}_${version}_SHA256SUMS.sig`,
        download: `/v1/providers/${name}/${version}/download/${OS}/${ARCHITECTURE}`,
      };
      const platform = { os: OS, arch: ARCHITECTURE };
      const entry = { version, protocols: ["5.0"], platforms: [platform] };
      addVersion(`/v1/providers/${name}/versions`, entry, (versions) => ({ versions }));
      const details = {
        ...platform,
        protocols: ["5.0"],
        filename,
        download_url: url + paths.archive,
        shasums_url: url + paths.sums,
        shasums_signature_url: url + paths.signature,
        shasum: sha256(zip),
        signing_keys: { gpg_public_keys: [{ key_id: key.id, ascii_armor: key.armor }] },
      };
      pages
        .set(paths.archive, zip)
        .set(paths.sums, sums)
        .set(paths.signature, await key.sign(sums));
      pages.set(paths.download, details);
      return { ...paths, zip, details };
    },
    /** One release with a package for each of `platforms`, all under one signed list. */
    async publishForPlatforms(name: string, version: string, platforms: string[]) {
      const stem = `terraform-provider-${name.split("/")[1]}`;
      const base = `/files/${name}/${version}`;
      let sums = "";
      for (const platform of platforms) {
        const zip = await zipOf({ [`${stem}_v${version}`]: `#!/bin/sh\necho ${platform}\n` });
        const filename = `${stem}_${version}_${platform}.zip`;
        const [os, arch] = platform.split("_");
        sums += `${sha256(zip)}  ${filename}\n`;
        pages.set(`${base}/${filename}`, zip).set(`/v1/providers/${name}/${version}/download/${os}/${arch}`, {
          os,
          arch,
          protocols: ["5.0"],
          filename,
          download_url: `${url}${base}/${filename}`,
          shasums_url: `${url}${base}/sums`,
          shasums_signature_url: `${url}${base}/sums.sig`,
          shasum: sha256(zip),
          signing_keys: { gpg_public_keys: [{ key_id: key.id, ascii_armor: key.armor }] },
        });
      }
      pages.set(`${base}/sums`, sums).set(`${base}/sums.sig`, await key.sign(sums));
      const listed = platforms.map((platform) => platform.split("_")).map(([os, arch]) => ({ os, arch }));
      const entry = { version, protocols: ["5.0"], platforms: listed };
      addVersion(`/v1/providers/${name}/versions`, entry, (versions) => ({ versions }));
    },
    /** `name` is "namespace/name/system". */
    publishModule(name: string, version: string, location: string) {
      addVersion(`/v1/modules/${name}/versions`, { version }, (versions) => ({ modules: [{ versions }] }));
      pages.set(`/v1/modules/${name}/${version}/download`, (response) =>
        response.writeHead(204, { "x-terraform-get": location }).end(),
      );
    },
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}

/** Serves repositories by git's own protocol. */
export async function startGitServer() {
  const root = await project();
  const env = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null", GIT_DIR: undefined, GIT_INDEX_FILE: undefined };
  const served = { connections: 0 };
  const server = createTcpServer({ pauseOnConnect: true }, (socket) => {
    served.connections++;
    const args = ["daemon", "--inetd", "--export-all", "--log-destination=none", `--base-path=${root.dir}`];
    spawn("git", args, { stdio: [socket, socket, "ignore"], env }).on("exit", () => socket.destroy());
  });
  const url = `git://127.0.0.1:${await listen(server)}`;
  return {
    url,
    served,
    directory: root.dir,
    /** Gives the commit's id. */
    commit(repository: string, files: Files, tag?: string) {
      root.write(Object.fromEntries(Object.entries(files).map(([name, text]) => [`${repository}/${name}`, text])));
      const git = (...args: string[]) =>
        execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
          cwd: root.path(repository),
          encoding: "utf8",
          env,
        });
      if (!root.exists(`${repository}/.git`)) git("init", "-q", "-b", "main");
      git("add", "-A");
      git("commit", "-q", "-m", "Change");
      if (tag) git("tag", tag);
      return git("rev-parse", "HEAD").trim();
    },
    stop: () => server.close(),
  };
}
