import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { project, STEMFORM } from "../rig/project.ts";

const latin1 = (text: string) => Buffer.from(text, "latin1");
/** Latin-1, then a valid character of four bytes, an encoded surrogate and a sequence that is cut short. */
const file = (gap: string) =>
  latin1(`# Ren\xe9 \xf0\x90\x82\x80 \xed\xb2\x80 \xc3\noutput "a" {\n  value${gap}= "\xc3\xa9" /* \xff */\n}\n`);

test("a comment may hold any bytes, and fmt keeps them", async () => {
  const site = await project({ "main.tf": file("   ") });
  await site.ok("plan -out=saved");
  await site.ok("apply saved");
  expect(await site.outputs()).toEqual({ a: "é" });
  await site.start("sh", ["-c", '"$0" "$1" fmt - <main.tf >filtered', process.execPath, STEMFORM]).result;
  await site.ok("fmt");
  for (const name of ["main.tf", "filtered"]) expect(readFileSync(site.path(name))).toEqual(file(" "));
  await site.ok("fmt -upgrade -check");
});

test.each(['a = "# \xe9"', "a = <<E\n# \xe9\nE", "\xe9 = 1"])("elsewhere they are refused: %j", async (line) => {
  const site = await project({ "main.tf": latin1(`# \xe9\nlocals {\n${line}\n}\n`) });
  expect((await site.run("validate")).stderr).toMatch(/Invalid character encoding[\s\S]*main\.tf line [34]/);
});

test("an upgrade that would move such a comment past other accents leaves the file as it is", async () => {
  const text = latin1('locals {\n  a = ["x", # \xe9\n  ]\n  b = "\xc3\xa9"\n  a = ["y"]\n}\n');
  const site = await project({ "main.tf": text });
  expect(await site.run("fmt -upgrade")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Save it as UTF-8"),
  });
  expect(readFileSync(site.path("main.tf"))).toEqual(text);
});
