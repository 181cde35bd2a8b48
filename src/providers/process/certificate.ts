// Node can read certificates but not make them, and a library for it would cost more than a plugin takes to start.
import { generateKeyPairSync, randomBytes, sign } from "node:crypto";

export interface Credentials {
  readonly key: string;
  readonly cert: string;
}

const OID = {
  commonName: "550403",
  keyUsage: "551d0f",
  alternativeName: "551d11",
  basicConstraints: "551d13",
  extendedKeyUsage: "551d25",
  serverAuth: "2b06010505070301",
  clientAuth: "2b06010505070302",
  ecdsaWithSha256: "2a8648ce3d040302",
};

const DAY_MS = 86_400_000;

/** One DER element. */
function element(tag: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  const size = body.length;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.from([tag, ...length]), body]);
}

const sequence = (...parts: Buffer[]): Buffer => element(0x30, ...parts);
const oid = (hex: string): Buffer => element(0x06, Buffer.from(hex, "hex"));
const integer = (...bytes: number[]): Buffer => element(0x02, Buffer.from(bytes));
const bits = (unused: number, bytes: Buffer): Buffer => element(0x03, Buffer.from([unused]), bytes);
const extension = (id: string, value: Buffer): Buffer => sequence(oid(id), element(0x04, value));

function time(milliseconds: number): Buffer {
  return element(0x18, Buffer.from(new Date(milliseconds).toISOString().replace(/[-:T]|\.\d+/g, "")));
}

/** A new key, and a certificate for "localhost" that is its own authority. */
export function selfSignedCredentials(): Credentials {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "prime256v1" });
  const host = Buffer.from("localhost");
  const name = sequence(element(0x31, sequence(oid(OID.commonName), element(0x0c, host))));
  const algorithm = sequence(oid(OID.ecdsaWithSha256));
  const signingAndIssuing = bits(2, Buffer.from([0x84]));
  const extensions = sequence(
    extension(OID.keyUsage, signingAndIssuing),
    extension(OID.extendedKeyUsage, sequence(oid(OID.clientAuth), oid(OID.serverAuth))),
    extension(OID.basicConstraints, sequence(element(0x01, Buffer.from([0xff])))),
    extension(OID.alternativeName, sequence(element(0x82, host))),
  );
  const body = sequence(
    element(0xa0, integer(2)),
    integer(1, ...randomBytes(15)),
    algorithm,
    name,
    sequence(time(Date.now() - DAY_MS), time(Date.now() + 365 * DAY_MS)),
    name,
    publicKey.export({ type: "spki", format: "der" }),
    element(0xa3, extensions),
  );
  const certificate = sequence(body, algorithm, bits(0, sign("sha256", body, privateKey)));
  return { key: privateKey.export({ type: "pkcs8", format: "pem" }).toString(), cert: certificatePem(certificate) };
}

function certificatePem(der: Buffer): string {
  const lines = der.toString("base64").match(/.{1,64}/g) ?? [];
  return ["-----BEGIN CERTIFICATE-----", ...lines, "-----END CERTIFICATE-----", ""].join("\n");
}
