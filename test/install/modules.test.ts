import { gzipSync } from "node:zlib";
import { pack } from "tar-stream";
import { afterAll, beforeAll, expect, test } from "vitest";
import { project } from "../rig/project.ts";
import { sha256, startGitServer, startRegistry, zipOf } from "../rig/registry.ts";
import { needs, tool } from "../rig/tools.ts";

const MANIFEST = ".terraform/modules/modules.json";
let registry: Awaited<ReturnType<typeof startRegistry>>;
let git: Awaited<ReturnType<typeof startGitServer>>;

beforeAll(async () => {
  [registry, git] = await Promise.all([startRegistry(), startGitServer()]);
});
afterAll(() => {
  registry.stop();
  git.stop();
});

const saying = (text: string) => `output "text" { value = "${text}" }`;
const calling = (sources: Record<string, string>, extra = "") =>
  Object.entries(sources)
    .map(([name, source]) => `module "${name}" {\n  source = "${source}"\n  ${extra}\n}\n`)
    .join("");
const records = (folder) =>
  Object.fromEntries(JSON.parse(folder.read(MANIFEST)).Modules.map((entry) => [entry.Key, entry]));
const installed = (folder, key: string) => folder.read(`${records(folder)[key].Dir}/main.tf`);
const flat = (text: string) => text.replace(/[│\s]+/g, " ");

async function tarOf(entries: [header: { name: string }, content?: string][]) {
  const archive = pack();
  for (const [header, content] of entries) archive.entry(header, content ?? "");
  archive.finalize();
  const chunks = [];
  for await (const chunk of archive) chunks.push(chunk);
  return gzipSync(Buffer.concat(chunks));
}

needs(
  "git",
  "zip",
  "tofu",
  "terraform",
)("modules, beside the stock tools", () => {
  test.each(["tofu", "terraform"])("%s lays them out alike, and each accepts the other's", async (name) => {
    git.commit(
      name,
      { "main.tf": calling({ inner: "./modules/inner" }), "modules/inner/main.tf": saying("inner") },
      "v1",
    );
    registry.publishModule(`acme/${name}/aws`, "1.0.0", `git::${git.url}/${name}?ref=v1`);
    registry.pages.set("/plain.zip", await zipOf({ "sub/main.tf": saying("zip") }));
    const files = {
      "main.tf": calling({
        public: `acme/${name}/aws`,
        part: `registry.terraform.io/acme/${name}/aws//modules/inner`,
        repository: `git::${git.url}/${name}//modules/inner?ref=v1`,
        archive: `${registry.url}/plain.zip//sub`,
        local: "./x/../local",
      }),
      "local/main.tf": calling({ sibling: "../sibling" }),
      "sibling/main.tf": saying("sibling"),
    };
    const [ours, theirs] = [await registry.project(files), await registry.project(files)];
    await ours.ok("init");
    expect(await theirs.start(tool(name), ["init"], { input: "" }).result).toMatchObject({ code: 0 });
    const expected = records(theirs);
    expected.public.Source = `acme/${name}/aws`;
    expect(records(ours)).toEqual(expected);
    expect(await ours.stock(name, "validate")).toMatchObject({ code: 0 });
    expect((await theirs.ok("init")).stdout).not.toContain("Downloading");
  });
});

needs("git", "zip")("modules", () => {
  test("a registry's version holds until -upgrade or a constraint rules it out", async () => {
    const publish = async (version: string) => {
      registry.pages.set(`/net-${version}.tgz`, await tarOf([[{ name: "net-abc/main.tf" }, saying(version)]]));
      registry.publishModule("acme/net/aws", `v${version}`, `/net-${version}.tgz//*`);
    };
    await publish("1.0.0");
    const folder = await registry.project({ "main.tf": calling({ net: "acme/net/aws" }, 'version = "~> 1.0"') });
    await folder.ok("init");
    for (const version of ["1.1.0", "1.2.0-rc1", "2.0.0"]) await publish(version);
    await folder.ok("init");
    expect(installed(folder, "net")).toBe(saying("1.0.0"));
    await folder.ok("get -update");
    expect(installed(folder, "net")).toBe(saying("1.1.0"));
    folder.write({ "main.tf": calling({ net: "acme/net/aws" }, 'version = "1.2.0-rc1"') });
    expect(flat((await folder.run("providers")).stderr)).toContain("stemform init");
    await folder.ok("init");
    expect(records(folder).net.Version).toBe("1.2.0-rc1");
  });

  test("git takes a tag, a commit or a shallow clone, and one package is cloned once", async () => {
    const first = git.commit("app", { "main.tf": saying("one"), "db/main.tf": saying("db") }, "v1");
    git.commit("app", { "main.tf": saying("two") });
    const base = `git::${git.url}/app`;
    const sources = { tag: `${base}?ref=v1&depth=1`, commit: `${base}?ref=${first}`, head: base, db: `${base}//db` };
    const folder = await project({ "main.tf": calling(sources) });
    git.served.connections = 0;
    await folder.ok("init");
    expect(Object.keys(sources).map((key) => installed(folder, key))).toEqual(["one", "one", "two", "db"].map(saying));
    expect(git.served.connections).toBe(3);

    folder.write({ "main.tf": calling({ head: `${base}?ref=nowhere` }) });
    expect(flat((await folder.run("init")).stderr)).toContain("nowhere");
    expect(folder.read(".terraform/modules/head/main.tf")).toBe(saying("two"));
  });

  test("a source may read a variable, and may neither call itself nor leave its package", async () => {
    git.commit("nested", { "main.tf": calling({ again: `git::${git.url}/nested` }) });
    git.commit("leaving", { "main.tf": calling({ out: "../../../local" }) });
    git.commit("plain", { "main.tf": saying("plain") });
    const folder = await project({
      "main.tf": `variable "name" {}\n${calling({ a: `git::${git.url}/\${var.name}` })}`,
      "local/main.tf": "",
    });
    expect(flat((await folder.run("init -var=name=nested")).stderr)).toContain("calls itself");
    expect(flat((await folder.run("init -var=name=leaving")).stderr)).toContain("leads out of the package");
    await folder.ok("init -var=name=plain");
    expect(installed(folder, "a")).toBe(saying("plain"));
  });

  test("a page can point to the archive, and a checksum in the address is checked", async () => {
    const zip = await zipOf({ "main.tf": saying("é"), "bin/run.sh": "#!/bin/sh\necho ran\n" });
    registry.pages.set("/blob", zip);
    registry.pages.set("/page", '<html><meta name="terraform-get" content="./blob?archive=zip"></html>');
    const checked = (sum: string) => `${registry.url}/blob?archive=zip&checksum=sha256:${sum}`;
    const folder = await registry.project({
      "main.tf": calling({ a: `${registry.url}/page`, b: checked(sha256(zip)) }),
    });
    await folder.ok("init");
    expect([installed(folder, "a"), installed(folder, "b")]).toEqual([saying("é"), saying("é")]);
    expect((await folder.start(folder.path(".terraform/modules/a/bin/run.sh"), []).result).stdout).toBe("ran\n");
    folder.write({ "main.tf": calling({ b: checked("0".repeat(64)) }) });
    expect(flat((await folder.run("init")).stderr)).toContain("does not match the checksum");
  });

  test("an archive cannot write or link outside its folder", async () => {
    const outside = await project();
    const up = "../".repeat(20) + outside.dir.slice(1);
    const zip = await zipOf({ "XX/XX/XX/XX/escaped": "text" });
    const link = (name: string, linkname: string) => [{ name, type: "symlink", linkname }];
    const archives = {
      "parent.tgz": await tarOf([[{ name: `${up}/escaped` }, "text"]]),
      "absolute.tgz": await tarOf([[{ name: outside.path("escaped") }, "text"]]),
      "through.tgz": await tarOf([link("door", outside.dir), [{ name: "door/escaped" }, "text"]]),
      "link.tgz": await tarOf([link("door", up)]),
      "chain.tgz": await tarOf([link("here", "."), link("door", "here/..")]),
      "hard.tgz": await tarOf([[{ name: "copy", type: "link", linkname: "../../../../main.tf" }]]),
      "parent.zip": Buffer.from(zip.toString("latin1").replaceAll("XX/", "../"), "latin1"),
      "truncated.zip": zip.subarray(0, 40),
      "truncated.tgz": (await tarOf([[{ name: "main.tf" }, "locals {}"]])).subarray(0, 40),
    };
    const sources = Object.entries(archives).map(([name, bytes]) => {
      registry.pages.set(`/bad/${name}`, bytes);
      return [name.replace(".", "_"), `${registry.url}/bad/${name}`];
    });
    const folder = await registry.project({ "main.tf": calling(Object.fromEntries(sources)) });
    const { stderr } = await folder.run("init");
    for (const [name] of sources) {
      expect(flat(stderr)).toContain(`Module "${name}" from`);
      expect(folder.exists(`.terraform/modules/${name}`)).toBe(false);
    }
    expect([outside.exists("escaped"), folder.exists("escaped")]).toEqual([false, false]);
  });
});

test("sources that cannot work are refused by name, each at its call", async () => {
  const folder = await project({
    "main.tf": calling({
      a: "s3::https://127.0.0.1/bucket/a.zip",
      b: "hg::http://127.0.0.1/repository",
      c: "oci://127.0.0.1/module",
      d: "modules/network",
      g: "git::file:///repository//../..",
    }),
  });
  const { code, stderr } = await folder.run("init");
  expect(code).toBe(1);
  for (const part of [
    "S3",
    "Mercurial",
    "OCI",
    'starts with "./"',

    "leads out",
  ]) {
    expect(flat(stderr)).toContain(part);
  }
  expect(stderr).toContain("main.tf line 5");
});
