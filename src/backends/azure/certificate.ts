import forge from "node-forge";
import { digest } from "../digest.ts";

/** The key in a .pfx file, and the thumbprint of its certificate. Node can use such a file only for TLS. */
export function openPfx(bytes: Buffer, password: string): { privateKey: string; thumbprintSha256: string } {
  const { asn1, pkcs12, pki } = forge;
  const archive = pkcs12.pkcs12FromAsn1(asn1.fromDer(bytes.toString("binary")), password);
  const bags = archive.safeContents.flatMap(({ safeBags }) => safeBags);
  const key = bags.find((bag) => bag.key)?.key;
  // The file may hold the authorities' certificates too.
  const certificate = bags.find(
    ({ cert }) => cert && key?.n.equals((cert.publicKey as forge.pki.rsa.PublicKey).n),
  )?.cert;
  if (!key || !certificate) throw new Error("it has no RSA key with its certificate");
  const der = Buffer.from(asn1.toDer(pki.certificateToAsn1(certificate)).getBytes(), "binary");
  return { privateKey: pki.privateKeyToPem(key), thumbprintSha256: digest("sha256", der, "hex") };
}
