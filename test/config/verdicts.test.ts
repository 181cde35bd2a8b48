import { expect, test } from "vitest";
import { validate } from "../../src/api/validate.ts";
import { project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { CASES } from "./verdict-cases.ts";

needs("tofu", "plugins")("validate gives OpenTofu's verdict", () => {
  test.concurrent.for(Object.entries(CASES))("%s", async ([, given]) => {
    const files = typeof given === "string" ? { "main.tf": given } : given;
    const folder = await project(files);
    // Only init makes a module or a plugin known to OpenTofu, and it reports some errors itself.
    const installs = Object.values(files).some((text) => /^module |random|null_/m.test(text));
    const init = installs ? await folder.stock("tofu", "init -backend=false -no-color") : undefined;
    const theirs = init?.code ? init : await folder.stock("tofu", "validate -no-color");
    const ours = await validate({ directory: folder.dir, environment: folder.environment() });
    const errors = ours.diagnostics.filter(({ severity }) => severity === "error");
    expect(ours.ok, theirs.stderr + errors.map(({ summary }) => summary).join("\n")).toBe(theirs.code === 0);
    expect(errors.filter(({ range, summary }) => !range || /not installed/i.test(summary))).toEqual([]);
  });
});
