import { expect, test } from "vitest";
import { textOf } from "../../src/diagnostics/range.ts";
import { sensitiveMask, unknownMask } from "../../src/render/json/values.ts";
import { rangeAt } from "../../src/schema/decode.ts";
import { stringifyJson } from "../../src/values/json.ts";
import { attributeStep, indexStep } from "../../src/values/path.ts";
import { decode, plain } from "./server.ts";

const dynamic = (type: string, settings: string, content: string) =>
  `dynamic "${type}" {\n${settings}\ncontent {\n${content}\n}\n}\n`;

test("absent collections of blocks are empty, and all else is null", () => {
  expect(plain(decode("").value)).toMatchObject({ name: null, routes: null, boot: null, rule: [], disk: [], role: {} });
});

test("dynamic blocks nest, and keep their place among static ones", () => {
  const inner = dynamic("port", "for_each = outer.value", "number = port.value + port.key");
  const { value, diagnostics } = decode(
    `rule { name = "first" }\n${dynamic("rule", "for_each = { web = [80, 80] }\niterator = outer", `name = outer.key\n${inner}`)}rule { name = "last" }`,
  );
  expect(diagnostics).toEqual([]);
  expect(plain(value).rule).toEqual([
    { name: "first", port: [] },
    { name: "web", port: [{ number: 80 }, { number: 81 }] },
    { name: "last", port: [] },
  ]);
});

test("labels key a map of blocks", () => {
  const { value } = decode(
    `role "a" {}\n${dynamic("role", 'for_each = ["b"]\nlabels = [role.value]', "name = role.key")}`,
  );
  expect(plain(value).role).toEqual({ a: { name: null }, b: { name: "0" } });
});

test("an unknown for_each makes the collection unknown, or a single block's arguments", () => {
  const { value, diagnostics } = decode(
    `rule {}\n${dynamic("rule", "for_each = unknown", "")}${dynamic("boot", "for_each = unknown_list", 'image = "x"')}`,
  );
  expect(diagnostics).toEqual([]);
  expect(JSON.parse(stringifyJson(unknownMask(value)))).toEqual({
    rule: true,
    boot: { image: true },
    disk: [],
    role: {},
  });
});

test("a sensitive for_each marks the arguments of the blocks that it makes", () => {
  const { value } = decode(`rule {}\n${dynamic("rule", "for_each = secret_list", "name = rule.value")}`);
  expect(JSON.parse(stringifyJson(sensitiveMask(value))).rule).toEqual([{ port: [] }, { name: true, port: [] }]);
});

test("a list of objects may be written as blocks", () => {
  const { value, diagnostics } = decode(
    `routes { to = "a" }\n${dynamic("routes", 'for_each = ["b"]', "via = routes.value")}`,
  );
  expect(diagnostics).toEqual([]);
  expect(plain(value).routes).toEqual([
    { to: "a", via: null },
    { to: null, via: "b" },
  ]);
  expect(plain(decode("routes = []").value).routes).toEqual([]);
  expect(plain(decode(dynamic("routes", "for_each = []", "via = routes.value")).value).routes).toBeNull();
});

test("JSON bodies tell blocks from arguments by the schema", () => {
  const source = {
    tags: { a: "${1 + 1}" },
    boot: { image: "x" },
    role: { admin: { name: "root" } },
    routes: [{ to: "a", via: null }],
    dynamic: { rule: { for_each: [1], content: { port: [{ number: "${rule.value}" }] } } },
  };
  const { value, diagnostics } = decode(JSON.stringify(source), "main.tf.json");
  expect(diagnostics).toEqual([]);
  expect(plain(value)).toMatchObject({
    tags: { a: "2" },
    boot: { image: "x" },
    role: { admin: { name: "root" } },
    routes: source.routes,
    rule: [{ port: [{ number: 1 }] }],
  });
});

test.each([
  ['tags {\n "a b" = 1\n}', { tags: { "a b": "1" } }],
  ['boot = { image = "x" }', { boot: { image: "x" } }],
  ['rule = [{ name = "a" }, { name = "b" }]', { rule: [{ name: "a" }, { name: "b" }] }],
  ['groups = ["${["a", "b"]}", "c"]', { groups: ["a", "b", "c"] }],
])("the 0.11 form %j is read with a warning", (source, meaning) => {
  const { value, diagnostics } = decode(source);
  expect(plain(value)).toMatchObject(meaning);
  expect(new Set(diagnostics.map(({ summary }) => summary))).toEqual(new Set(["Terraform 0.11 syntax"]));
});

test.each([
  ["nmae = 1", "Unsupported argument", 'Did you mean "name"?'],
  ["rulle {}", "Unsupported block type", 'Did you mean "rule"?'],
  [dynamic("dsk", "for_each = []", ""), "Unsupported block type", 'Did you mean "disk"?'],
  ["routes = []\nroutes {}", "Unsupported block type", "routes"],
  ['groups = [["a"]]', "Incorrect attribute value type", "groups"],
  ["boot {}\nboot {}", "Duplicate boot block", "At most 1"],
  ['role "a" {}\nrole "a" {}', "Duplicate role block", '"a"'],
  [dynamic("rule", "for_each = [1, 2, 3, 4]", ""), "Too many rule blocks", "At most 3"],
  [dynamic("rule", "for_each = null", ""), "Invalid dynamic for_each value", "null"],
  [dynamic("rule", "for_each = unknown", "port {}"), "Missing required argument", "number"],
  [dynamic("role", "for_each = [1]\nlabels = [secret]", ""), "Invalid dynamic block label", "sensitive"],
  ['dynamic "rule" { for_each = [] }', "Missing dynamic content block", "content"],
])("%j gives one error", (source, summary, detail) => {
  expect(decode(source).diagnostics).toMatchObject([{ summary, detail: expect.stringContaining(detail) }]);
});

test("a path leads to the source that set it", () => {
  const { body } = decode('tags = { a = "x" }\nrule {}\nrule {\n port { number = 22 }\n}');
  const at = (...steps: (string | number)[]) => {
    const range = rangeAt(
      body,
      steps.map((step) => (typeof step === "string" ? attributeStep(step) : indexStep(step))),
    );
    return range && textOf(range);
  };
  expect([at("tags", "a"), at("rule", 1, "port", 0, "number"), at("rule", 0, "name"), at("zone")]).toEqual([
    '"x"',
    "22",
    "rule",
    undefined,
  ]);
});
