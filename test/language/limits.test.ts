import { expect, test } from "vitest";
import { withFakeProvider } from "../rig/fake-provider.ts";
import { project } from "../rig/project.ts";

/** `local.l0` is `first`, and each further one is `step` with the one before in place of `@`. */
function chain(first: string, step: string, length: number) {
  const steps = Array.from({ length }, (_, n) => `l${n + 1} = ${step.replaceAll("@", `local.l${n}`)}`);
  return `locals {\nl0 = ${first}\n${steps.join("\n")}\n}\n`;
}

const resource = (input: string) => `resource "terraform_data" "a" { input = ${input} }\n`;
const output = (value: string) => `output "a" { value = ${value} }\n`;

test.each([
  ["a list nested 5,000 deep", chain("[]", "[@]", 5000) + resource("local.l5000"), "limit of 1,000 deep"],
  [
    "an object nested 5,000 deep",
    chain("{}", "tomap({ a = { b = @ } })", 2500) + output("local.l2500"),
    "limit of 1,000 deep",
  ],
  [
    "lists that double through 39 locals",
    chain("[1]", "[@, @]", 39) + output("local.l39"),
    "limit of 20,000,000 values",
  ],
  [
    "the same, flattened",
    chain("[1]", "flatten([@, @])", 39) + output("length(local.l39)"),
    "limit of 5,000,000 elements",
  ],
  [
    "a loop over a large value",
    chain("[1]", "[@, @]", 18) + output("[for n in range(99) : local.l18]"),
    "limit of 20,000,000 values",
  ],
  ["a large value in a resource", chain("[1]", "[@, @]", 21) + resource("local.l21"), "limit of 2,000,000 values"],
  ["a large value in an output", chain("[1]", "[@, @]", 21) + output("local.l21"), "limit of 2,000,000 values"],
  [
    "a large product, even in try",
    output("try(setproduct(range(1000), range(1000), range(10)), [])"),
    "limit of 2,000,000 combinations",
  ],
  ["infinity in a resource", resource("{ a = [1 / 0] }"), "holds infinity"],
  ["infinity in an output", output("-1 / 0"), "holds infinity"],
])("%s is refused with its place, and nothing is made", async (_, text, message) => {
  const folder = await project({ "main.tf": `${text}resource "terraform_data" "other" {}` });
  const { code, stderr, created } = await folder.tryApply();
  expect([code, created]).toEqual([1, []]);
  expect(stderr).toContain(message);
  expect(stderr).toMatch(/on main\.tf line \d+/);
  expect(stderr.match(/^Error: /gm)).toHaveLength(1);
});

test("setproduct gives a result at its limit", async () => {
  const folder = await project();
  const input = "length(setproduct(range(1000), range(1000), range(2)))\n";
  expect((await folder.ok("console", { input })).stdout).toBe("2000000\n");
});

test("an infinity that appears during the apply stops the create before the provider makes anything", async () => {
  const folder = await project({
    "main.tf": `${resource("0")}
      resource "fake_thing" "b" {
        name = "b"
        size = 1 / terraform_data.a.output
      }`,
  });
  const fake = await withFakeProvider(folder);
  const { code, stderr, created } = await folder.tryApply();
  expect([code, created, fake.objects()]).toEqual([1, ["terraform_data.a"], []]);
  expect(stderr).toContain("fake_thing.b holds infinity");
});

test("infinity may be a trigger, which is only compared", async () => {
  const folder = await project({
    "main.tf": `
      variable "sign" { default = 1 }
      provisioner "local-exec" "a" {
        command  = "true"
        triggers = var.sign / 0
      }`,
  });
  const ran = async (sign: number) => (await folder.apply({ sign })).ran.length;
  expect([await ran(1), await ran(1), await ran(-1)]).toEqual([1, 0, 1]);
});

test("Ctrl-C ends a costly bcrypt, which try does not turn into its fallback, and what finished is on record", async () => {
  const folder = await project({
    "main.tf": `${resource('"a"')}
      resource "terraform_data" "b" { input = try(bcrypt(terraform_data.a.output, 31), "fallback") }`,
  });
  const running = folder.spawn("apply -auto-approve");
  // Output may wait behind the hash, so the sign of progress is the journal or the state.
  const recorded = async () => (await folder.run("state list")).stdout;
  await expect.poll(recorded, { timeout: 60_000 }).toBe("terraform_data.a\n");
  running.kill("SIGINT");
  // A signal in the instant before the hash begins waits behind it, so press again as a person would.
  const again = setInterval(() => running.kill("SIGINT"), 5000);
  expect((await running.result.finally(() => clearInterval(again))).code).toBe(1);
  expect(await recorded()).toBe("terraform_data.a\n");
});
