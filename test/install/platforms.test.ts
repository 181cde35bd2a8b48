import { readdirSync, readFileSync } from "node:fs";
import { afterEach, beforeEach, expect, test } from "vitest";
import { PLATFORM } from "../../src/install/place.ts";
import { startRegistry } from "../rig/registry.ts";
import { needs, tool } from "../rig/tools.ts";

const LOCK = ".terraform.lock.hcl";
const PLATFORMS = [PLATFORM, "windows_386", "plan9_arm"];
const BOTH = [`-platform=${PLATFORM}`, "-platform=windows_386"];
let registry: Awaited<ReturnType<typeof startRegistry>>;

beforeEach(async () => {
  registry = await startRegistry();
});
afterEach(() => registry.stop());

const requiring = (...sources: string[]) => ({
  "main.tf": `terraform {
  required_providers {
    ${sources.map((source) => `${source.split("/").at(-1)} = { source = "${source}", version = "< 2" }`).join("\n")}
  }
}`,
});
const entries = (lock: string) => lock.slice(lock.indexOf("provider "));
const tofu = async (folder, args: string[]) =>
  expect(await folder.start(tool("tofu"), args, { input: "" }).result).toMatchObject({ code: 0 });

needs("zip", "tofu")("providers lock and providers mirror", () => {
  test("lock records what OpenTofu does, keeps a locked version, and leaves the file alone after a failure", async () => {
    for (const version of ["1.0.0", "2.0.0"]) await registry.publishForPlatforms("acme/widget", version, PLATFORMS);
    const files = requiring(`${registry.host}/acme/widget`);
    const [ours, theirs] = [await registry.project(files), await registry.project(files)];
    await ours.ok(["providers", "lock", ...BOTH]);
    await tofu(theirs, ["providers", "lock", ...BOTH]);
    expect(entries(ours.read(LOCK))).toBe(entries(theirs.read(LOCK)));
    expect(ours.exists(".terraform/providers")).toBe(false);

    await registry.publishForPlatforms("acme/widget", "1.1.0", PLATFORMS);
    const failed = await ours.run("providers lock -platform=plan9_arm -platform=aix_ppc64");
    expect([failed.code, failed.stderr]).toEqual([1, expect.stringContaining("no package for aix_ppc64")]);
    expect(entries(ours.read(LOCK))).toBe(entries(theirs.read(LOCK)));
    await ours.ok(`providers lock -platform=plan9_arm ${registry.host}/acme/widget`);
    expect(ours.read(LOCK)).toContain('"1.0.0"');
    expect(ours.read(LOCK).match(/h1:/g)).toHaveLength(3);
    expect((await ours.run("providers lock acme/other")).stderr).toContain("does not require");
    expect((await ours.run("providers lock -platform=../x")).stderr).toContain("Invalid target platform");
  });

  test("mirror writes OpenTofu's files, from which init and lock work without the registry", async () => {
    await registry.publishForPlatforms("acme/widget", "1.0.0", PLATFORMS);
    const folder = await registry.project(requiring("acme/widget"));
    const contents = (name: string) =>
      readdirSync(folder.path(name), { recursive: true })
        .sort()
        .map((path) => [path, /\.(json|zip)$/.test(path) && readFileSync(folder.path(`${name}/${path}`), "latin1")]);
    for (const platform of BOTH) {
      await folder.ok(["providers", "mirror", platform, "ours"]);
      await tofu(folder, ["providers", "mirror", platform, "theirs"]);
    }
    expect(contents("ours")).toEqual(contents("theirs"));

    registry.requests.length = 0;
    await folder.ok(["providers", "lock", "-fs-mirror=ours", ...BOTH]);
    const { stderr } = await folder.run("providers lock -fs-mirror=ours -platform=plan9_arm");
    expect(stderr).toMatch(/not found in \S+ours for plan9_arm/);
    await folder.ok("init -plugin-dir=ours -lockfile=readonly");
    expect(registry.requests).toEqual([]);
    const lock = folder.read(LOCK);
    expect(lock.match(/h1:/g)).toHaveLength(2);

    for (const [path, text] of contents("ours"))
      if (text) registry.pages.set(`/m/${path}`, Buffer.from(text, "latin1"));
    folder.write({ [LOCK]: null });
    await folder.ok(["providers", "lock", `-net-mirror=${registry.url}/m/`, ...BOTH]);
    expect(folder.read(LOCK)).toBe(lock);
  });
});

needs("zip")("init -migrate-registry", () => {
  const locked = (name: string, hash: string) =>
    `provider "registry.terraform.io/${name}" {\n  version = "1.0.0"\n  hashes = ["${hash}"]\n}\n`;

  test("moves the lock file to OpenTofu's registry at the same versions, and never asks HashiCorp's", async () => {
    await registry.publishProvider("hashicorp/rebuilt", "1.0.0");
    await registry.publishProvider("hashicorp/rebuilt", "1.1.0");
    const { details } = await registry.publishProvider("acme/widget", "1.0.0");
    const lock = (hash: string) => locked("hashicorp/rebuilt", "h1:theirs=") + locked("acme/widget", hash);
    const folder = await registry.project({ ...requiring("hashicorp/rebuilt", "acme/widget"), [LOCK]: lock("zh:00") });
    folder.write({ "cli.tfrc": `${folder.read("cli.tfrc")}host "registry.terraform.io" { services = {} }` });

    // Another publisher's package is the same in both registries, so its checksums still count.
    expect((await folder.run("init -migrate-registry")).stderr).toContain("matches none of");
    expect(folder.read(LOCK)).toBe(lock("zh:00"));
    folder.write({ [LOCK]: lock(`zh:${details.shasum}`) });
    expect((await folder.run("init")).code).toBe(1);
    await folder.ok("init -migrate-registry");
    expect(folder.read(LOCK)).not.toMatch(/registry\.terraform\.io|theirs/);
    expect(folder.read(LOCK).match(/version += "1\.0\.0"/g)).toHaveLength(2);
    await folder.ok("init -lockfile=readonly");
  });

  test("leaves a provider whose source names HashiCorp's registry, and says so", async () => {
    const { details } = await registry.publishProvider("acme/widget", "1.0.0");
    const lock = locked("acme/widget", `zh:${details.shasum}`);
    const folder = await registry.project({ ...requiring("registry.terraform.io/acme/widget"), [LOCK]: lock });
    expect((await folder.ok("init -migrate-registry")).stdout).toContain("stays in HashiCorp's registry");
    expect(folder.read(LOCK)).toContain("registry.terraform.io/acme/widget");
  });
});
