import { execFileSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { verifySignature } from "../../src/install/providers/signature.ts";
import { project } from "../rig/project.ts";
import { signingKey } from "../rig/registry.ts";
import { needs } from "../rig/tools.ts";

needs("gpg")("signatures made by GnuPG", () => {
  test("an RSA subkey's signature holds after the key has expired, and only for its own text", async () => {
    const env = { ...process.env, GNUPGHOME: (await project()).dir };
    onTestFinished(() => void execFileSync("gpgconf", ["--kill", "gpg-agent"], { env }));
    const options = ["--batch", "--passphrase=", "--pinentry-mode=loopback", "--faked-system-time=20200101T000000!"];
    const gpg = (args: string[], input = "") =>
      execFileSync("gpg", [...options, ...args], { env, input, stdio: "pipe" });
    gpg(["--quick-generate-key", "Test", "rsa2048", "cert", "1y"]);
    const [, fingerprint] = /^fpr:+(\w+)/m.exec(gpg(["--list-keys", "--with-colons"]).toString());
    gpg(["--quick-add-key", fingerprint, "rsa2048", "sign", "1y"]);
    const signature = gpg(["--detach-sign"], "sums\n");
    const keys = ["not a key", (await signingKey()).armor, gpg(["--export", "--armor"]).toString()];

    expect(await verifySignature(Buffer.from("sums\n"), signature, keys)).toBe(fingerprint.slice(-16));
    await expect(verifySignature(Buffer.from("other\n"), signature, keys)).rejects.toThrow("not signed");
  });
});
