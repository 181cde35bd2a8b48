import type { AnyKeyPacket, Config, Key, SignaturePacket } from "openpgp";
import { messageOf } from "../../diagnostics/diagnostic.ts";

type OpenPgp = typeof import("openpgp");

/** Publishers' keys are often older than the library's defaults allow: DSA, RSA-1024, SHA-1, or without usage flags. */
function acceptingOldKeys({ config, enums }: OpenPgp): Config {
  return {
    ...config,
    minRSABits: 1024,
    rejectPublicKeyAlgorithms: new Set([enums.publicKey.elgamal]),
    rejectMessageHashAlgorithms: config.rejectHashAlgorithms,
    allowMissingKeyFlags: true,
  };
}

/** To the library, a null date means that no date is checked. */
const ANY_TIME = null as unknown as Date;

/**
 * The ID of the key that made a detached OpenPGP signature. As in the stock tools, a key's dates do not count, since
 * releases outlive the keys that signed them. A revoked key fails, whenever and why it was revoked.
 */
export async function verifySignature(
  document: Uint8Array,
  signatureBytes: Uint8Array,
  armoredKeys: readonly string[],
  { refuseExpired = false } = {},
): Promise<string> {
  const openpgp = await import("openpgp");
  const config = acceptingOldKeys(openpgp);
  const { packets: signatures } = await openpgp.readSignature({ binarySignature: signatureBytes }).catch(() => {
    throw new Error("the signature of its checksums is not an OpenPGP signature");
  });
  const [content] = (await openpgp.createMessage({ binary: document })).packets;
  const keyrings = armoredKeys.map((armored) =>
    openpgp.readKeys({ armoredKeys: armored, config }).catch((): Key[] => []),
  );
  const keys = (await Promise.all(keyrings)).flat();
  const { binary, text } = openpgp.enums.signature;

  async function signs(signature: SignaturePacket, key: AnyKeyPacket): Promise<boolean> {
    const type = signature.signatureType;
    if (!content || (type !== binary && type !== text)) return false;
    return signature.verify(key, type, content, ANY_TIME, true, config).then(
      () => true,
      () => false,
    );
  }

  let problem = "its checksums are not signed by any key that the registry lists for it";
  for (const signature of signatures) {
    for (const key of keys) {
      const [signer] = key.getKeys(signature.issuerKeyID);
      if (!signer || !(await signs(signature, signer.keyPacket))) continue;
      const id = key.getKeyID().toHex().toUpperCase();
      try {
        await key.getSigningKey(signature.issuerKeyID, refuseExpired ? new Date() : ANY_TIME, undefined, config);
        return id;
      } catch (cause) {
        problem = `its checksums are signed by the key ${id}, which cannot be trusted (${messageOf(cause)})`;
      }
    }
  }
  throw new Error(problem);
}
