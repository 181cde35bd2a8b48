import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { afterEach, beforeEach, expect, test } from "vitest";
import { PLATFORM } from "../../src/install/place.ts";
import { fakePlugin } from "../rig/fake-provider.ts";
import { project } from "../rig/project.ts";
import { listen, sha256, signingKey, startRegistry, zipOf } from "../rig/registry.ts";
import { needs, tool } from "../rig/tools.ts";

const LOCK = ".terraform.lock.hcl";
let registry: Awaited<ReturnType<typeof startRegistry>>;

beforeEach(async () => {
  registry = await startRegistry();
});
afterEach(() => registry.stop());

const requiring = (source: string, version = "") => ({
  "main.tf": `terraform {
  required_providers {
    ${source.split("/").at(-1)} = {
      source = "${source}"
      ${version && `version = "${version}"`}
    }
  }
}`,
});
const widget = (version = "", cliConfig = "") =>
  registry.project(requiring(`${registry.host}/acme/widget`, version), cliConfig);
const entries = (lock: string) => lock.slice(lock.indexOf("provider "));
const flat = (text: string) => text.replace(/[│\s]+/g, " ");

async function refusal(folder, args = "init") {
  const { code, stderr } = await folder.run(args);
  expect(code).toBe(1);
  return flat(stderr);
}

needs(
  "zip",
  "tofu",
  "terraform",
)("a registry, beside the stock tools", () => {
  test.each(["tofu", "terraform"])("init chooses and locks what %s does, and each reuses the other's", async (name) => {
    for (const version of ["1.2.0", "1.10.3", "1.11.0", "1.12.0-beta1", "2.0.0"]) {
      await registry.publishProvider("acme/widget", version);
    }
    const constraint = "!=1.11.0, <2, ~> 1.2, >= 1.2, >= 1.2.0";
    const [ours, theirs] = [await widget(constraint), await widget(constraint)];
    const stockInit = (folder) => folder.start(tool(name), ["init", "-no-color"], { input: "" }).result;
    expect((await ours.ok("init")).stdout).toContain(
      `Installed acme/widget v1.10.3 (signed, key ID ${registry.key.id})`,
    );
    expect(await stockInit(theirs)).toMatchObject({ code: 0 });
    expect(entries(ours.read(LOCK))).toBe(entries(theirs.read(LOCK)));

    const before = [ours.read(LOCK), theirs.read(LOCK)];
    expect((await stockInit(ours)).stdout).toContain("Using previously-installed");
    registry.requests.length = 0;
    expect((await theirs.ok("init")).stdout).toContain("Using previously-installed");
    expect(registry.requests).toEqual([]);
    expect([ours.read(LOCK), theirs.read(LOCK)]).toEqual(before);
  });
});

needs("zip")("a registry", () => {
  test("a downloaded plugin runs", async () => {
    const program = readFileSync(fakePlugin().executable, "utf8");
    await registry.publishProvider("acme/fake", "1.0.0", { "terraform-provider-fake_v1.0.0": program });
    const folder = await registry.project(requiring("acme/fake"));
    await folder.ok("init");
    const { provider_schemas } = JSON.parse((await folder.ok("providers schema -json")).stdout);
    expect(provider_schemas["registry.opentofu.org/acme/fake"].resource_schemas).toHaveProperty("fake_thing");
  });

  test("the locked version holds until -upgrade, and a changed constraint asks for that", async () => {
    await registry.publishProvider("acme/widget", "1.0.0");
    const folder = await widget();
    await folder.ok("init");
    await registry.publishProvider("acme/widget", "1.1.0");
    folder.write({ ".terraform": null });
    expect((await folder.ok("init")).stdout).toContain("Installed acme/widget v1.0.0");
    folder.write(requiring(`${registry.host}/acme/widget`, ">= 1.1"));
    expect(await refusal(folder)).toContain("init -upgrade");
    expect(await refusal(folder, "validate")).toContain("init -upgrade");
    await folder.ok("init -upgrade");
    expect(folder.read(LOCK)).toContain('version     = "1.1.0"');
    folder.write(requiring(`${registry.host}/acme/widget`, ">= 3"));
    expect(await refusal(folder, "init -upgrade")).toContain("The newest is 1.1.0");
  });

  test("the lock file's host decides which public registry is asked", async () => {
    await registry.publishProvider("acme/widget", "1.0.0");
    const folder = await registry.project({
      ...requiring("acme/widget"),
      [LOCK]: 'provider "registry.terraform.io/acme/widget" {\n  version = "1.0.0"\n}\n',
    });
    folder.write({ "cli.tfrc": folder.read("cli.tfrc").replace("providers.v1", "nothing.v1") });
    await folder.ok("init");
    expect(folder.exists(`.terraform/providers/registry.terraform.io/acme/widget/1.0.0/${PLATFORM}`)).toBe(true);
    folder.write({ [LOCK]: null });
    expect(await refusal(folder)).toContain("registry.opentofu.org has no provider registry");
  });

  test("nothing is installed or locked unless checksum and signature hold", async () => {
    const release = await registry.publishProvider("acme/widget", "1.0.0");
    const other = await zipOf({ "terraform-provider-widget": "#!/bin/sh\n" });
    const stranger = await signingKey();
    const faults = [
      [release.archive, other, "does not match the checksum"],
      [release.download, { ...release.details, shasum: sha256(other) }, "not in the publisher's list"],
      [release.signature, await stranger.sign(registry.pages.get(release.sums)), "not signed by any key"],
      [release.sums, `${registry.pages.get(release.sums)}\n`, "not signed by any key"],
      [release.download, { ...release.details, signing_keys: {} }, "not signed by any key"],
      [release.download, { ...release.details, protocols: ["4.0"] }, "only 5 and 6"],
      [release.download, "<html>", "valid JSON"],
    ];
    const folder = await widget();
    for (const [path, page, message] of faults) {
      const sound = registry.pages.get(path);
      registry.pages.set(path, page);
      expect(await refusal(folder)).toContain(message);
      registry.pages.set(path, sound);
    }
    expect(folder.exists(LOCK)).toBe(false);
    expect(readdirSync(folder.path(".terraform/providers"))).toEqual([]);
  });

  test("a release that changed after it was locked is refused", async () => {
    await registry.publishProvider("acme/widget", "1.0.0");
    const folder = await widget();
    await folder.ok("init");
    const lock = folder.read(LOCK);
    await registry.publishProvider("acme/widget", "1.0.0", { "terraform-provider-widget": "#!/bin/sh\n" });
    folder.write({ ".terraform": null });
    expect(await refusal(folder, "init -upgrade")).toContain("none of the checksums in .terraform.lock.hcl");
    expect(folder.read(LOCK)).toBe(lock);
  });

  test("a token comes from the environment or the configuration, and goes only to the registry", async () => {
    await registry.publishProvider("acme/widget", "1.0.0");
    registry.access.token = "sesame";
    const folder = await registry.project(requiring("acme/widget"));
    expect(await refusal(folder)).toContain("TF_TOKEN_registry_opentofu_org");
    await folder.ok("init", { env: { TF_TOKEN_registry_opentofu_org: "sesame" } });
    await (await widget("", `credentials "${registry.host}" {\n  token = "sesame"\n}\n`)).ok("init");
    const downloads = registry.requests.filter(({ path }) => path.startsWith("/files/"));
    expect(downloads.map(({ authorization }) => authorization)).toEqual(Array(6).fill(undefined));
  });

  test("a download survives a redirect, a busy server and a dropped connection", async () => {
    const release = await registry.publishProvider("acme/widget", "1.0.0");
    const attempts = [
      (response) => response.writeHead(503).end(),
      (response) => response.writeHead(200, { "content-length": 9999 }).write("PK", () => response.destroy()),
      (response) => response.end(release.zip),
    ];
    registry.pages.set(release.archive, (response) => response.writeHead(302, { location: "/moved" }).end());
    registry.pages.set("/moved", (response) => attempts.shift()(response));
    await (await widget()).ok("init");
    expect(attempts).toEqual([]);
  });

  test("an untrusted certificate is refused", async () => {
    await registry.publishProvider("acme/widget", "1.0.0");
    const folder = await widget();
    folder.env.SSL_CERT_FILE = undefined;
    expect(await refusal(folder)).toContain("certificate");
  });

  test("TF_PLUGIN_CACHE_DIR serves a second project that has the lock file", async () => {
    await registry.publishProvider("acme/widget", "1.0.0");
    const [first, second, cache] = [await widget(), await widget(), await project()];
    const env = { TF_PLUGIN_CACHE_DIR: cache.dir };
    await first.ok("init", { env });
    second.write({ [LOCK]: first.read(LOCK) });
    registry.requests.length = 0;
    expect((await second.ok("init", { env })).stdout).toContain("from the shared cache");
    expect(registry.requests).toEqual([]);
    const inner = `${registry.host}/acme/widget/1.0.0/${PLATFORM}`;
    expect(realpathSync(second.path(`.terraform/providers/${inner}`))).toBe(cache.path(inner));
  });

  test("mirrors take the providers that their patterns give them", async () => {
    const zip = await zipOf({ "terraform-provider-widget_v3.0.0": "#!/bin/sh\n" });
    const base = "/mirror/registry.terraform.io/acme/widget";
    const archives = (hash: string) => ({ archives: { [PLATFORM]: { url: "widget.zip", hashes: [hash] } } });
    registry.pages.set(`${base}/index.json`, { versions: { "3.0.0": {} } }).set(`${base}/widget.zip`, zip);
    registry.pages.set(`${base}/3.0.0.json`, archives("h1:wrong="));
    const folder = await registry.project(
      {
        ...requiring("acme/widget"),
        "other.tf": 'resource "gadget_thing" "a" {}',
        [`packed/registry.opentofu.org/hashicorp/gadget/terraform-provider-gadget_0.1.0_${PLATFORM}.zip`]: await zipOf({
          "terraform-provider-gadget": "#!/bin/sh\n",
        }),
      },
      `provider_installation {
        filesystem_mirror { path = "packed" }
        network_mirror {
          url     = "${registry.url}/mirror/"
          include = ["acme/*"]
        }
        direct { exclude = ["registry.terraform.io/*/*"] }
      }`,
    );
    expect(await refusal(folder)).toContain("does not match the checksum");
    registry.pages.set(`${base}/3.0.0.json`, archives(`zh:${sha256(zip)}`));
    await folder.ok("init");
    expect(folder.read(LOCK).match(/^provider .*"/gm)).toEqual([
      'provider "registry.opentofu.org/hashicorp/gadget"',
      'provider "registry.terraform.io/acme/widget"',
    ]);
    expect(registry.requests.filter(({ path }) => !path.startsWith(base))).toEqual([]);
  });

  // Loopback never goes through a proxy, so these names are ones that only the proxy can place.
  test("HTTP_PROXY and HTTPS_PROXY carry the requests, with their password", async () => {
    const seen: string[] = [];
    const zip = await zipOf({ "main.tf": "" });
    const proxy = createServer((request, response) => {
      seen.push(`${request.url} ${request.headers["proxy-authorization"]}`);
      response.end(zip);
    }).on("connect", (request, client) => {
      seen.push(`${request.url} ${request.headers["proxy-authorization"]}`);
      const upstream = connect(registry.port, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
      client
        .on("error", () => {})
        .pipe(upstream.on("error", () => {}))
        .pipe(client);
    });
    const address = `http://user:word@127.0.0.1:${await listen(proxy)}`;
    const folder = await registry.project({
      ...requiring("registry.localhost/acme/widget"),
      "module.tf": 'module "a" { source = "http://files.localhost/a.zip" }',
    });
    Object.assign(folder.env, { HTTP_PROXY: address, HTTPS_PROXY: address, NO_PROXY: "other.test" });
    const message = await refusal(folder).finally(() => proxy.close());
    expect(seen).toEqual(
      ["http://files.localhost/a.zip", "registry.localhost:443"].map((to) => `${to} Basic dXNlcjp3b3Jk`),
    );
    // The tunnel reached the server, and its certificate for another name was not taken on trust.
    expect(message).toContain("is not in the cert's altnames");
  });
});
