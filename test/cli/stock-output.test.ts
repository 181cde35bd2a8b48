import { expect, test } from "vitest";
import { project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";

const configuration = (values) => ({
  "main.tf": `
    resource "terraform_data" "shapes" { input = ${values.shapes} }
    resource "terraform_data" "text" { input = ${values.text} }
    resource "terraform_data" "json" { input = jsonencode(${values.json}) }
    resource "terraform_data" "replaced" {
      triggers_replace = ${values.trigger}
      lifecycle { create_before_destroy = true }
    }
    resource "terraform_data" "counted" {
      count = ${values.count}
      input = count.index
    }
    resource "null_resource" "mapped" { triggers = ${values.map} }
    resource "tls_private_key" "key" { algorithm = "ED25519" }
    resource "tls_cert_request" "blocks" {
      private_key_pem = tls_private_key.key.private_key_pem
      dns_names       = ${values.names}
      subject {
        common_name = ${values.trigger}
        country     = "NL"
      }
    }
    output "plain" { value = ${values.map} }
    output "hidden" {
      value     = ${values.trigger}
      sensitive = true
    }
    output "later" { value = [terraform_data.replaced.id == "", 12345678901234567890] }`,
});

const BEFORE = configuration({
  shapes:
    '{ name = "n", same = 1, gone = true, list = [1, 2, 3, 4, 5, 6, 7], "a b" = [{ x = 1, y = 2 }], kind = "s", none = null }',
  text: '"one\\ntwo\\nthree\\n"',
  json: '{ Statement = [{ Action = ["a", "b"], Effect = "Allow" }], Version = "1" }',
  trigger: '"a"',
  count: 2,
  map: '{ kept = "1", changed = "é\\"", dropped = "3" }',
  names: '["a", "b", "c", "d"]',
});

const AFTER = configuration({
  shapes:
    '{ name = "n", same = 1, new = {}, list = [1, 2, 3, 9, 4, 5, 6, 7], "a b" = [{ x = 1, y = 3 }], kind = ["s"], none = null }',
  text: '"one\\n2\\nthree\\nfour\\n"',
  json: '{ Statement = [{ Action = ["a", "c", "b"], Effect = "Allow" }], Version = "1" }',
  trigger: '"b"',
  count: 1,
  map: '{ kept = "1", changed = "2", added = "4" }',
  names: '["a", "b", "c"]',
});

/** From the first resource to the end of the outputs. */
function changesIn({ stdout }) {
  return stdout.slice(stdout.indexOf("  # ")).replace(/\n+(─[\s\S]*)?$/, "");
}

function messagesIn({ stdout }) {
  const wanted = /^(planned_change|change_summary|apply_start|apply_complete|provision_\w+)$/;
  return stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ type }) => wanted.test(type))
    .map(({ type, change, changes, hook }) => ({
      type,
      change,
      changes,
      hook: hook && [hook.resource, hook.action, hook.provisioner, hook.id_key],
      output: hook?.output,
    }))
    .filter(({ output }) => !output?.startsWith("Executing"));
}

needs("tofu", "plugins")("beside OpenTofu", () => {
  test("plans, states and outputs read the same", async () => {
    const here = await project(BEFORE);
    await here.stock("tofu", "init");
    const both = async (line) => [await here.ok(line), await here.stock("tofu", line)];
    const samePlan = async (line) => {
      const [ours, theirs] = await both(line);
      expect(changesIn(theirs)).toContain("Plan: ");
      // OpenTofu leaves this one unmarked.
      const unmarked = changesIn(ours).replace(/(triggers_replace = .*) # forces replacement/, "$1");
      expect.soft(unmarked, line).toBe(changesIn(theirs));
    };
    await samePlan("plan -no-color");
    await here.apply();
    for (const line of ["show -no-color", "output", "output -json", "output -json later", "output -raw hidden"]) {
      const [ours, theirs] = await both(line);
      expect.soft(ours.stdout.trim(), line).toBe(theirs.stdout.trim());
    }
    await samePlan("plan -no-color -destroy");
    here.write(AFTER);
    await samePlan("plan -no-color");
  });

  test("the -json stream has the same messages", async () => {
    const files = {
      "main.tf": `
        resource "terraform_data" "a" {
          for_each = toset(["x"])
          provisioner "local-exec" { command = "echo one" }
          provisioner "local-exec" { command = "echo two" }
        }`,
    };
    const [ours, theirs] = [await project(files), await project(files)];
    const line = "apply -auto-approve -json";
    const sorted = (result) => messagesIn(result).sort((left, right) => left.type.localeCompare(right.type));
    expect(sorted(await ours.ok(line))).toEqual(sorted(await theirs.stock("tofu", line)));
  });

  test("validate -json gives the same places", async () => {
    const here = await project({ "main.tf": '# é\nresource "terraform_data" "a" {\n  input = "é${var.nope}"\n}\n' });
    const read = ({ code, stdout }) => {
      const { diagnostics, ...counts } = JSON.parse(stdout);
      return [code, counts, diagnostics.map(({ summary, range, snippet }) => ({ summary, range, snippet }))];
    };
    expect(read(await here.run("validate -json"))).toEqual(read(await here.stock("tofu", "validate -json")));
  });
});
