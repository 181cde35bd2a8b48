import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { compareSync } from "bcryptjs";
import { expect, test } from "vitest";
import { parseDuration } from "../../src/language/duration.ts";
import { builtinFunction } from "../../src/language/functions.ts";
import { numberValue, objectValue, stringValue } from "../../src/values/construct.ts";
import { displayValue } from "../../src/values/display.ts";
import { withMarks } from "../../src/values/marks.ts";
import { STRING } from "../../src/values/type.ts";
import { EPHEMERAL } from "../../src/values/value.ts";
import { evaluateText, inFolder } from "./oracle.ts";

const complaint = (...args) =>
  evaluateText(...args)
    .diagnostics.map(({ detail }) => detail)
    .join("\n");

test.each([
  ['list("a", 1)', 'tolist(["a", "1"])'],
  ["list()", "tolist([])"],
  ['map("a", 1, "b", "x")', 'tomap({ a = "1", b = "x" })'],
  ['map("__proto__", list(1))', 'tomap({ "__proto__" = tolist([1]) })'],
])("the old %s means %s", (old, modern) => {
  expect(evaluateText(`${old} == ${modern}`).value).toMatchObject({ value: true });
});

test("the old map refuses a key without a value, and a repeated key", () => {
  expect(complaint('map("a")')).toContain("pairs");
  expect(complaint('map("a", 1, "a", 2)')).toContain("twice");
});

test("impure functions wait for apply, in a template too", () => {
  const context = { files: undefined, applying: false, planTimestamp: "2030-01-02T03:04:05Z" };
  for (const call of ["uuid()", "timestamp()", 'bcrypt("a")', 'templatestring("$${uuid()}", {})']) {
    expect(evaluateText(call, undefined, { context }).value).toMatchObject({ kind: "unknown", type: STRING });
  }
  expect(evaluateText("plantimestamp()", undefined, { context }).value).toMatchObject({ value: context.planTimestamp });
});

test("a bcrypt hash verifies its password", () => {
  const hash = evaluateText('bcrypt("pässword", 4)').value.value;
  expect([compareSync("pässword", hash), compareSync("password", hash)]).toEqual([true, false]);
});

test("ephemeralasnull keeps what is not ephemeral", () => {
  const mixed = objectValue([
    ["kept", numberValue(1)],
    ["token", withMarks(stringValue("x"), EPHEMERAL)],
  ]);
  const { value } = evaluateText("ephemeralasnull(mixed)", undefined, { variable: () => mixed });
  expect(displayValue(value)).toBe('{\n  "kept" = 1\n  "token" = tostring(null)\n}');
});

test.each([
  "file(S)",
  "filesha256(S)",
  "tonumber(S)",
  "jsondecode(S)",
  'yamldecode("!${S} x")',
  "lookup({}, S)",
  'regex("(${S}", "")',
  'templatestring("$${${S}}", {})',
  'templatestring("$${${S}()}", {})',
  'templatestring("$${tonumber(a)}", { a = S })',
  'format("%d", S)',
])("the error of %s does not show the secret", (call) => {
  const message = complaint(call.replaceAll("S", 'sensitive("hunter2")'));
  expect(message).not.toBe("");
  expect(message).not.toContain("hunter2");
});

test("an error in a template names its file and line", () =>
  inFolder({ "a.tpl": "one\n${missing}", "b.tpl": "one\ntwo\n${1 + []}" }, (directory) => {
    expect(complaint('templatefile("a.tpl", {})', directory)).toContain('lacks "missing", which a.tpl:2 uses');
    expect(complaint('templatefile("b.tpl", {})', directory)).toContain("b.tpl:3");
  }));

test("a template that includes itself gets an error, and the next one still renders", () =>
  inFolder(
    { "loop.tpl": '${templatefile("loop.tpl", {})}${templatefile("loop.tpl", {})}', ok: "fine" },
    (directory) => {
      expect(complaint('templatefile("loop.tpl", {})', directory)).toContain("too deeply");
      expect(evaluateText('templatefile("ok", {})', directory).value).toMatchObject({ value: "fine" });
    },
  ));

test("a template can call a provider's function", () => {
  const { value } = evaluateText('templatestring("$${provider::terraform::encode_expr([1])}", {})');
  expect(value).toMatchObject({ value: "[1]" });
});

test("a UTF-16 file is named as the cause", () =>
  inFolder({ "wide.txt": Buffer.from("\ufefftext", "utf16le") }, (directory) => {
    expect(complaint('file("wide.txt")', directory)).toContain("UTF-16");
  }));

test("fileset follows a link to a folder and passes over a broken one", () =>
  inFolder({ "real/a.txt": "" }, (directory) => {
    symlinkSync("real", join(directory, "link"));
    symlinkSync("nowhere", join(directory, "broken.txt"));
    const { value } = evaluateText('join(" ", fileset(".", "**/*.txt"))', directory);
    expect(value).toMatchObject({ value: "link/a.txt real/a.txt" });
  }));

test("deeply nested YAML gets an error", () => {
  expect(complaint(`yamldecode("${"[".repeat(50_000)}")`)).toContain("nested");
});

test("element, length and lookup do not walk their collection", () => {
  const list = evaluateText("range(1000)").value;
  const map = evaluateText("tomap({ for i in range(1000) : i => i })").value;
  let reads = 0;
  const counted = (target) =>
    new Proxy(target, {
      get(_, key) {
        reads += key === "get" || key === "size" || !(target instanceof Map) ? 1 : 1000;
        return target instanceof Map && typeof target[key] === "function" ? target[key].bind(target) : target[key];
      },
    });
  const values = { list: { ...list, items: counted(list.items) }, map: { ...map, entries: counted(map.entries) } };
  const { value } = evaluateText('element(list, 1500) + length(list) + lookup(map, "7", 0) + length(map)', undefined, {
    variable: (name) => values[name],
    function: builtinFunction,
  });
  expect(value).toMatchObject({ value: 2507 });
  expect(reads).toBeLessThan(20);
});

test("durations are read in milliseconds", () => {
  expect(["1m30s", "1.5h", "-250ms", "0", "10", "1d", ""].map(parseDuration)).toEqual([
    ...[90_000, 5_400_000, -250, 0],
    ...[undefined, undefined, undefined],
  ]);
});
