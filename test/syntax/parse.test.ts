import { expect, test } from "vitest";
import { formatTarget } from "../../src/addresses/address.ts";
import { formatProviderConfig } from "../../src/addresses/provider.ts";
import type { Diagnostics } from "../../src/diagnostics/diagnostic.ts";
import { MAX_FILE_BYTES, MAX_SYNTAX_ERRORS } from "../../src/diagnostics/limits.ts";
import { locationOf, textOf } from "../../src/diagnostics/range.ts";
import { parseProviderConfigAddress, parseTarget } from "../../src/syntax/addresses.ts";
import { parseFile } from "../../src/syntax/parse.ts";
import { decodeSource } from "../../src/syntax/source.ts";
import { load } from "../config/load-text.ts";
import { project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";

function problemsIn(text: string, name = "main.tf") {
  const diagnostics: Diagnostics = [];
  parseFile({ name, text }, diagnostics);
  return diagnostics;
}

const EXPRESSIONS = [
  "<<EOT\n  a\n\n b \\n $${x} %%{y} $$${z} $ % $$\nEOT",
  "<<-EOT\n    a\n  \n\n      b\n    ${1}\n  EOT",
  "<<-EOT\n    a\n${1}\n  EOT",
  "<<-EOT\n\ta\n\t\tb\n\tEOT",
  "<<-EOT\n    %{ for x in [1, 2] ~}\n    - ${x}\n    %{ endfor ~}\n  EOT",
  "<<-EOT\n    a  \n\n    %{~ if true ~}  \n\n    b\n    %{~ endif }\n  EOT",
  "<<EOT\nEOT",
  "<<EOT\n${1}\nEOT",
  "<<EOT\n${1}EOT\nEOTX\n${<<IN\nx\nIN\n}\nEOT",
  '" a ${~ "b" ~} c ${"d"} "',
  '"${~ 1 ~}"',
  '"%{ if true }${1}%{ endif }"',
  '"%{ if false }x%{ endif }"',
  '"\\t\\"\\\\\\u00e9\\U0001F600 e\\u0301 \\\\${1} $\\u007b"',
  "1 + 2 * 3 - 4 / 2 % 3 - -1",
  "true || false && !true == false",
  "false ? 1 : true ? 2 : 3",
  "[1e3, 1.5E-2, 007, 9007199254740993]",
  "[{ a = [1, 2] }, { a = [3] }].*.a[0]",
  "[{ a = [1, 2] }, { a = [3] }][*].a[0]",
  "[{ a = [1, 2] }, { a = [3] }].*.a.0",
  "[[{ a = 1 }], [{ a = 2 }]][*][*].a",
  '{ null = 1, a-b : 2, "c" = 3, (1 + 1) = 4\n__proto__ = 5 }',
  '{\nfor k, v in { a = 1, b = 1 } :\n"${v}" => k...\nif true\n}',
];

needs("tofu")("compared with OpenTofu", () => {
  test("templates, operators and splats mean the same", async () => {
    const files = {
      "main.tf": EXPRESSIONS.map((text, index) => `output "o${index}" {\nvalue = ${text}\n}\n`).join(""),
    };
    const [ours, theirs] = [await project(files), await project(files)];
    await ours.apply();
    expect((await theirs.stock("tofu", "apply -auto-approve")).stderr).toBe("");
    expect(ours.state().outputs).toEqual(theirs.state().outputs);
  });
});

test("all the errors of a file come at once, one for each mistake", () => {
  const text = `resource "a" "b" {
  one   = 1 +
  two   = "open
  three = [1, 2
  four  = {
    x = 1 2
    y = 3
  }
  inner {
    five = 'x'
  }
  fine = 1
}
resource "a" b c = {
  hidden = ?
}
six = "\${f(}"
`;
  expect(problemsIn(text).map(({ range }) => range && locationOf(range))).toEqual(
    [2, 3, 5, 6, 10, 14, 17].map((line) => `main.tf:${line}`),
  );
});

test("a block that is never closed is named", () => {
  const [problem, extra] = problemsIn('a {\n  b = 1\n\nc "d" {\n}\n');
  expect([problem?.summary, problem?.range?.start, extra]).toEqual(["Unclosed configuration block", 2, undefined]);
});

test.for(["name = “web”", 'name = "web”', 'name = “web"'])("%s gets the line as it should be", (line) => {
  expect(problemsIn(`a {\n  ${line}\n}\n`).map(({ detail }) => detail)).toEqual([
    expect.stringContaining('name = "web"'),
  ]);
});

test("an error inside a JSON string points at its place, past escapes", () => {
  const { errors } = load({ "a.tf.json": '{"output": {"o": {"value": 1, "depends_on": ["\\u0061.b.c"]}}}' });
  expect(errors.map(({ range }) => range && textOf(range))).toEqual(["\\u0061.b.c"]);
});

const CLEAN = "é = <<EOT\nline\nEOT\n";
const utf16 = (text: string) => Buffer.from(text, "utf16le");

test.for([
  ["a byte order mark", Buffer.from(`\ufeff${CLEAN}`)],
  ["CRLF", Buffer.from(CLEAN.replaceAll("\n", "\r\n"))],
  ["UTF-16", utf16(`\ufeff${CLEAN.replaceAll("\n", "\r\n")}`)],
  ["big-endian UTF-16", utf16(`\ufeff${CLEAN}`).swap16()],
] as const)("a file with %s reads like a clean one", ([, bytes]) => {
  const diagnostics: Diagnostics = [];
  expect([decodeSource("a.tf", bytes, diagnostics).text, diagnostics]).toEqual([CLEAN, []]);
});

test("a heredoc may end the file without a final newline", () => {
  expect(problemsIn(CLEAN.trimEnd())).toEqual([]);
});

test("another encoding is named, with the line", () => {
  const diagnostics: Diagnostics = [];
  decodeSource("a.tf", Buffer.from('a = 1\nb = "é"\n', "latin1"), diagnostics);
  expect(diagnostics.map(({ detail, range }) => [detail, range && locationOf(range)])).toEqual([
    [expect.stringContaining("not valid UTF-8"), "a.tf:2"],
  ]);
});

test("UTF-16 without its mark is not guessed at, and is named as a cause", () => {
  const diagnostics: Diagnostics = [];
  decodeSource("a.tf", utf16("a = 1\n"), diagnostics);
  expect(diagnostics.map(({ detail }) => detail)).toEqual([
    expect.stringContaining("UTF-16 without a byte order mark"),
  ]);
});

const MANY = 50_000;

test.for([
  ["brackets", `a = ${"[".repeat(MANY)}`, "Nesting too deep"],
  ["blocks", "a {\n".repeat(MANY), "Nesting too deep"],
  ["templates", `a = ${'"${'.repeat(MANY)}`, "Nesting too deep"],
  ["directives", `a = "${"%{ if x }".repeat(MANY)}"`, "Nesting too deep"],
  ["signs", `a = ${"-".repeat(MANY)}1`, "Nesting too deep"],
  ["splats", `a = b${"[*]".repeat(MANY)}`, "Nesting too deep"],
  ["conditionals", `a = ${"b ? 1 : ".repeat(MANY)}2`, "Nesting too deep"],
  ["operators", `a = 1${" + 1".repeat(MANY)}`, "Expression too long"],
  ["steps", `a = b${".c".repeat(MANY)}`, "Expression too long"],
  ["steps in a key", `a = { b${".c".repeat(MANY)} = 1 }`, "Expression too long"],
] as const)("endless %s are refused", ([, text, summary]) => {
  expect(problemsIn(text).map((problem) => problem.summary)).toEqual([summary]);
});

test("the other limits have their own refusals", () => {
  expect(problemsIn("[".repeat(MANY), "a.json")[0]?.summary).toBe("Nesting too deep");
  expect(problemsIn("?\n".repeat(MANY))).toHaveLength(MAX_SYNTAX_ERRORS);
  const diagnostics: Diagnostics = [];
  decodeSource("a.tf", new Uint8Array(MAX_FILE_BYTES + 1), diagnostics);
  expect(diagnostics[0]?.summary).toBe("File too large");
});

test("an expression just within the limits is evaluated", async () => {
  const value = `[1${" + 1".repeat(990)}, ${"abs(".repeat(190)}1${")".repeat(190)}]`;
  const folder = await project({ "main.tf": `output "o" { value = ${value} }` });
  await folder.apply();
  expect(await folder.outputs()).toEqual({ o: [991, 1] });
});

test.for(['module.a["x.y"].module.b[0].data.c.d["\\n"]', "provisioner.join[2]", "verify.up", "module.a", "a_b.é"])(
  "the address %s survives a round trip",
  (text) => {
    const target = parseTarget(text);
    expect(target && formatTarget(target)).toBe(text);
  },
);

test.for(["", "a", "a.b.c", "a[0].b", "a.b[0][1]", "a.b[k]", "a.b[1.5]", "a.b[-1]", "module", "data.a", "a.b c"])(
  "%j is no address",
  (text) => expect(parseTarget(text)).toBeUndefined(),
);

test("a provider's address in state is read", () => {
  const text = 'module.a.provider["example.com/acme/cloud"].west';
  const address = parseProviderConfigAddress(`${text}["k"]`);
  expect([address && formatProviderConfig(address), address?.key]).toEqual([text, "k"]);
});
