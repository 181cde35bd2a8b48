/**
 * The ID of the key that made a detached OpenPGP signature. A key counts as it stood when it signed, since
 * releases outlive the keys that signed them.
 */
export async function verifySignature(
  document: Uint8Array,
  signatureBytes: Uint8Array,
  armoredKeys: readonly string[],
): Promise<string> {
  const openpgp = await import("openpgp");
  const signature = await openpgp.readSignature({ binarySignature: signatureBytes }).catch(() => {
    throw new Error("the signature of its checksums is not an OpenPGP signature");
  });
  for (const armoredKey of armoredKeys) {
    try {
      const [key, ...others] = await openpgp.readKeys({ armoredKeys: armoredKey });
      if (!key) continue;
      const { signatures } = await openpgp.verify({
        message: await openpgp.createMessage({ binary: document }),
        signature,
        verificationKeys: [key, ...others],
        // A key whose expiry was extended carries only self-signatures that are newer than what it signed.
        config: { allowInsecureVerificationWithReformattedKeys: true },
      });
      await Promise.any(signatures.map(({ verified }) => verified));
      return key.getKeyID().toHex().toUpperCase();
    } catch {
      // Another of the publisher's keys may have signed it.
    }
  }
  throw new Error("its checksums are not signed by any key that the registry lists for it");
}
