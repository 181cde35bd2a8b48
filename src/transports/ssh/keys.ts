import { createHash, createPrivateKey, type KeyObject } from "node:crypto";
import ssh2, { type ParsedKey } from "ssh2";

const parsed = new Map<string, ParsedKey | Error>();

/** Cached, because a passphrase is made to be slow and hundreds of hosts share one key. */
export function parsePrivateKey(text: string, passphrase: string | undefined): ParsedKey | Error {
  const id = JSON.stringify([text, passphrase]);
  const key = parsed.get(id) ?? parse(tidyKey(text), passphrase);
  parsed.set(id, key);
  return key;
}

/** A key as OpenSSH reads it: without indentation, a BOM or CRLF, and not in PKCS #8. */
export function portableKey(text: string, passphrase: string | undefined): string {
  const tidy = tidyKey(text);
  if (!/^-----BEGIN (ENCRYPTED )?PRIVATE KEY/.test(tidy)) return tidy;
  const key = createPrivateKey({ key: tidy, passphrase: passphrase ?? "" });
  if (key.asymmetricKeyType === "ed25519") return openSshEd25519(key);
  return key.export({ format: "pem", type: key.asymmetricKeyType === "ec" ? "sec1" : "pkcs1" }).toString();
}

function tidyKey(text: string): string {
  return `${text.trim().replace(/^[ \t]+|\r/gm, "")}\n`;
}

function parse(text: string, passphrase: string | undefined): ParsedKey | Error {
  const locked = new Error(passphrase ? "its passphrase is wrong" : "it is encrypted, and no passphrase is given");
  let result: ParsedKey | ParsedKey[] | Error;
  try {
    result = ssh2.utils.parseKey(portableKey(text, passphrase), passphrase);
  } catch (error) {
    result = error instanceof Error ? error : locked;
  }
  const key = Array.isArray(result) ? result[0] : result;
  if (key && !(key instanceof Error)) return key.isPrivateKey() ? key : new Error("it is a public key");
  if (text.includes("ENCRYPTED") || /passphrase/i.test(key?.message ?? "")) return locked;
  if (!text.includes("PRIVATE KEY"))
    return new Error("it is not a key. It takes the key itself, such as file(PATH), not a path");
  return new Error("it is damaged, or of an unknown type");
}

function sshString(content: Buffer | string): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(Buffer.byteLength(content));
  return Buffer.concat([length, Buffer.from(content)]);
}

function openSshEd25519(key: KeyObject): string {
  const { d = "", x = "" } = key.export({ format: "jwk" });
  const point = Buffer.from(x, "base64url");
  const publicPart = Buffer.concat([sshString("ssh-ed25519"), sshString(point)]);
  const secret = sshString(Buffer.concat([Buffer.from(d, "base64url"), point]));
  const checkWords = Buffer.alloc(8);
  const body = Buffer.concat([checkWords, publicPart, secret, sshString("")]);
  const padding = Buffer.from([1, 2, 3, 4, 5, 6, 7].slice(0, -body.length & 7));
  const file = Buffer.concat([
    Buffer.from("openssh-key-v1\0"),
    ...["none", "none", ""].map(sshString),
    Buffer.from([0, 0, 0, 1]),
    sshString(publicPart),
    sshString(Buffer.concat([body, padding])),
  ]);
  const label = "OPENSSH PRIVATE KEY";
  return `-----BEGIN ${label}-----\n${file.toString("base64").replace(/.{1,70}/g, "$&\n")}-----END ${label}-----\n`;
}

/** A public key's wire form, as `authorized_keys` writes it. */
export function publicKeyText(blob: Buffer): string {
  return `${blob.toString("latin1", 4, 4 + blob.readUInt32BE(0))} ${blob.toString("base64")}`;
}

/** The keys in a text, each as "TYPE BASE64", whatever host names or comments stand around them. */
export function findPublicKeys(text: string): string[] {
  return [...text.matchAll(/(?<!\S)((?:ssh|ecdsa|sk)-\S+)[ \t]+(AAAA[A-Za-z0-9+/]+=*)/g)]
    .map(([, type, data]) => `${type} ${data}`)
    .filter((key) => blobOf(key).length > 8 && publicKeyText(blobOf(key)) === key);
}

export function describeKey(key: string): string {
  const digest = createHash("sha256").update(blobOf(key)).digest("base64");
  return `${key.split(" ")[0]} SHA256:${digest.replace(/=+$/, "")}`;
}

function blobOf(key: string): Buffer {
  return Buffer.from(key.split(" ")[1] ?? "", "base64");
}
