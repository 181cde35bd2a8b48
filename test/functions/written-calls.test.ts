import { constants, generateKeyPairSync, publicEncrypt } from "node:crypto";
import { readFileSync } from "node:fs";
import ssh2 from "ssh2";
import { expect, test } from "vitest";
import { needs } from "../rig/tools.ts";
import { differences, lines, literal } from "./oracle.ts";

const table = (name: string) => lines(readFileSync(new URL(`cases/${name}.txt`, import.meta.url), "utf8"));

const FILES = {
  "a.txt": "one\r\ntwo e\u0301\n",
  "bom.txt": "\ufeffmarked",
  "binary.bin": Buffer.from([0xff, 0, 0xc3]),
  "sub/b.txt": "",
  "sub/c.json": "",
  "sub/.hidden": "",
  "sub/[x].txt": "",
  "sub/é.txt": "",
  "sub/deep/d.txt": "",
  "sub/deep/er/e.txt": "",
  "hello.tpl": "Hello ${name}\r\n%{ for item in items ~}\n- ${item}\n%{ endfor ~}\n$${kept} \\n",
  "value.tpl": "${v}",
  "count.tpl": '%{ for more in n == 0 ? [] : [1] }${n} ${templatefile("count.tpl", { n = n - 1 })}%{ endfor }',
};

needs("tofu")("written calls give what OpenTofu gives", () => {
  test.each(["strings", "collections", "data", "files"])("%s", async (name) => {
    expect(await differences(table(name), { files: FILES })).toEqual([]);
  });

  test("every byte of the single-byte encodings", async () => {
    const names = [
      ...[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 13, 14, 15, 16].map((part) => `ISO-8859-${part}`),
      ...[874, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 1258].map((page) => `windows-${page}`),
      ...["437", "850", "852", "855", "00858", "860", "862", "863", "865", "866"].map((page) => `IBM${page}`),
      ...["KOI8-R", "KOI8-U", "macintosh", "US-ASCII"],
    ];
    const bytes = JSON.stringify(Array.from({ length: 128 }, (_, low) => Buffer.from([128 + low]).toString("base64")));
    const calls = names.map((name) => `join(" ", [for b in ${bytes} : try(textdecodebase64(b, "${name}"), "none")])`);
    expect(await differences(calls)).toEqual([]);
  });

  test("EBCDIC, and the encodings with shifts", async () => {
    const everyByte = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)).toString("base64");
    const pages = ["IBM037", "cp037", "IBM1047", "IBM01140"].flatMap((name) => [
      `base64encode(textdecodebase64("${everyByte}", "${name}"))`,
      `[for text in ["[a^1]", "€", "日"] : try(textencodebase64(text, "${name}"), "none")]`,
    ]);
    const shifting = ["ISO-2022-JP", "HZ-GB-2312"].flatMap((name) =>
      ["a", "日本", "a日本 b~c", "日~本", "ｶﾅa", "€"].flatMap((text) => [
        `textencodebase64("${text}", "${name}")`,
        `textdecodebase64(textencodebase64("${text}", "${name}"), "${name}")`,
      ]),
    );
    expect(await differences([...pages, ...shifting])).toEqual([]);
  });

  test("rsadecrypt, with each key format", async () => {
    const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
    const openssh = ssh2.utils.generateKeyPairSync("rsa", { bits: 1024 }).private;
    const keys = [
      privateKey.export({ type: "pkcs1", format: "pem" }),
      privateKey.export({ type: "pkcs8", format: "pem" }),
      privateKey.export({ type: "pkcs1", format: "pem", cipher: "aes-128-cbc", passphrase: "locked" }),
      openssh,
      ssh2.utils.generateKeyPairSync("ed25519").private,
      "not a key",
    ];
    const ciphertexts = [publicKey, ssh2.utils.parseKey(openssh).getPublicPEM()].map((key) =>
      publicEncrypt({ key, padding: constants.RSA_PKCS1_PADDING }, Buffer.from("pässword")).toString("base64"),
    );
    const calls = keys.flatMap((key) => [...ciphertexts, "!"].map((text) => `rsadecrypt("${text}", ${literal(key)})`));
    expect(await differences(calls)).toEqual([]);
  });
});

needs("terraform")("functions that only Terraform has", () => {
  test("give what Terraform gives", async () => {
    expect(await differences(table("terraform"), { stock: "terraform" })).toEqual([]);
  });
});
