import { expect, test } from "vitest";
import { bytes, integer, message, repeated, text } from "../../src/providers/protocol/codec.ts";
import { withFakeProvider } from "../rig/fake-provider.ts";
import { project } from "../rig/project.ts";

const Sample = message({ count: integer(1), name: text(2), parts: repeated(bytes(20)) });
const decode = (hex: string) => Sample.decode(Buffer.from(hex.replaceAll(" ", ""), "hex"));

test("a message is written as the protobuf encoding prescribes", () => {
  expect(Buffer.from(Sample.encode({ count: 150, name: "é" })).toString("hex")).toBe("0896011202c3a9");
  const large = { count: 2 ** 40, name: "x".repeat(70_000), parts: [new Uint8Array(600).fill(1), new Uint8Array()] };
  expect(Sample.decode(Sample.encode(large))).toEqual(large);
});

test("negative numbers are read, and fields from a newer protocol are passed over", () => {
  expect(decode("18 01  21 0000000000000000  2a 01 00  35 00000000  08 feffffffffffffffff01").count).toBe(-2);
});

test.each(["08", "08 80", "12 05 61", "1b", "12 ffffffffffffffffff01"])("the damaged message %s is refused", (hex) => {
  expect(() => decode(hex)).toThrow("not a valid message");
});

// The real plugins' integers end one short of it, and OpenTofu stores it rounded.
test("2^63 goes to a plugin and into the state with every digit, and the next plan is empty", async () => {
  const folder = await project({
    "main.tf": `
      resource "fake_thing" "a" {
        name = "a"
        size = 9223372036854775808
      }
      output "size" { value = fake_thing.a.size }`,
  });
  await withFakeProvider(folder);
  expect((await folder.apply()).stdout).toContain("Outputs:\n\nsize = 9223372036854775808");
  expect(folder.read("terraform.tfstate")).toContain('"size": 9223372036854775808');
  await folder.ok("plan -detailed-exitcode");
});
