import { truncateSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { selectBackend } from "../../src/backends/select.ts";
import type { StateEdit } from "../../src/engine/ports/state-store.ts";
import { stringValue } from "../../src/values/construct.ts";
import { project } from "../rig/project.ts";
import { put } from "./samples.ts";

// For the writer in this process. The commands below have the real limit.
vi.mock("../../src/state/size.ts", async (original) => ({ ...(await original<object>()), MAX_STATE_BYTES: 1000 }));

/** local.vN is `first`, wrapped N times. */
const chain = (first: string, wrap: (inner: string) => string, length: number) =>
  `locals {\n v0 = ${first}\n${Array.from({ length }, (_, n) => ` v${n + 1} = ${wrap(`local.v${n}`)}`).join("\n")}\n}\n`;

test.each([
  ["objects", "{ a = ", "}"],
  ["lists", "[", "]"],
])("%s nested 980 deep are read back from a saved plan, the journal and the state", async (_, open, close) => {
  const folder = await project({
    "main.tf": `${chain("1", (inner) => open.repeat(20) + inner + close.repeat(20), 49)}
      resource "terraform_data" "a" {
        input = local.v49
        provisioner "local-exec" { command = "mkdir crashed; cp terraform.tfstate* crashed" }
      }
      output "deep" { value = local.v49 }`,
  });
  await folder.ok("plan -out=saved");
  await folder.ok("apply saved");
  await folder.ok("plan -detailed-exitcode");
  expect(folder.exists("crashed/terraform.tfstate.journal")).toBe(true);
  for (const place of [".", "crashed"]) {
    const { stdout } = await folder.ok(`-chdir=${place} output -json deep`);
    expect(stdout.split(close).length).toBe(981);
  }
});

test("a state that is nested past all reason is refused as such", async () => {
  const folder = await project({ "terraform.tfstate": `{"version":4,"a":${"[".repeat(50_000)}${"]".repeat(50_000)}}` });
  expect((await folder.run("state list")).stderr).toContain("State nested too deeply");
});

test("a plan that would outgrow the state's limit is refused before the first change", async () => {
  // 8 MiB, 30 times, as input and again as output.
  const folder = await project({
    "main.tf": `${chain('"12345678"', (inner) => `"\${${inner}}\${${inner}}"`, 20)}
      resource "terraform_data" "large" {
        count = 30
        input = sensitive(local.v20)
      }`,
  });
  const { code, stderr, created } = await folder.tryApply();
  expect(stderr.replace(/\s+/g, " ")).toMatch(
    /about 480 MiB, and the limit is 450 MiB. terraform_data.large\[0\] adds/,
  );
  expect([code, created, folder.exists("terraform.tfstate")]).toEqual([1, [], false]);
});

test("a state over 512 MiB is refused by its size", async () => {
  const folder = await project({ "terraform.tfstate": "{" });
  truncateSync(folder.path("terraform.tfstate"), 513 * 2 ** 20);
  expect((await folder.run("state list")).stderr).toContain("over 512 MiB");
});

test("an apply that meets the limit starts nothing more, keeps what was under way, and can be undone", async () => {
  const folder = await project();
  const place = { workingDirectory: folder.dir, dataDirectory: folder.path(".terraform"), environment: {} };
  const backend = await selectBackend({ module: undefined, ...place });
  const open = () => backend.open("default", { lock: true, lockTimeoutMs: 0, operation: "apply" });
  const begin = (id: number, action: "create" | "delete"): StateEdit => ({
    kind: "begin",
    intent: { id, action, address: `t.n${id}` },
  });
  const made = (id: number): StateEdit[] => [put(`t.n${id}`), { kind: "end", id }];

  const writer = await open();
  for (let id = 0; id < 20; id++) await writer.record([begin(id, "create")]);
  for (let id = 0; id < 19; id++) await writer.record(made(id));
  await expect(writer.record([begin(20, "create")])).rejects.toThrow(/past the limit/);
  await expect(writer.record(made(19))).rejects.toThrow(/past the limit/);
  await writer.close();

  const next = await open();
  expect([next.state.instances.size, next.inDoubt]).toEqual([20, []]);
  await next.record([begin(0, "delete")]);
  const outputs = new Map([["more", { value: stringValue("text"), sensitive: false }]]);
  await expect(next.record([{ kind: "outputs", outputs }])).rejects.toThrow(/new outputs/);
  await next.close();
  expect((await backend.read("default")).outputs.size).toBe(0);
});
