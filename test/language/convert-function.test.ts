import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { displayValue } from "../../src/values/display.ts";
import { needs, tool } from "../rig/tools.ts";
import { evaluateText } from "./evaluate-text.ts";

const CALLS = `[
  convert({}, object({ a = optional(string, "x"), b = optional(number) })),
  convert([{ a = null }, { a = 1 }], set(object({ a = optional(string, "x") }))),
  convert(null, string), convert([sensitive(1), 2], list(string)), convert([1, "a"], list(any)),
  [for string in [1] : convert(string, string)], core::convert("1", number),
  can(convert("a", number)), can(convert(1, "string")), can(convert(1)),
]`.replaceAll("\n", " ");

// OpenTofu has no such function.
needs("terraform")("convert", () => {
  test("gives what Terraform gives", () => {
    const cwd = mkdtempSync(join(tmpdir(), "stemform-convert-"));
    onTestFinished(() => rmSync(cwd, { recursive: true }));
    const options = { cwd, input: CALLS, encoding: "utf8", env: { HOME: cwd, CHECKPOINT_DISABLE: "1" } };
    const { stdout } = spawnSync(tool("terraform"), ["console", "-no-color"], options);
    expect(displayValue(evaluateText(CALLS).value)).toBe(stdout.trim());
  });
});
