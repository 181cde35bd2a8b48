import { expect, test } from "vitest";
import { project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";

const NODES = {
  "main.tf": `
    resource "terraform_data" "node" { count = 2 }
    resource "terraform_data" "named" { for_each = toset(["a"]) }`,
};

test("bash completes an instance's key, quoted as the word began", async () => {
  const here = await project(NODES);
  await here.apply();
  const script = `source <(stemform completion bash)
    for line; do COMP_LINE="stemform $line"; COMP_POINT=\${#COMP_LINE} COMP_WORDBREAKS=' ='; _stemform; echo "\${COMPREPLY[*]}"; done`;
  const lines = ["ssh terraform_data.node[1", "plan -target='terraform_data.named[", 'taint "terraform_data.named['];
  const { stdout } = await here.start("bash", ["-c", script, "bash", ...lines], { input: "" }).result;
  expect(stdout.trimEnd().split("\n")).toEqual([
    "terraform_data.node\\[1\\]",
    'terraform_data.named["a"]',
    'terraform_data.named[\\"a\\"]',
  ]);
});

needs("fish")("fish", () => {
  test.each([
    ["ssh ", ["terraform_data.named", "terraform_data.node"]],
    ["graph -format=", ["-format=dot", "-format=mermaid"]],
    ["state m", ["mv"]],
    ["plan -var-file=m", ["-var-file=main.tf"]],
    ["state push m", ["main.tf"]],
  ])("offers file names only where they fit: %s", async (line, expected) => {
    const here = await project(NODES);
    const script = `stemform completion fish | source; complete -C "stemform ${line}"`;
    const { stdout } = await here.start("fish", ["--no-config", "-c", script], { input: "" }).result;
    expect(stdout.trimEnd().split("\n")).toEqual(expected);
  });
});
