import { execFileSync } from "node:child_process";
import { project } from "./project.ts";

/** A new certificate authority, and a server certificate from it for loopback and for `names`. */
export async function newAuthority(...names: string[]) {
  const folder = await project({ "authorities/notes.txt": "not a certificate" });
  const make = (line: string) => {
    const common = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2";
    execFileSync("openssl", `${common} ${line}`.split(" "), { cwd: folder.dir, stdio: "pipe" });
  };
  const subjects = ["IP:127.0.0.1", ...["localhost", ...names].map((name) => `DNS:${name}`)].join(",");
  make("-subj /CN=Company -keyout authority.key -out authorities/company.pem");
  make(
    `-subj /CN=server -CA authorities/company.pem -CAkey authority.key -keyout server.key -out server.pem -addext basicConstraints=CA:FALSE -addext subjectAltName=${subjects}`,
  );
  return {
    /** For SSL_CERT_FILE. */
    file: folder.path("authorities/company.pem"),
    /** For SSL_CERT_DIR. */
    folder: folder.path("authorities"),
    server: { key: folder.read("server.key"), cert: folder.read("server.pem") },
  };
}

export type Authority = Awaited<ReturnType<typeof newAuthority>>;
