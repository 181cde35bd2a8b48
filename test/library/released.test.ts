// What release 0.1.0 gave a program. Every expectation here held for that build, so none may be changed to fit.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { DIST, project } from "../rig/project.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const library = createRequire(import.meta.url)(join(DIST, "index.js"));
const { apply, formatAddress, formatDiagnostics, formatPlan, plan, toPlain, validate, verify } = library;

const CLUSTER = `
  variable "names" {
    type        = set(string)
    description = "The nodes."
  }
  variable "release" { default = "1" }
  resource "terraform_data" "node" {
    for_each = var.names
    input    = each.key
  }
  provisioner "local-exec" "install" {
    resource = terraform_data.node
    command  = "echo installed \${var.release} | tee \${each.key}.txt"
    destroy { command = "rm \${each.key}.txt" }
    rollout { batch = 1 }
  }
  verify "installed" {
    for_each   = var.names
    command    = "cat \${each.key}.txt"
    depends_on = [provisioner.install]
  }
  output "nodes" { value = [for node in terraform_data.node : node.output] }
  output "token" {
    value     = { big = 9007199254740993 }
    sensitive = true
  }`;

async function appliedCluster() {
  const here = await project({ "main.tf": CLUSTER });
  const options = { directory: here.dir, environment: here.environment(), variables: { names: ["a", "b", "c"] } };
  return { options, first: await apply(options) };
}

const byAddress = (changes) => Object.fromEntries(changes.map((change) => [formatAddress(change.address), change]));

test("a program written against the release still compiles", () => {
  const args = ["--project", "test/library"];
  const { status, stdout } = spawnSync(join(ROOT, "node_modules/.bin/tsc"), args, { cwd: ROOT, encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});

test("every path into the package still resolves", async () => {
  const here = await project({ "use.cjs": "" });
  const home = here.path("node_modules/stemform");
  mkdirSync(home, { recursive: true });
  cpSync(join(ROOT, "package.json"), join(home, "package.json"));
  symlinkSync(DIST, join(home, "dist"));
  for (const name of ["docs", "examples"]) symlinkSync(join(ROOT, name), join(home, name));
  const paths = ["", "/dist", "/dist/index", "/dist/index.js", "/dist/stemform", "/dist/stemform.js"];
  const others = ["/package.json", "/docs/library.md", "/examples/quickstart/main.tf"];
  const script = `
    import { createRequire } from "node:module";
    import { basename } from "node:path";
    import { VERSION } from "stemform";
    import { apply } from "stemform/dist/index.js";
    const { resolve } = createRequire(${JSON.stringify(here.path("use.cjs"))});
    const found = ${JSON.stringify([...paths, ...others])}.map((path) => basename(resolve("stemform" + path)));
    console.log(typeof VERSION, typeof apply, ...found);`;
  const result = await here.start(process.execPath, ["--input-type=module", "-e", script], { input: "" }).result;
  expect(result.stderr + result.stdout).toBe(
    "string function index.js index.js index.js index.js stemform.js stemform.js package.json library.md main.tf\n",
  );
});

test("the result of an apply, and of the checks", async () => {
  const { options, first } = await appliedCluster();
  expect(first).toMatchObject({ ok: true, status: "applied", diagnostics: [], record: expect.any(String) });
  expect([...first.outputs].map(([name, { value, sensitive }]) => [name, toPlain(value), sensitive]).sort()).toEqual([
    ["nodes", ["a", "b", "c"], false],
    ["token", { big: 9007199254740993n }, true],
  ]);
  expect(await validate(options)).toMatchObject({ ok: true, diagnostics: [] });
  expect(await plan(options)).toMatchObject({ ok: true, hasChanges: false });
  expect(await verify({ ...options, targets: ['verify.installed["b"]'] })).toMatchObject({
    ok: true,
    checks: [
      {
        address: 'verify.installed["b"]',
        block: "verify.installed",
        status: "passed",
        host: undefined,
        problem: undefined,
        durationMs: expect.any(Number),
      },
    ],
  });
});

test("the plan that approve sees", async () => {
  const { options } = await appliedCluster();
  const seen = [];
  const result = await apply({
    ...options,
    variables: { names: ["a", "b", "d"], release: "2" },
    approve: (planned) => seen.push(planned) < 0,
  });
  const [planned] = seen;
  expect(result).toMatchObject({ ok: false, status: "declined" });
  expect(result.plan).toBe(planned.plan);
  expect(planned).toMatchObject({ ok: true, hasChanges: true, diagnostics: [] });
  expect(planned.plan).toMatchObject({
    options: { mode: "normal", refresh: true, targets: [], excludes: [], replace: [], resume: false, rollout: true },
    timestamp: expect.stringMatching(/^\d{4}-/),
    outputs: [
      { name: "nodes", action: "update" },
      { name: "token", action: "no-op" },
    ],
    drift: [],
    errored: false,
    rollouts: [{ name: "provisioner.install", gates: [], maxFailures: 0 }],
  });
  expect(toPlain(planned.plan.variables.get("release"))).toBe("2");
  expect(planned.plan.verifications.map(formatAddress)).toContain('verify.installed["d"]');
  expect(planned.plan.priorState.instances.has('terraform_data.node["c"]')).toBe(true);

  const resources = byAddress(planned.plan.resources);
  expect(resources).toMatchObject({
    'terraform_data.node["a"]': { action: "no-op", createBeforeDestroy: false, replacePaths: [] },
    'terraform_data.node["c"]': { action: "delete", reason: "delete_because_each_key", after: { kind: "null" } },
    'terraform_data.node["d"]': {
      action: "create",
      address: { module: [], mode: "managed", type: "terraform_data", name: "node", key: "d" },
      provider: { source: { host: "terraform.io", namespace: "builtin", type: "terraform" } },
    },
  });
  expect(toPlain(resources['terraform_data.node["d"]'].after)).toMatchObject({ input: "d", id: null });
  expect(byAddress(planned.plan.runs)).toMatchObject({
    'provisioner.install["a"]': {
      type: "local-exec",
      action: "run",
      reason: { kind: "inputs-changed" },
      inputs: [{ name: "command", before: "echo installed 1 | tee a.txt", after: "echo installed 2 | tee a.txt" }],
      object: 'terraform_data.node["a"]',
      host: "local",
    },
    'provisioner.install["c"]': { action: "undo", undoes: true, after: { kind: "null" } },
    'provisioner.install["d"]': { action: "run", reason: { kind: "first" }, undoes: false, before: { kind: "null" } },
  });

  expect(formatPlan(planned)).toContain("Plan: 1 to add, 0 to change, 1 to destroy.");
  const deletions = planned.plan.resources.filter(({ action }) => action === "delete");
  expect(formatPlan({ ...planned, plan: { ...planned.plan, resources: deletions } })).toContain("Plan: 0 to add");
});

test("the events of a rollout", async () => {
  const { options } = await appliedCluster();
  const events = [];
  await apply({
    ...options,
    variables: { ...options.variables, release: "2" },
    onEvent: (event) => events.push(event),
  });
  const [graph, ...others] = events.filter(({ kind }) => kind === "graph");
  expect(others).toEqual([]);
  const node = graph.nodes.find(({ step }) => step?.kind === "run" && step.address.key === "b");
  expect(node).toMatchObject({ label: expect.any(String), after: expect.arrayContaining([expect.any(Number)]) });
  expect(graph.nodes[node.step.id]).toBe(node);
  expect(node.step).toMatchObject({ why: expect.any(String), batch: { rollout: "provisioner.install", index: 1 } });
  expect(events.filter(({ step }) => step === node.step)).toMatchObject([
    { kind: "start" },
    { kind: "host", host: "local" },
    { kind: "output", stream: "stdout", lines: ["installed 2"] },
    { kind: "finish", result: "done" },
  ]);
  expect(events.filter(({ kind }) => kind === "batch")).toMatchObject(
    ["a", "b", "c"].map((key, index) => ({
      rollout: "provisioner.install",
      index,
      count: 3,
      members: [`terraform_data.node["${key}"]`],
    })),
  );
});

test("a mistake, and a variable that is asked for", async () => {
  const here = await project({ "main.tf": `${CLUSTER}\nlocals { port = var.release + "x" }` });
  const asked = [];
  const askVariable = async (variable) => asked.push(variable) && '["a"]';
  const { ok, diagnostics } = await plan({ directory: here.dir, environment: here.environment(), askVariable });
  expect(asked).toMatchObject([{ name: "names", description: "The nodes.", sensitive: false }]);
  expect({ ok, diagnostics }).toMatchObject({
    ok: false,
    diagnostics: [{ severity: "error", summary: "Invalid operand", detail: expect.stringContaining("number") }],
  });
  const { file, start, end } = diagnostics[0].range;
  expect([file.name, file.text.slice(start, end)]).toEqual(["main.tf", '"x"']);
  expect(formatDiagnostics(diagnostics.map((each) => ({ ...each })))).toContain('locals { port = var.release + "x" }');
});
