import { posix } from "node:path";

/** `subdirectory` is what follows `//`, or empty. */
export type ModuleSource =
  | { readonly kind: "local"; readonly path: string }
  | {
      readonly kind: "registry";
      /** Undefined for the public registry. */
      readonly host: string | undefined;
      /** Namespace, name and target system. */
      readonly path: readonly string[];
      readonly subdirectory: string;
    }
  | RemoteSource;

export interface RemoteSource {
  readonly kind: "git" | "http" | "file";
  /** Set for an archive that a registry serves itself, with the host whose token it asks for, if it does. */
  readonly direct?: { readonly credentialsOf: string | undefined } | undefined;
  /** A URL, with its query. */
  readonly address: string;
  readonly subdirectory: string;
}

const NAME = "[0-9A-Za-z](?:[\\w-]{0,62}[0-9A-Za-z])?";
const REGISTRY = new RegExp(`^(?:([^/:@?]+\\.[^/:@?]+(?::\\d+)?)/)?(${NAME})/(${NAME})/([0-9a-z]{1,64})$`);
const GIT_HOSTS = /^(github\.com|bitbucket\.org)\/([^/]+)\/([^/]+)\/?(.*)$/;
const SCP_STYLE = /^([\w.-]+)@([^:/]+):\/?(.+)$/;

const UNSUPPORTED: readonly (readonly [RegExp, string])[] = [
  [/^hg::/, "Mercurial repositories"],
  [/^s3::|^s3:\/\/|^[^:/]*\.amazonaws\.com\//, "S3 buckets"],
  [/^gcs::|^[^:/]*googleapis\.com\//, "GCS buckets"],
  [/^oci:/, "OCI registries"],
];

/** Throws an Error that says what is wrong with it. */
export function parseModuleSource(text: string): ModuleSource {
  if (/^\.\.?[/\\]/.test(text)) return { kind: "local", path: posix.normalize(text.replaceAll("\\", "/")) };
  const [, unsupported] = UNSUPPORTED.find(([pattern]) => pattern.test(text)) ?? [];
  if (unsupported) {
    throw new Error(
      `modules from ${unsupported} are not supported. Use a registry, git, an HTTP archive or a local path`,
    );
  }
  const [, forced, rest = "", query = ""] = /^(?:(\w+)::)?([^?]*)(\?.*)?$/s.exec(text) ?? [];
  const split = rest.indexOf("//", rest.includes("://") ? rest.indexOf("://") + 3 : 0);
  const address = split < 0 ? rest : rest.slice(0, split);
  const subdirectory = joinSubdirectories(split < 0 ? "" : rest.slice(split + 2));
  const hosted = GIT_HOSTS.exec(address);
  if (hosted) {
    const [, host, owner, name = "", inner = ""] = hosted;
    const url = `https://${host}/${owner}/${name.replace(/\.git$/, "")}.git${query}`;
    return { kind: "git", address: url, subdirectory: joinSubdirectories(inner, subdirectory) };
  }
  const registry = forced || query ? undefined : REGISTRY.exec(address);
  if (registry) return { kind: "registry", host: registry[1]?.toLowerCase(), path: registry.slice(2), subdirectory };
  const [, user, host, path] = SCP_STYLE.exec(address) ?? [];
  const scp = user === "git" || (user && forced === "git") ? `ssh://${user}@${host}/${path}` : undefined;
  const url = scp ?? (address.startsWith("/") ? `file://${address}` : address);
  const kind = (scp ? "git" : (forced ?? /^(\w+):\/\//.exec(url)?.[1]))?.replace(/^https$/, "http");
  // Git hands a scheme that it does not know, as in codecommit::eu-west-1://repo, to the helper git-remote-SCHEME.
  const schemes = forced === "git" ? /^[a-z][a-z\d+.-]*:/i : /^(https?|ssh|git|file):\/\//;
  if ((kind === "git" || kind === "http" || kind === "file") && schemes.test(url)) {
    return { kind, address: url + query, subdirectory };
  }
  if (kind && kind !== "git") throw new Error(`"${kind}" is not a supported kind of module source`);
  throw new Error('it is not a registry address, a git or HTTP URL, or a local path, which starts with "./" or "../"');
}

export function joinSubdirectories(...parts: string[]): string {
  const path = posix.join(".", ...parts).replace(/\/$/, "");
  if (path === ".." || path.startsWith("../")) throw new Error(`its subdirectory "${path}" leads out of the package`);
  return path === "." ? "" : path;
}

/**
 * As modules.json records it. An address in the public registry stays without a host, so that each stock tool
 * reads it as its own registry's.
 */
export function formatModuleSource(source: ModuleSource): string {
  if (source.kind === "local") {
    const path = source.path.replace(/\/$/, "");
    return path === "." || path === ".." ? `${path}/` : path.startsWith("../") ? path : `./${path}`;
  }
  const subdirectory = source.subdirectory && `//${source.subdirectory}`;
  if (source.kind === "registry")
    return [...(source.host ? [source.host] : []), ...source.path].join("/") + subdirectory;
  const address = source.address.replace(/\?|$/, (mark) => subdirectory + mark);
  return source.kind === "git" ? `git::${address}` : address;
}

/** For messages: without passwords, keys and signatures. */
export function redactAddresses(text: string): string {
  return text
    .replace(/(https?:\/\/)[^/@\s]+@/g, "$1redacted@")
    .replace(/([?&](?!(?:ref|depth|archive)=)[\w.-]+=)[^&\s"]+/g, "$1redacted");
}
