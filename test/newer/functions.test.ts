// What Terraform 1.16 and 1.17 and OpenTofu 1.12 and 1.13 did to functions. The expectations are from their documentation.
import { expect, test } from "vitest";
import { stringValue, unknownValue } from "../../src/values/construct.ts";
import { displayValue } from "../../src/values/display.ts";
import { listType, mapType, STRING, setType } from "../../src/values/type.ts";
import { evaluateText } from "../language/evaluate-text.ts";

const LATER = {
  text: unknownValue(STRING),
  list: unknownValue(listType(STRING)),
  map: unknownValue(mapType(STRING)),
  set: unknownValue(setType(STRING)),
  template: stringValue("${a}"),
};

test.for([
  ["assumenotnull(text) != null", "true"],
  ["text != null", "(known after apply)"],
  ['assumenotnull("a")', '"a"'],
  ['startswith(assumestringprefix(text, "arn:"), "arn:")', "true"],
  ['assumestringprefix(text, "arn:") == "other"', "false"],
  ['assumestringprefix("arn:aws", "arn:a")', '"arn:aws"'],
  ['assumeequal(text, "known")', '"known"'],
  ['issensitive(assumeequal(sensitive("a"), "a"))', "false"],
  ['length(assumeequal(["a", "a"], toset(["a"])))', "1"],
  ["length(assumenotnull(assumelistlength(list, 2, 2)))", "2"],
  ...["list", "map", "set"].flatMap((kind) => [
    [`length(assume${kind}lengthmin(${kind}, 1)) > 0`, "true"],
    [`length(assume${kind}lengthmax(${kind}, 3)) > 4`, "false"],
    [`length(assume${kind}length(${kind}, 1, 3)) > 2`, "(known after apply)"],
  ]),
  ['issensitive(assumelistlengthmin(sensitive(["a"]), 1))', "true"],
  ['[contains(["a", null], null), contains(["a"], null)] == [true, false]', "true"],
  ['contains(tolist(["a", null]), null)', "true"],
  ["length(merge(true ? null : { a = 1 }))", "0"],
  ["issensitive(templatestring(template, sensitive({ a = 1 })))", "true"],
  ['jsonencode(yamldecode("{<<: [{a: 1}, {a: 2, b: 2}], c: 3}"))', JSON.stringify('{"a":1,"b":2,"c":3}')],
  ['cidrsubnets("fd00::/8", 40)[0]', '"fd00::/48"'],
  // OpenTofu 1.13 compresses differently. Following it would replace every machine that has such user data.
  ['base64gzip("test")', '"H4sIAAAAAAAA/ypJLS4BAAAA//8BAAD//wx+f9gEAAAA"'],
])("%s is %s", ([text, expected]) => {
  const { value, diagnostics } = evaluateText(text, LATER);
  expect([diagnostics, displayValue(value)]).toEqual([[], expected]);
});

test.for([
  ["assumenotnull(tostring(null))", "assumed not to be"],
  ['assumestringprefix("abc", "x")', "assumed prefix"],
  ['assumestringprefix("a-${text}", "b-")', "assumed prefix"],
  ['assumeequal("a", "b")', "differs from the assumed value"],
  ['assumeequal(["a"], "b")', "was assumed to be"],
  ['assumelistlength(["a"], 2, 3)', "assumed bounds"],
  ["assumemaplengthmax({ a = 1 }, 0)", "assumed bounds"],
  ["assumesetlength(set, 3, 2)", "assumed bounds"],
  ["assumelistlengthmin(list, 1.5)", "whole number"],
  ["pow(-1, 0.5)", "number"],
  ["log(-1, 10)", "number"],
  ['cidrhost("10.0.0.0/8", pow(2, 70))', "host"],
  ['yamldecode("{<<: [1]}")', "other than mappings"],
])("%s is refused", ([text, reason]) => {
  expect(evaluateText(text, LATER).diagnostics.map(({ detail }) => detail)).toEqual([expect.stringContaining(reason)]);
});
