import { expect, test } from "vitest";
import { project } from "../rig/project.ts";

const OLD = `module "m" {
  source = "./m"
  text   = "first"
  list   = ["a"] # kept
  text   = "second"
  map    = { a = "1", c = "1" }

  list = [
    "b", # and this
    "c"
  ]
  map = {
    b = "2"
    c = "2"
  }
  list = ["d"]
  text = "\${upper("last")}"
}
output "all" { value = "\${module.m.all}" }
`;

const INNER =
  'variable "text" {}\nvariable "list" {}\nvariable "map" {}\noutput "all" { value = [var.text, var.list, var.map] }\n';

// What Terraform 0.11.14 makes of repeats.
const ALL = { all: ["LAST", ["a", "b", "c", "d"], { a: "1", b: "2", c: "2" }] };

test.each(["\n", "\r\n"])(
  "an argument that an old module sets twice reads the same before and after the upgrade",
  async (end) => {
    const folder = await project({ "main.tf": OLD.replaceAll("\n", end), "m/main.tf": INNER });
    expect((await folder.apply()).stdout).toContain("an argument that is set twice (main.tf:5");
    expect(await folder.outputs()).toEqual(ALL);

    const { stderr } = await folder.ok("fmt -upgrade");
    expect(stderr).toMatch(/"text" is set twice[\s\S]*Its value at main\.tf:3 is dropped/);
    expect(folder.read("main.tf")).toMatch(/# kept[\s\S]*# and this/);
    expect((await folder.ok("plan -detailed-exitcode")).stdout).not.toContain("Warning");
    await folder.ok("fmt -upgrade -check");
  },
);

test("in a file of today it stays an error, which names the upgrade", async () => {
  const folder = await project({ "main.tf": 'locals {\n  a = "${path.root}"\n  a = path.module\n}\n' });
  expect((await folder.run("validate")).stderr).toMatch(/Attribute redefined[\s\S]*fmt -upgrade/);
  await folder.ok("fmt -upgrade");
  expect(folder.read("main.tf")).toBe("locals {\n  a = path.module\n}\n");
});

test("a list and a text cannot be combined", async () => {
  const text = 'locals {\n  a = ["x"]\n  a = "${path.root}"\n}\n';
  const folder = await project({ "main.tf": text });
  for (const command of ["validate", "fmt -upgrade"])
    expect((await folder.run(command)).stderr).toContain("Attribute redefined");
  expect(folder.read("main.tf")).toBe(text);
});
