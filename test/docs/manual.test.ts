import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { REQUIRED } from "../logical/rig.ts";
import { project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";

const root = fileURLToPath(new URL("../..", import.meta.url));
const pagesIn = (folder: string) =>
  readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));
const pages = ["README.md", ...pagesIn("docs"), ...pagesIn("examples")];
const read = (page: string) => readFileSync(join(root, page), "utf8");
const blocksIn = (page: string) => [...read(page).matchAll(/^```hcl\n([\s\S]*?)^```/gm)].map(([, text]) => text);

const examples = pages.flatMap((page) => blocksIn(page).map((text, index) => ({ page, number: index + 1, text })));

const recipes = readdirSync(join(root, "examples/recipes"))
  .filter((name) => !name.includes("."))
  .map((name) => join("examples/recipes", name));

/** A recipe's block is an excerpt, so it is validated in the folder that it is taken from. */
function filesFor(text: string) {
  const recipe = recipes.find((folder) => read(join(folder, "main.tf")).includes(text));
  if (!recipe) return { "main.tf": text };
  const names = readdirSync(join(root, recipe)).filter((name) => !/tfstate|^\./.test(name));
  return Object.fromEntries(names.map((name) => [name, read(join(recipe, name))]));
}

needs("plugins")("the manual's HCL", () => {
  test.concurrent.for(examples)("$page, example $number, is valid", async ({ text }) => {
    const isCliConfiguration = text.includes("provider_installation");
    const folder = await project(isCliConfiguration ? { "main.tf": "", "cli.tfrc": text } : filesFor(text));
    const env = isCliConfiguration ? { TF_CLI_CONFIG_FILE: folder.path("cli.tfrc"), HOME: folder.dir } : {};
    const usesLogical = /"logical_/.test(text);
    if (usesLogical && !text.includes("required_providers")) folder.write({ "versions.tf": REQUIRED });
    if (usesLogical) await folder.ok("export-provider mirror");
    await folder.ok(usesLogical ? "init -plugin-dir=mirror" : "init", { env });
    expect(JSON.parse((await folder.run("validate -json")).stdout).diagnostics).toEqual([]);
  });
});

test("every link in the manual leads somewhere", () => {
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      if (!existsSync(join(root, target))) return `${page}: ${link}`;
      const headings = anchor ? [...read(target).matchAll(/^#+ (.*)/gm)] : [];
      const anchors = headings.map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
      return !anchor || anchors.includes(anchor) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test("getting started does what its table says", async () => {
  const folder = await project({ "main.tf": blocksIn("docs/getting-started.md")[0] });
  const run = (index: number) => `provisioner.configure[${index}]`;
  expect((await folder.apply()).ran.sort()).toEqual([run(0), run(1)]);
  expect(await folder.apply()).toMatchObject({ ran: [], verified: { length: 2 } });
  expect((await folder.apply({ nodes: 3 })).ran).toEqual([run(2)]);
  expect(await folder.apply({ nodes: 3, greeting: "hi" })).toMatchObject({ created: [], ran: { length: 3 } });
  folder.write({ "node-1/greeting": "oops\n" });
  expect((await folder.apply({ nodes: 3, greeting: "hi" })).ran).toEqual([run(1)]);
  expect((await folder.outputs()).sizes).toEqual(["3", "3", "3"]);
  await folder.destroy();
  expect(folder.exists("node-0")).toBe(false);
});
