import { expect, test } from "vitest";
import { bytes, integer, message, repeated, text } from "../../src/providers/protocol/codec.ts";

const Sample = message({ count: integer(1), name: text(2), parts: repeated(bytes(20)) });
const decode = (hex: string) => Sample.decode(Buffer.from(hex.replaceAll(" ", ""), "hex"));

test("a message is written as the protobuf encoding prescribes", () => {
  expect(Buffer.from(Sample.encode({ count: 150, name: "é" })).toString("hex")).toBe("0896011202c3a9");
  const large = { count: 2 ** 40, name: "x".repeat(70_000), parts: [Buffer.alloc(600, 1), Buffer.alloc(0)] };
  expect(Sample.decode(Sample.encode(large))).toEqual(large);
});

test("negative numbers are read, and fields from a newer protocol are passed over", () => {
  expect(decode("18 01  21 0000000000000000  2a 01 00  35 00000000  08 feffffffffffffffff01").count).toBe(-2);
});

test.each(["08", "08 80", "12 05 61", "1b", "12 ffffffffffffffffff01"])("the damaged message %s is refused", (hex) => {
  expect(() => decode(hex)).toThrow("not a valid message");
});
