import { expect, test } from "vitest";
import * as limits from "../../src/diagnostics/limits.ts";
import { type Files, project } from "../rig/project.ts";

const { MAX_EXPRESSION_DEPTH, MAX_FILE_BYTES, MAX_INSTANCES, MAX_MODULE_CALLS, MAX_MODULE_DEPTH, MAX_NESTING } = limits;

const local = (expression: string) => ({ "main.tf": `output "x" { value = ${expression} }\n` });
const nested = (depth: number) => `${"[".repeat(depth)}1${"]".repeat(depth)}`;
const call = (name: string, source: string, extra = "") => `module "${name}" {\n source = "${source}"\n ${extra}\n}\n`;

/** The root calls m1, which calls m2, and so on. */
function chain(depth: number, calls: (source: string) => string, last = 'resource "terraform_data" "x" {}'): Files {
  const modules = Array.from({ length: depth }, (_, index) => [
    `m${index + 1}/main.tf`,
    index + 1 < depth ? calls(`../m${index + 2}`) : last,
  ]);
  return { "main.tf": calls("./m1"), ...Object.fromEntries(modules) };
}

const counted = (count: number) => (source: string) => call("m", source, `count = ${count}`);

test.each<[string, number, () => Files]>([
  ["a file", MAX_FILE_BYTES / 2 ** 20, () => ({ "main.tf": "#".repeat(MAX_FILE_BYTES + 1) })],
  ["brackets", MAX_NESTING, () => local(nested(100_000))],
  ["blocks", MAX_NESTING, () => ({ "main.tf": `resource "a_b" "c" {\n${"d {\n".repeat(100_000)}` })],
  ["JSON", MAX_NESTING, () => ({ "main.tf.json": `{"locals": {"x": ${nested(100_000)}}}` })],
  ["a variables file", MAX_NESTING, () => ({ "main.tf": 'variable "x" {}', "a.auto.tfvars": `x = ${nested(9999)}` })],
  ["a chain of operators", MAX_EXPRESSION_DEPTH, () => local(`1${" + 1".repeat(100_000)}`)],
  ["a module that calls itself", MAX_MODULE_DEPTH, () => ({ "main.tf": call("m", "./") })],
  ["module calls that double", MAX_MODULE_CALLS, () => chain(40, (source) => call("a", source) + call("b", source))],
  ["a count", MAX_INSTANCES, () => ({ "main.tf": 'resource "terraform_data" "x" { count = 1e12 }' })],
  ["module counts that multiply", MAX_INSTANCES, () => chain(3, counted(1000))],
  [
    "a count within a counted module",
    MAX_INSTANCES,
    () => chain(1, counted(1000), 'resource "terraform_data" "x" { count = 50000 }'),
  ],
])("%s: past the limit comes one refusal that names it", async (_, limit, files) => {
  const here = await project(files());
  const { code, stderr } = await here.tryApply();
  expect(code).toBe(1);
  expect(stderr.match(/Error: /g)).toHaveLength(1);
  expect(stderr.replaceAll(",", "")).toMatch(new RegExp(`\\b${limit}\\b`));
  expect(stderr).toMatch(/main\.tf|a\.auto\.tfvars/);
  expect(stderr.length).toBeLessThan(2000);
  expect(here.exists("terraform.tfstate")).toBe(false);
});

test("a configuration just within the limits applies", async () => {
  const sum = `1${" + 1".repeat(MAX_EXPRESSION_DEPTH - 10)}`;
  const here = await project({
    ...chain(MAX_MODULE_DEPTH, counted(1)),
    "values.tf": `output "sum" { value = ${sum} }\noutput "deep" { value = ${nested(MAX_NESTING - 10)} }`,
  });
  expect((await here.apply()).created).toHaveLength(1);
  expect(await here.outputs()).toEqual({ sum: MAX_EXPRESSION_DEPTH - 9, deep: JSON.parse(nested(MAX_NESTING - 10)) });
});

test("a long chain of locals is no problem", async () => {
  const links = Array.from({ length: 5000 }, (_, index) => `l${index + 1} = local.l${index} + 1`);
  const here = await project({ ...local("local.l5000"), "locals.tf": `locals {\nl0 = 0\n${links.join("\n")}\n}` });
  await here.apply();
  expect(await here.outputs()).toEqual({ x: 5000 });
});
