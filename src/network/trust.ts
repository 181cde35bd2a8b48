import { readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type ConnectionOptions, createSecureContext, rootCertificates, type SecureContext } from "node:tls";

/** Where Debian, Red Hat, SUSE, Alpine and macOS keep their authorities. */
const SYSTEM_FILES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const SYSTEM_FOLDERS = ["/etc/ssl/certs", "/etc/pki/tls/certs"];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** What a backend's arguments can say about its TLS connections. */
export interface TlsSettings {
  /** The only authorities to trust. */
  readonly ca?: string | Buffer | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  /** Where this is given, NODE_TLS_REJECT_UNAUTHORIZED has no say. */
  readonly insecure?: boolean;
}

/**
 * As in Go, the authorities of one file and of some folders: SSL_CERT_FILE replaces the system's file, and SSL_CERT_DIR
 * its folders. Node's own list stands in where the system's folders are empty, and NODE_EXTRA_CA_CERTS adds to all.
 */
export function trustedAuthorities({ SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS }: NodeJS.ProcessEnv): string[] {
  const files = (SSL_CERT_FILE ? [SSL_CERT_FILE] : SYSTEM_FILES).map(certificatesIn);
  const inFile = files.find((certificates) => certificates.length > 0) ?? [];
  const inFolders = (SSL_CERT_DIR ? SSL_CERT_DIR.split(delimiter) : SYSTEM_FOLDERS).flatMap(certificatesUnder);
  const standIns = SSL_CERT_DIR || inFolders.length > 0 ? [] : rootCertificates;
  const extra = NODE_EXTRA_CA_CERTS ? certificatesIn(NODE_EXTRA_CA_CERTS) : [];
  return [...new Set([...inFile, ...inFolders, ...standIns, ...extra])];
}

/** What to do about a certificate that is not trusted. A mistyped path is passed over in silence until then. */
export function trustAdvice({ SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS }: NodeJS.ProcessEnv): string {
  const empty = (name: string, path: string): string => `${name} names ${path}, where no PEM certificate can be read`;
  for (const [name, path] of Object.entries({ SSL_CERT_FILE, NODE_EXTRA_CA_CERTS })) {
    if (path && certificatesIn(path).length === 0) return empty(name, path);
  }
  if (SSL_CERT_DIR && SSL_CERT_DIR.split(delimiter).flatMap(certificatesUnder).length === 0) {
    return empty("SSL_CERT_DIR", SSL_CERT_DIR);
  }
  return "If its authority is your own, add that to the system's, or name it in SSL_CERT_FILE";
}

/** The options of `tls.connect` that decide whom to trust, and who we are. */
export function tlsOptions(
  environment: NodeJS.ProcessEnv,
  { ca, cert, key, insecure }: TlsSettings = {},
): Pick<ConnectionOptions, "secureContext" | "rejectUnauthorized"> {
  if (insecure) return { secureContext: createSecureContext({ ca: [], cert, key }), rejectUnauthorized: false };
  const secureContext =
    ca || cert
      ? createSecureContext({ ca: ca ?? trustedAuthorities(environment), cert, key })
      : sharedContext(environment);
  return insecure === undefined ? { secureContext } : { secureContext, rejectUnauthorized: true };
}

// Parsing a system's authorities takes tens of milliseconds, and a check may connect every second.
const contexts = new WeakMap<NodeJS.ProcessEnv, { readonly sources: string; readonly context: SecureContext }>();

function sharedContext(environment: NodeJS.ProcessEnv): SecureContext {
  const authorities = trustedAuthorities(environment);
  const sources = authorities.join("");
  const known = contexts.get(environment);
  if (known?.sources === sources) return known.context;
  const context = createSecureContext({ ca: authorities });
  contexts.set(environment, { sources, context });
  return context;
}

/** Like Go, this passes over what cannot be read: most of the usual places do not exist on any one system. */
function certificatesIn(path: string): string[] {
  try {
    return readFileSync(path, "latin1").match(CERTIFICATE) ?? [];
  } catch {
    return [];
  }
}

function certificatesUnder(folder: string): string[] {
  try {
    return readdirSync(folder).flatMap((name) => certificatesIn(join(folder, name)));
  } catch {
    return [];
  }
}
