import fc from "fast-check";
import { builtinFunction, builtinFunctionNames } from "../../src/language/functions.ts";
import { literal } from "./oracle.ts";

const joined = (pieces: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: "max" }).map((parts) => parts.join(""));

const STRINGS = ['""', '"a"', '"1"', '"%s"', '"true"', '"10.0.0.0/8"', '"2024-01-01T00:00:00Z"', '"a-${var.string}"'];
const NUMBERS = ["0", "1", "2", "-1", "1.5", "10"];
const COLLECTIONS = [
  ...["[]", '["a"]', '["b", "a", "b"]', "[1, 2]", '[1, "a", true]', "[null]", '["a", null]', "[[1], [2, 3]]"],
  ...["[true, false]", "tolist([])", 'tolist(["a", "b"])', "tolist([1])", "toset([])", 'toset(["a", "b"])'],
  ...["{}", "{ a = 1 }", '{ a = "x", b = [1] }', '{ a = ["x"] }', "tomap({})", 'tomap({ a = "x" })'],
  ...['["a", var.string]', "[var.any]", "[true, var.bool]", 'tolist(["a", var.string])', 'toset(["a", var.string])'],
  ...["{ a = var.string }", '["a", sensitive("b")]', "{ a = sensitive(1), b = 2 }", 'tolist([sensitive("a")])'],
  ...["var.list", "var.set", "var.map", "var.object", "var.tuple", "(true ? null : var.list)"],
  ...["(true ? null : var.map)"],
];
const ODD = ["null", "tostring(null)", "true", "var.any", "var.string", "var.number"];

function argument({ type }) {
  const fitting = { string: STRINGS, number: NUMBERS, dynamic: [...COLLECTIONS, '"a"', '""', "1"] }[type.kind];
  const value = fc.oneof(
    { weight: 8, arbitrary: fc.constantFrom(...(fitting ?? COLLECTIONS)) },
    { weight: 2, arbitrary: fc.constantFrom(...ODD) },
    { weight: 1, arbitrary: fc.constantFrom(...STRINGS, ...NUMBERS, ...COLLECTIONS) },
  );
  return fc.tuple(value, fc.nat(7)).map(([text, roll]) => (roll === 3 ? `sensitive(${text})` : text));
}

/** Calls of every function with ordinary, null, unknown, sensitive and ill-typed arguments. */
export function calls(except: string[]) {
  const names = builtinFunctionNames().filter((name) => builtinFunction(name) && !except.includes(name));
  return fc.oneof(
    ...names.map((name) => {
      const { parameters, variadic } = builtinFunction(name);
      const rest = variadic ? fc.array(argument(variadic), { maxLength: 3 }) : fc.constant([]);
      const breadth = [...parameters, variadic].filter((each) => each && each.type.kind !== "string").length;
      const arbitrary = fc
        .tuple(fc.tuple(...parameters.map(argument)), rest)
        .map((args) => `${name}(${args.flat().join(", ")})`);
      return { arbitrary, weight: 1 + 3 * breadth + (variadic ? 4 : 0) };
    }),
  );
}

export const numberFormats = fc
  .tuple(
    joined([..."+-# 0"], 3),
    fc.constantFrom("", "1", "7", "14"),
    fc.constantFrom("", "", ".", ".0", ".1", ".2", ".5", ".20"),
    fc.constantFrom(..."vdboxXeEfgGs"),
    fc.oneof(
      fc.constantFrom("0", "-0", "0.5", "1.5", "2.5", "2.675", "100000", "1000000", "1e21", "1/3", "pow(0.1, 2)"),
      fc.integer({ min: -300, max: 300 }),
      fc.tuple(fc.integer({ min: -99999, max: 99999 }), fc.integer({ min: -12, max: 12 })).map(([a, b]) => `${a}e${b}`),
    ),
  )
  .map(([flags, width, precision, letter, number]) => `format("%${flags}${width}${precision}${letter}", ${number})`);

const decimal = (min: number, max: number) =>
  fc.oneof(
    fc.integer({ min, max }),
    fc.integer({ min: min * 100, max: max * 100 }).map((hundredths) => hundredths / 100),
  );

export const logarithmsAndPowers = fc.oneof(
  fc.tuple(decimal(0, 100000), decimal(0, 20)).map(([a, b]) => `log(${a}, ${b})`),
  fc.tuple(decimal(-5, 50), decimal(-30, 30)).map(([a, b]) => `pow(${a}, ${b})`),
);

export const regexCalls = fc
  .tuple(
    joined([..."ab.*+?|^$()()", "[^a]", "\\b", "(?:", "(?i)", "(?m)", "{2}", "\\w", "😀"], 6),
    joined([..."aabA \n😀"], 6),
  )
  .map(
    ([pattern, text]) =>
      `[regexall(${literal(pattern)}, ${literal(text)}), replace(${literal(text)}, ${literal(`/${pattern}/`)}, "<$1>")]`,
  );

export const graphemeCalls = joined([..."a\r\n\u0301\ufe0f👨👍🏽🇩🇪क्षिน้ำ\u0600", "👨\u200d👩"], 8).map(
  (text) => `strrev(${literal(text)})`,
);

export const csvCalls = joined([...'ab,,"\n\n\r ', '""', '"x"'], 9).map((text) => `csvdecode(${literal(text)})`);

const yamlText = fc.oneof(
  joined([...' \n\n\t"\\aé😀:#\u2028', "word", "several words in a row "], 6),
  joined(["word ", "several words in a row ", " ", "é", '"', "\n"], 24),
);

const { nested } = fc.letrec((self) => ({
  nested: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(yamlText.map(literal), fc.constantFrom("1", "-0.5", "true", "null")),
    fc.array(self("nested"), { maxLength: 3 }).map((items) => `[${items.join(", ")}]`),
    fc
      .array(fc.tuple(yamlText, self("nested")), { maxLength: 3 })
      .map((entries) => `{ ${entries.map(([key, item]) => `${literal(key)} = ${item}`).join(", ")} }`),
  ),
}));

export const encodings = nested.map((value) => `yamlencode(${value})`);

export const expressionEncodings = nested.map((value) => `provider::terraform::encode_expr([${value}])`);

const YAML_SCALARS = [
  ...["a", "b c", "1", "-1.5e3", "007", "0x1F", "0o17", "1_000", "1:30", ".5", ".inf", ".nan", "+", "~", "null", "yes"],
  ...["Off", "2001-2-3", "2001-02-03 4:05:06.7", "2001-02-03T04:05:06+01:00", "2001-02-30", "<<", "a:b", "a#b", "é"],
  ...[
    "'it''s'",
    '"\\t\\u00e9\\ "',
    '"\\/"',
    '"1"',
    '"a\\\n  b"',
    "'a\n\n b'",
    "[]",
    "{}",
    "[a, b: 1]",
    "{a: 1, b}",
    "*x",
  ],
];
const YAML_PIECES = [
  ...[": ", ":", "- ", "? ", ", ", "[", "]", "{", "}", " ", "\t", "\n", "\n  ", "\r\n", " # note", "'", '"', "&x "],
  ...["|\n", "|-\n", ">\n", ">+\n", "|2\n", "---\n", "...\n", "%YAML 1.1\n", "!!str ", "!!int ", "!!float ", "!!bool "],
  ...["!!null ", "!!binary ", "!!timestamp ", "!!map ", "!other "],
];

const yamlLine = fc
  .tuple(
    fc.constantFrom("", "", "", " ", "  ", "  ", "    "),
    fc.constantFrom("a: ", "b: ", "c:", "- ", "- a: ", "", "<<: ", "d: &x ", "1: "),
    fc.oneof(fc.constantFrom(...YAML_SCALARS), fc.constantFrom("", "|", ">", ">-", "|+", "[", "]", "1,")),
  )
  .map((parts) => parts.join(""));

export const yamlDocuments = fc
  .oneof(
    joined([...YAML_SCALARS, ...YAML_PIECES, ...YAML_PIECES], 5),
    fc.array(yamlLine, { minLength: 1, maxLength: 5 }).map((rows) => `${rows.join("\n")}\n`),
  )
  .map((text) => `yamldecode(${literal(text)})`);
