import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { formatSource } from "../../src/syntax/format.ts";
import { project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { SAMPLE } from "./sample.ts";

const CASES = [
  SAMPLE,
  SAMPLE.replaceAll("\n", "\r\n"),
  SAMPLE.replace(/^ +/gm, ""),
  SAMPLE.replace(/ (?=[=?:{(])/g, " \t "),
  `\ufeff${SAMPLE.trimEnd()}  \t`,
  "",
  "a=1 # one\nlonger=22 // two  \n\n  /* three */ b = [ # four\n1 , /* five */ -2\n] # six",
  'größe = "e\u0301" # x\n名前 = "👩‍👩‍👧" # y\nabcdefg = 1 # z\n',
  "a = - 1 - - 2\nb = ! c && ! ( d )\nc = [ - 1 , f ( - 2 ) ] [ 0 ]\nd = { for k , v in [ 1 ] : k => - v ... if ! v }\n",
  'a = "${ - 1 }x${ { a = 1 } }%{ if b }${~ c ~}%{~ endif }"\nb = a . * . b . 0 [ * ] . c\nc = p :: q :: r ( x ... )\n',
  'a = "${b}"\nb = "${"${c}"}"\nc = ["${d}"]\nd = "${\n e\n}"\ne = "${f(\n1\n)}"\nf = "${(\n1\n)}"\ng = "${~ h ~}"\nh = "${a}${b}"\n',
  'a = "${ b /* c */ }"\nb = "${ c ?\n 1 : 2 }"\nc = "${[ # why\n1]}"\n',
  'a = "${b # c\n}"\nlonger = "${d // e\n}" # f\n',
  'variable a { type = "string" }\nvariable "b" { type = "list" }\nvariable "\\u0063" { type = map }\nx { type = "map" }\n',
  "a = [[{\nb = 1\n}, {\nc = (\n2)\n}]\n]\nlonger = {}\nb {}\nc { d = 1 }\n",
  "a = <<EOT\n  ${ b }  %{ for x in y ~}\n ${x} %{ endfor }\nEOT\nlonger = 1\nb = f(<<-X\n   y\n   X\n, 2)\nc = 1\n",
];

needs("tofu")("compared with tofu fmt", () => {
  test("the output is the same, byte for byte", async () => {
    const files = Object.fromEntries(CASES.map((text, index) => [`case${index}.tf`, text]));
    const [ours, theirs] = [await project(files), await project(files)];
    const [listed, expected] = await Promise.all([ours.ok("fmt"), theirs.stock("tofu", "fmt")]);
    expect(expected.stderr).toBe("");
    for (const name of Object.keys(files)) expect(ours.read(name), name).toBe(theirs.read(name));
    expect(listed.stdout).toBe(expected.stdout);
  });

  test.for([
    "-check",
    "-check -list=false",
    "-check -recursive -diff",
    "-write=false sub tidy.tf",
    "-write=false -list=false messy.tf",
    "-check tidy.tf",
    "-",
    "-check -",
    "none.tf",
    "data.tf.json",
    "-check .broken",
  ])("fmt %s prints and exits alike", async (flags) => {
    const folder = await project({
      "messy.tf": `a=1\n${"\n# filler\n".repeat(5)}b  =  2`,
      "tidy.tf": "a = 1\n",
      "sub/x.tfvars": "a=1\n",
      "data.tf.json": "{ }",
      ".broken/main.tf": "a = \n",
    });
    const options = { input: "x=[ 1 ]\n" };
    const [ours, theirs] = await Promise.all([
      folder.run(`fmt ${flags}`, options),
      folder.stock("tofu", `fmt ${flags}`, options),
    ]);
    expect([ours.code, ours.stdout]).toEqual([theirs.code, theirs.stdout]);
  });
});

test("a comment between labels is kept", () => {
  expect(formatSource({ name: "a.tf", text: "a b /* c */ d {}\n" }, [])).toBe('a "b" /* c */ "d" {}\n');
});

test("a broken file is left alone, and the others keep their permissions", async () => {
  const folder = await project({ "a.tf": "a   = (\n", "b.tf": "#!x\nb=1\n" });
  const result = await folder.run("fmt");
  expect([result.code, result.stdout]).toEqual([2, "b.tf\n"]);
  expect(result.stderr).toContain("a.tf line");
  expect([folder.read("a.tf"), folder.read("b.tf")]).toEqual(["a   = (\n", "#!x\nb = 1\n"]);
  expect(statSync(folder.path("b.tf")).mode & 0o100).toBe(0o100);
});
