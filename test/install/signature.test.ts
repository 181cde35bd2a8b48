import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { project } from "../rig/project.ts";
import { signingKey, startRegistry } from "../rig/registry.ts";
import { needs, tool } from "../rig/tools.ts";

/** A key ring with one key, made in 2018. `gpg` runs in the year that it is given. */
async function publisher(algorithm: string, usage: string, expiry: string, ...options: string[]) {
  const home = await project();
  const env = { ...process.env, GNUPGHOME: home.dir };
  onTestFinished(() => void execFileSync("gpgconf", ["--kill", "gpg-agent"], { env }));
  const gpg = (year: number, args: string[], input: string | Buffer = "") => {
    const always = ["--batch", "--no-tty", "--passphrase=", "--pinentry-mode=loopback", "--allow-weak-key-signatures"];
    const time = `--faked-system-time=${year}0101T000000!`;
    return execFileSync("gpg", [...always, time, ...options, ...args], { env, input, stdio: "pipe" });
  };
  gpg(2018, ["--quick-generate-key", "Test", algorithm, usage, expiry]);
  const [, fingerprint] = /^fpr:+(\w+)/m.exec(gpg(2018, ["--list-keys", "--with-colons"]).toString());
  return { gpg, fingerprint, revocation: home.path(`openpgp-revocs.d/${fingerprint}.rev`) };
}

const SIGN = ["--detach-sign"];

const ACCEPTED = {
  "a subkey that has since expired": async (sums: string) => {
    const key = await publisher("ed25519", "cert", "2y");
    key.gpg(2018, ["--quick-add-key", key.fingerprint, "ed25519", "sign", "2y"]);
    return { key, signature: key.gpg(2019, SIGN, sums) };
  },
  "a key that was extended, and expired again": async (sums: string) => {
    const key = await publisher("ed25519", "sign", "2y");
    const signature = key.gpg(2019, SIGN, sums);
    key.gpg(2021, ["--quick-set-expire", key.fingerprint, "1y"]);
    return { key, signature };
  },
  "a key whose copy in the registry had expired before it signed": async (sums: string) => {
    const key = await publisher("ed25519", "sign", "1y");
    const armor = key.gpg(2018, ["--export", "--armor"]).toString();
    key.gpg(2020, ["--quick-set-expire", key.fingerprint, "never"]);
    return { key, armor, signature: key.gpg(2021, SIGN, sums) };
  },
  DSA: async (sums: string) => {
    const key = await publisher("dsa1024", "sign", "never");
    return { key, signature: key.gpg(2019, SIGN, sums) };
  },
  "RSA-1024 with SHA-1 throughout": async (sums: string) => {
    const key = await publisher("rsa1024", "sign", "never", "--digest-algo=SHA1", "--cert-digest-algo=SHA1");
    return { key, signature: key.gpg(2019, SIGN, sums) };
  },
};

const REFUSED = {
  "a revoked key": async (sums: string) => {
    const key = await publisher("ed25519", "sign", "2y");
    const signature = key.gpg(2019, SIGN, sums);
    key.gpg(2019, ["--import"], readFileSync(key.revocation, "utf8").replace(":-----BEGIN", "-----BEGIN"));
    return { key, signature };
  },
  "a subkey that was retired after it signed": async (sums: string) => {
    const key = await publisher("ed25519", "cert", "never");
    key.gpg(2018, ["--quick-add-key", key.fingerprint, "ed25519", "sign", "never"]);
    const signature = key.gpg(2019, SIGN, sums);
    key.gpg(2020, ["--command-fd=0", "--edit-key", key.fingerprint], "key 1\nrevkey\ny\n3\n\ny\nsave\n");
    return { key, signature };
  },
};

needs(
  "gpg",
  "zip",
  "tofu",
)("a provider signed by GnuPG", () => {
  let registry: Awaited<ReturnType<typeof startRegistry>>;
  let published = 0;
  beforeAll(async () => {
    registry = await startRegistry();
  });
  afterAll(() => registry.stop());

  async function release(sign) {
    const type = `widget${published++}`;
    const pages = await registry.publishProvider(`acme/${type}`, "1.0.0");
    const {
      key,
      signature,
      armor = key.gpg(2025, ["--export", "--armor"]).toString(),
    } = await sign(registry.pages.get(pages.sums));
    const keys = [(await signingKey()).armor, armor].map((ascii_armor) => ({ ascii_armor }));
    registry.pages.set(pages.signature, signature);
    registry.pages.set(pages.download, { ...pages.details, signing_keys: { gpg_public_keys: keys } });
    const source = `${registry.host}/acme/${type}`;
    const fresh = () =>
      registry.project({ "main.tf": `terraform {\n required_providers {\n w = { source = "${source}" }\n}\n}` });
    return {
      pages,
      id: key.fingerprint.slice(-16),
      init: async (env = {}) => (await fresh()).run("init", { env }),
      stockInit: async () => (await fresh()).start(tool("tofu"), ["init"], { input: "" }).result,
    };
  }

  test.each(Object.keys(ACCEPTED))("with %s installs, as in OpenTofu, unless the text was altered", async (name) => {
    const { pages, id, init, stockInit } = await release(ACCEPTED[name]);
    expect(await stockInit()).toMatchObject({ code: 0 });
    expect(await init()).toMatchObject({ code: 0, stdout: expect.stringContaining(`signed, key ID ${id}`) });
    const strict = await init({ OPENTOFU_ENFORCE_GPG_EXPIRATION: "true" });
    expect(strict.code).toBe(name.includes("expired") ? 1 : 0);
    registry.pages.set(pages.sums, `${registry.pages.get(pages.sums)}\n`);
    expect((await init()).stderr.replace(/[│\s]+/g, " ")).toContain("not signed by any key");
  });

  test.each(Object.keys(REFUSED))("with %s is refused, as in OpenTofu", async (name) => {
    const { init, stockInit } = await release(REFUSED[name]);
    expect(await stockInit()).toMatchObject({ code: 1 });
    expect(await init()).toMatchObject({ code: 1, stderr: expect.stringContaining("revoked") });
  });
});
