import type { KeyObject } from "node:crypto";
import { FunctionError } from "../function.ts";
import { library } from "./libraries.ts";

const OPENSSH_MAGIC = "openssh-key-v1\0";
const MIN_PADDING_END = 10;

/** PKCS #1 v1.5. Node refuses to remove that padding itself, so it is removed here. */
export function decryptRsa(ciphertext: Buffer, privateKey: string): Buffer {
  const key = parseKey(privateKey);
  const { constants, privateDecrypt } = library("node:crypto");
  const failure = new FunctionError("the ciphertext was not encrypted for this key");
  let block: Buffer;
  try {
    block = privateDecrypt({ key, padding: constants.RSA_NO_PADDING }, ciphertext);
  } catch {
    throw failure;
  }
  const paddingEnd = block.indexOf(0, 2);
  if (block[0] !== 0 || block[1] !== 2 || paddingEnd < MIN_PADDING_END) throw failure;
  return block.subarray(paddingEnd + 1);
}

function parseKey(text: string): KeyObject {
  const { createPrivateKey } = library("node:crypto");
  const openssh = /-----BEGIN OPENSSH PRIVATE KEY-----([^-]*)-----END/.exec(text)?.[1];
  let key: KeyObject | undefined;
  try {
    key = openssh
      ? createPrivateKey({ key: opensshToJwk(Buffer.from(openssh, "base64")), format: "jwk" })
      : createPrivateKey({ key: text, passphrase: "" });
  } catch {
    key = undefined;
  }
  if (key?.asymmetricKeyType !== "rsa") {
    throw new FunctionError("must be an RSA private key without a passphrase, in PEM or OpenSSH format", 1);
  }
  return key;
}

function opensshToJwk(blob: Buffer): Record<string, string> {
  let at = OPENSSH_MAGIC.length;
  const field = (): Buffer => {
    const start = at + 4;
    at = start + blob.readUInt32BE(at);
    return blob.subarray(start, at);
  };
  const integer = (): bigint => BigInt(`0x${field().toString("hex")}`);
  const [cipher] = [field(), field(), field()];
  at += 4; // The number of keys.
  field(); // The public key.
  at += 12; // The length of the private part, and two check words.
  if (cipher.toString() !== "none" || field().toString() !== "ssh-rsa") return {};
  const [n, e, d, qi, p, q] = [integer(), integer(), integer(), integer(), integer(), integer()];
  const numbers = Object.entries({ n, e, d, qi, p, q, dp: d % (p - 1n), dq: d % (q - 1n) });
  return { kty: "RSA", ...Object.fromEntries(numbers.map(([name, value]) => [name, base64Url(value)])) };
}

function base64Url(integer: bigint): string {
  const hex = integer.toString(16);
  return Buffer.from(hex.length % 2 === 1 ? `0${hex}` : hex, "hex").toString("base64url");
}
