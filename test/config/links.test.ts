import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { type Environment, type Project, project, STEMFORM } from "../rig/project.ts";
import { needs, tool } from "../rig/tools.ts";

const FILES = {
  "shared/label/main.tf": 'output "path" { value = path.module }',
  "shared/app/main.tf": `
    module "label" { source = "../label" }
    output "paths" { value = [path.module, module.label.path] }`,
  "real/sub/main.tf": 'output "paths" { value = [path.cwd, abspath("x")] }',
  "real/main.tf": `
    module "relative" { source = "./relative" }
    module "absolute" { source = "./absolute" }
    module "midway" { source = "./up/app" }
    output "paths" {
      value = [
        path.cwd, abspath("x"), abspath("../y"), module.relative.paths, module.absolute.paths, module.midway.paths,
      ]
    }`,
};

/** The output of a saved plan, applied by a shell that has entered `directory`. */
async function applied(site: Project, program: string[], directory: string, env: Environment = {}) {
  const script = `cd "$0" && { "$@" init && "$@" plan -out=p && "$@" apply p; } >&2 && "$@" output -json paths`;
  const result = await site.start("sh", ["-c", script, site.path(directory), ...program], { input: "", env }).result;
  expect(result.code, result.stderr).toBe(0);
  return JSON.parse(result.stdout.replaceAll(site.dir, "SITE"));
}

async function bothWays(run: (program: string[]) => Promise<unknown>) {
  const [theirs, ours] = await Promise.all([run([tool("tofu")]), run([process.execPath, STEMFORM])]);
  expect(ours).toEqual(theirs);
}

needs("tofu", "git")("paths are what OpenTofu gives", () => {
  test.each([
    ["with linked modules", "real", []],
    ["in a project entered through a link", "elsewhere/link", []],
    ["after -chdir out of a link", "elsewhere/link", ["-chdir=sub"]],
    ["after -chdir into a link", "elsewhere", ["-chdir=link"]],
  ])("%s", (_, directory, flags) =>
    bothWays(async (program) => {
      const site = await project({ ...FILES, "elsewhere/keep": "" });
      symlinkSync("../real", site.path("elsewhere/link"));
      symlinkSync("../shared/app", site.path("real/relative"));
      symlinkSync(site.path("shared/app"), site.path("real/absolute"));
      symlinkSync("../shared", site.path("real/up"));
      return applied(site, [...program, ...flags], directory);
    }),
  );

  test.each(["SITE/root/data", "../data", "./data/", "linked"])("with TF_DATA_DIR=%s", (data) =>
    bothWays(async (program) => {
      const site = await project({ ...FILES, "store/keep": "" });
      const commit = "cd shared && git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm one";
      await site.start("sh", ["-c", commit], { input: "" }).result;
      site.write({
        "root/main.tf": `
          module "app" { source = "git::file://${site.path("shared")}//app" }
          output "paths" { value = module.app.paths }`,
      });
      symlinkSync("../store", join(site.dir, "root/linked"));
      return applied(site, program, "root", { TF_DATA_DIR: data.replace("SITE", site.dir) });
    }),
  );
});

test("a module that is a link to itself is reported", async () => {
  const site = await project({ "main.tf": 'module "m" { source = "./loop" }' });
  symlinkSync("loop", site.path("loop"));
  expect((await site.run("validate")).stderr).toContain("Unreadable module directory");
});
