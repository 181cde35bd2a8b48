import { expect, test } from "vitest";
import { textOf } from "../../src/diagnostics/range.ts";
import { evaluate, evaluateAs } from "../../src/language/evaluate.ts";
import { constantScope } from "../../src/language/scopes.ts";
import { parseTypeConstraint } from "../../src/language/type-constraint.ts";
import { numberValue } from "../../src/values/construct.ts";
import { listType, NUMBER } from "../../src/values/type.ts";
import { evaluateText, parse, scopeOf } from "./evaluate-text.ts";

const variables = {
  var: evaluateText(`{
    port = "http", tags = { name = "a" }, hosts = ["a", "b"], none = null,
    secret = sensitive("hunter2"), secrets = sensitive({ hunter2 = "hunter2", other = "hunter2" })
  }`).value,
};
const problems = (text: string) => evaluateText(text, variables).diagnostics;

test("an error points at the operand and shows the values involved", () => {
  const [problem] = problems("1 + var.port");
  expect([problem.summary, textOf(problem.range)]).toEqual(["Invalid operand", "var.port"]);
  expect(problem.values).toEqual([{ traversal: "var.port", statement: 'is "http"' }]);
  expect(problems("[for i in [5] : var.hosts[i]]")[0].values).toEqual([
    { traversal: "i", statement: "is 5" },
    { traversal: "var.hosts", statement: "is tuple with 2 elements" },
  ]);
});

test.each([
  ["var.tags.nmae", "name"],
  ['var.tags["nme"]', "name"],
  ["lenght([])", "length"],
  ["[for host in var.hosts : hots]", "host"],
])("%s gets a suggestion", (text, meant) => {
  expect(problems(text)[0].detail).toContain(`Did you mean "${meant}"?`);
});

test.each([
  'upper("${var.missing.a[0] + 1}!") == "x" ? 1 : 2',
  "[for host in var.hosts : host.name]",
  "var.hosts[*].name",
  "{ for host in var.none : host => 1 }.a",
  "{ (var.missing) = 1 }",
  'tonumber("a${var.none}")',
  '"a${var.none}" + 1',
  'var.tags["a${var.none}"]',
  "true && -var.port.a > 1 && true",
])("one mistake gives one message: %s", (text) => {
  expect(problems(text)).toHaveLength(1);
});

test.each([
  "var.secret + 1",
  "tonumber(var.secret)",
  "var.tags[var.secret]",
  "lookup(var.tags, var.secret)",
  'cidrhost("${var.secret}/8", 1)',
  "jsondecode(var.secret)",
  'regex("(${var.secret}", "")',
  "var.secrets.hunter",
  "true ? var.secrets : [1]",
  "{ for key, value in var.secrets : value => key }",
  "[for key, value in var.secrets : tonumber(value)]",
  "[for key, value in var.secrets : var.tags[key]]",
  "[for key, value in var.secrets : try(tonumber(key), value + 1)]",
  "sum(values(var.secrets))",
])("no secret shows in the message for %s", (text) => {
  const shown = problems(text).map(({ summary, detail, values }) => ({ summary, detail, values }));
  expect(shown).not.toEqual([]);
  expect(JSON.stringify(shown)).not.toContain("hunter2");
});

test("a value of the wrong type is reported with the place inside it", () => {
  const diagnostics = [];
  const value = evaluateAs(parse("[1, var.port]"), listType(NUMBER), scopeOf(variables), diagnostics);
  expect(value).toMatchObject({ kind: "unknown", type: listType(NUMBER) });
  expect(diagnostics[0].detail).toContain("a number is required (at [1])");
});

test("constants allow neither variables nor functions", () => {
  const diagnostics = [];
  evaluate(parse("[var.a, try(1)]"), constantScope(), diagnostics);
  expect(diagnostics.map(({ summary }) => summary)).toEqual(["Variables not allowed", "Function calls not allowed"]);
});

test.each([
  ["strng", 'Did you mean "string"?'],
  ["list(string, number)", "takes one argument"],
  ["list(optional(string))", "Only an attribute"],
  ["object({ a = optional() })", "optional takes a type"],
  ["object({ a = string, a = bool })", "declared twice"],
  ['object({ "a" = string })', "bare word"],
  ['object({ a = optional(number, "x") })', "a number is required"],
])("the type %s is refused", (text, detail) => {
  const diagnostics = [];
  parseTypeConstraint(parse(text), diagnostics);
  expect(diagnostics.map((diagnostic) => diagnostic.detail)).toEqual([expect.stringContaining(detail)]);
});

test("a long chain of operators evaluates, and endless nesting is an ordinary error", () => {
  const one = parse("1");
  let chain = one;
  let nested = one;
  for (let step = 0; step < 50_000; step++) {
    chain = { kind: "binary", operator: "+", left: chain, right: one, range: one.range };
    nested = { kind: "tuple", items: [nested], range: one.range };
  }
  const diagnostics = [];
  expect(evaluate(chain, constantScope(), diagnostics)).toEqual(numberValue(50_001));
  expect(evaluate(nested, constantScope(), diagnostics).kind).toBe("unknown");
  expect(diagnostics.map(({ summary }) => summary)).toEqual(["Expression too complex"]);
});
