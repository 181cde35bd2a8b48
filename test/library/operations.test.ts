import { join } from "node:path";
import { expect, test } from "vitest";
import { apply, formatAddress, formatDiagnostics, formatPlan, plan, toPlain, verify } from "../../src/index.ts";
import { DIST, project } from "../rig/project.ts";

const FILES = {
  "motd.txt": "hello",
  "main.tf": `
    variable "names" { type = set(string) }
    variable "patience" { default = "1m" }
    provisioner "local-exec" "greet" {
      for_each = var.names
      command  = "echo \${file("motd.txt")} \${each.key} | tee $STEMFORM_OUTPUT/text \${each.key}.txt"
    }
    verify "written" {
      for_each   = var.names
      command    = "test -s \${each.key}.txt"
      timeout    = var.patience
      depends_on = [provisioner.greet]
    }
    output "result" { value = { text = provisioner.greet["a"].output.text, big = 9007199254740993 } }`,
};

test("plans, applies and verifies a folder other than the current one", async () => {
  const here = await project(FILES);
  const options = { directory: here.dir, environment: here.environment(), variables: { names: ["a", "b"] } };
  const planned = await plan({ ...options, out: "saved" });
  expect(planned).toMatchObject({ ok: true, hasChanges: true });
  expect(formatPlan(planned)).toContain("Runs: 2 to run.");
  expect((await apply({ ...options, approve: () => false })).status).toBe("declined");

  const ran: string[] = [];
  const onEvent = (event) =>
    event.kind === "finish" && event.step.kind === "run" && ran.push(formatAddress(event.step.address));
  const applied = await apply({ ...options, planFile: "saved", onEvent });
  expect(formatDiagnostics(applied.diagnostics)).toBe("");
  expect(ran.sort()).toEqual(['provisioner.greet["a"]', 'provisioner.greet["b"]']);
  expect(toPlain(applied.outputs.get("result").value)).toEqual({ text: "hello a", big: 9007199254740993n });

  here.write({ "b.txt": null });
  const checked = await verify({
    ...options,
    variables: { names: ["a", "b"], patience: "2s" },
    targets: ['verify.written["b"]'],
  });
  expect([checked.ok, ...checked.checks.map(({ status }) => status)]).toEqual([false, "failed"]);
});

test("an abort stops the apply, and releases the lock", async () => {
  const here = await project({
    "main.tf": `
      provisioner "local-exec" "first" { command = "echo begun" }
      resource "terraform_data" "second" { depends_on = [provisioner.first] }`,
  });
  const options = { directory: here.dir, environment: here.environment() };
  const controller = new AbortController();
  const onEvent = (event) => event.kind === "output" && controller.abort();
  expect((await apply({ ...options, signal: controller.signal, onEvent })).status).toBe("failed");
  expect(formatPlan(await plan(options))).toMatch(/Plan: 1 to add, 0 to change, 0 to destroy.\n$/);
});

test("the built library imports as an ES module, reports mistakes as data, and lets the process end", async () => {
  const here = await project({
    ...FILES,
    "use.mjs": `
      import { apply } from ${JSON.stringify(join(DIST, "index.js"))};
      const wrong = await apply({ variables: { nmes: [] } });
      const right = await apply({ variables: { names: ["a"] } });
      console.log(wrong.status, wrong.diagnostics[0].summary, right.status);`,
  });
  const result = await here.start(process.execPath, ["use.mjs"], { input: "" }).result;
  expect(result).toEqual({ code: 0, stdout: "not-started Value for undeclared variable applied\n", stderr: "" });
});
