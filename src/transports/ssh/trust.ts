import { createHmac } from "node:crypto";
import { ConnectError } from "../../engine/ports/transport.ts";
import { describeKey, findPublicKeys } from "./keys.ts";

/** Which keys a host may show. With neither keys nor authorities, any. */
export interface Trust {
  readonly keys: readonly string[];
  /** Keys that may have signed the host's certificate. */
  readonly authorities: readonly string[];
  readonly revoked: readonly string[];
  /** The argument that says so. Undefined for a key that was merely seen before. */
  readonly setting: string | undefined;
}

const ALGORITHMS = new Map([
  ["ssh-ed25519", ["ssh-ed25519"]],
  ["ecdsa-sha2-nistp256", ["ecdsa-sha2-nistp256"]],
  ["ecdsa-sha2-nistp384", ["ecdsa-sha2-nistp384"]],
  ["ecdsa-sha2-nistp521", ["ecdsa-sha2-nistp521"]],
  ["ssh-rsa", ["rsa-sha2-512", "rsa-sha2-256", "ssh-rsa"]],
  ["ssh-dss", ["ssh-dss"]],
]);

export function seenBefore(key: string | undefined): Trust {
  return { keys: findPublicKeys(key ?? ""), authorities: [], revoked: [], setting: undefined };
}

/** As in Terraform, the key may be the host's own or its certificate authority's. */
export function pinned(text: string, setting: string): Trust {
  const keys = findPublicKeys(text);
  if (keys.length > 0) return { keys, authorities: keys, revoked: [], setting };
  throw new ConnectError("settings", `${setting} is not a public key. It should look like "ssh-ed25519 AAAA..."`);
}

/** What a `known_hosts` file says of a host, or undefined if it does not list it. */
export function listed(file: string, name: string, port: number): Trust | undefined {
  const host = (port === 22 ? name : `[${name}]:${port}`).toLowerCase();
  const found: Record<"keys" | "authorities" | "revoked", string[]> = { keys: [], authorities: [], revoked: [] };
  for (const line of file.split("\n")) {
    const [, marker, patterns, rest] = /^\s*(?:@(\S+)\s+)?([^#\s]\S*)\s(.*)/.exec(line) ?? [];
    if (patterns === undefined || !matches(patterns, host)) continue;
    const kind = marker === undefined ? "keys" : marker === "cert-authority" ? "authorities" : "revoked";
    found[kind].push(...findPublicKeys(rest ?? "").slice(0, 1));
  }
  return found.keys.length + found.authorities.length > 0 ? { ...found, setting: "known_hosts_file" } : undefined;
}

function matches(patterns: string, host: string): boolean {
  const [, salt, hash] = /^\|1\|(.+)\|(.+)$/.exec(patterns) ?? [];
  if (salt) return createHmac("sha1", Buffer.from(salt, "base64")).update(host).digest("base64") === hash;
  const hits = patterns.split(",").filter((pattern) => {
    const literal = pattern.replace(/^!/, "").replace(/[\\^$.+()[\]{}|]/g, "\\$&");
    return new RegExp(`^${literal.replaceAll("*", ".*").replaceAll("?", ".")}$`, "i").test(host);
  });
  return hits.length > 0 && !hits.some((pattern) => pattern.startsWith("!"));
}

export function trustsAny(trust: Trust): boolean {
  return trust.keys.length + trust.authorities.length === 0;
}

export function accepts(trust: Trust, key: string): boolean {
  return trustsAny(trust) || (trust.keys.includes(key) && !trust.revoked.includes(key));
}

/** The expected types first, so that a host with several keys shows the one that is known. */
export function keyAlgorithms(trust: Trust): string[] {
  const expected = trust.keys.flatMap((key) => ALGORITHMS.get(key.split(" ")[0] ?? "") ?? []);
  return [...new Set([...expected, ...[...ALGORITHMS.values()].flat()])];
}

export function wrongKey(trust: Trust, address: string, shown: string | undefined): ConnectError {
  const expected = [...new Set([...trust.keys, ...trust.authorities])].map(describeKey).join(" or ");
  const actual = shown === undefined ? "another key" : describeKey(shown);
  if (trust.setting === undefined) {
    return new ConnectError(
      "changed-key",
      `the host key of ${address} has changed: it was ${expected}, and is now ${actual}`,
    );
  }
  const why = shown !== undefined && trust.revoked.includes(shown) ? "revokes it" : `expects ${expected}`;
  return new ConnectError("host-key", `${address} has the host key ${actual}, but ${trust.setting} ${why}`);
}
