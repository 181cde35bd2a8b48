import { fail } from "../../diagnostics/diagnostic.ts";
import { stringValue } from "../../values/construct.ts";
import { STRING } from "../../values/type.ts";
import { type FunctionDefinition, FunctionError } from "../function.ts";
import { integerAt, textAt } from "./arguments.ts";
import { base64Argument } from "./bytes.ts";
import { fileFunction, readInChunks } from "./file-reading.ts";
import { library } from "./libraries.ts";
import { decryptRsa } from "./rsa.ts";
import { type Family, number, text, textFunction } from "./signature.ts";

type Algorithm = "md5" | "sha1" | "sha256" | "sha512";
type Notation = "hex" | "base64";

const UUID_NAMESPACES: ReadonlyMap<string, string> = new Map([
  ["dns", "6ba7b810-9dad-11d1-80b4-00c04fd430c8"],
  ["url", "6ba7b811-9dad-11d1-80b4-00c04fd430c8"],
  ["oid", "6ba7b812-9dad-11d1-80b4-00c04fd430c8"],
  ["x500", "6ba7b814-9dad-11d1-80b4-00c04fd430c8"],
]);
const BCRYPT = { defaultCost: 10, minCost: 4, maxCost: 31, maxBytes: 72 };

export const CRYPTO_FUNCTIONS: Family = {
  md5: textHash("md5", "hex"),
  sha1: textHash("sha1", "hex"),
  sha256: textHash("sha256", "hex"),
  sha512: textHash("sha512", "hex"),
  base64sha256: textHash("sha256", "base64"),
  base64sha512: textHash("sha512", "base64"),
  filemd5: fileHash("md5", "hex"),
  filesha1: fileHash("sha1", "hex"),
  filesha256: fileHash("sha256", "hex"),
  filesha512: fileHash("sha512", "hex"),
  filebase64sha256: fileHash("sha256", "base64"),
  filebase64sha512: fileHash("sha512", "base64"),
  uuid: { ...textFunction([], () => library("node:crypto").randomUUID()), impure: true },
  uuidv5: textFunction(["namespace", "name"], uuidV5),
  rsadecrypt: textFunction(["ciphertext", "privatekey"], (ciphertext, key) =>
    decryptRsa(base64Argument(ciphertext, 0), key).toString(),
  ),
  bcrypt: {
    parameters: [text("str")],
    variadic: number("cost"),
    returns: STRING,
    neverNull: true,
    impure: true,
    call(args) {
      if (args.length > 2) throw new FunctionError("only one cost is allowed", 2);
      return stringValue(bcrypt(textAt(args, 0), args.length > 1 ? integerAt(args, 1) : BCRYPT.defaultCost));
    },
  },
};

function digest(algorithm: Algorithm, data: string | Uint8Array): Buffer {
  return library("node:crypto").createHash(algorithm).update(data).digest();
}

function textHash(algorithm: Algorithm, notation: Notation): FunctionDefinition {
  return textFunction(["str"], (subject) => digest(algorithm, subject).toString(notation));
}

function fileHash(algorithm: Algorithm, notation: Notation): FunctionDefinition {
  return fileFunction(
    STRING,
    (path, files) => {
      const hash = library("node:crypto").createHash(algorithm);
      readInChunks(path, files, (chunk) => hash.update(chunk));
      return stringValue(hash.digest(notation));
    },
    { marksUnknown: true },
  );
}

function uuidV5(namespace: string, name: string): string {
  const given = UUID_NAMESPACES.get(namespace) ?? namespace;
  const bare = given.length === 38 ? given.slice(1, -1) : given.replace(/^urn:uuid:(?=.{36}$)/i, "");
  if (!/^(?:[\da-f]{32}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i.test(bare)) {
    throw new FunctionError('must be "dns", "url", "oid", "x500" or a UUID', 0);
  }
  const bytes = digest("sha1", Buffer.concat([Buffer.from(bare.replaceAll("-", ""), "hex"), Buffer.from(name)]));
  bytes[6] = (bytes.readUInt8(6) & 0x0f) | 0x50;
  bytes[8] = (bytes.readUInt8(8) & 0x3f) | 0x80;
  return bytes.toString("hex", 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function bcrypt(password: string, cost: number): string {
  if (cost > BCRYPT.maxCost) throw new FunctionError(`must be at most ${BCRYPT.maxCost}`, 1);
  if (Buffer.byteLength(password) > BCRYPT.maxBytes) {
    throw new FunctionError(`must be at most ${BCRYPT.maxBytes} bytes long`, 0);
  }
  const { genSaltSync, hashSync } = library("bcryptjs");
  // Go writes the "2a" variant, which is the same hash at these lengths.
  const salt = genSaltSync(cost < BCRYPT.minCost ? BCRYPT.defaultCost : cost).replace("$2b$", "$2a$");
  return interruptible("bcrypt", () => hashSync(password, salt));
}

/** Each step of bcrypt's cost doubles its time, up to days, and no signal handler runs while JavaScript is busy. */
function interruptible<T>(name: string, work: () => T): T {
  try {
    return library("node:vm").runInNewContext("work()", { work }, { breakOnSigint: true });
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_INTERRUPTED") throw cause;
    // The signal was used up on stopping the work. Whoever listens for it must still hear it.
    process.kill(process.pid, "SIGINT");
    // Not a FunctionError, which `try` would turn into its fallback.
    return fail("Interrupted", `${name} was stopped before it had a result.`);
  }
}
