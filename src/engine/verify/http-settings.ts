import { type Arguments, textMap } from "../hosts/arguments.ts";
import type { Probe } from "../ports/transport.ts";

const HEADER_NAME = /^[!#$%&'*+.^_`|~\w-]+$/;
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;
const PEM_LABELS = { ca_cert_pem: "CERTIFICATE", client_cert_pem: "CERTIFICATE", client_key_pem: "PRIVATE KEY" };

/** Checks the headers and the certificates of an `http` block. */
export function checkHttpSettings(http: Arguments): void {
  for (const [name, value] of textMap(http.entries("headers"))) {
    const shown = http.get("headers").marks ? "one of them" : JSON.stringify(name);
    if (!HEADER_NAME.test(name)) http.refuse("headers", `A header's name has no spaces or colons, unlike ${shown}.`);
    else if (!HEADER_VALUE.test(value))
      http.refuse(
        "headers",
        `The value of ${shown} must be one line of Latin-1 text. trimspace() removes a final newline.`,
      );
  }
  for (const [name, label] of Object.entries(PEM_LABELS)) {
    if (http.text(name)?.includes(`${label}-----`) === false)
      http.refuse(name, `It must be a ${label.toLowerCase()} in PEM. To read one from a path, use file().`);
  }
  const [one] = http.given(["client_cert_pem", "client_key_pem"]);
  if (one && !(http.has("client_cert_pem") && http.has("client_key_pem")))
    http.refuse(one, '"client_cert_pem" and "client_key_pem" go together. Set both.', "Missing required argument");
}

export function httpSettings(http: Arguments): Pick<Extract<Probe, { kind: "http" }>, "headers" | "tls"> {
  return {
    headers: textMap(http.entries("headers")),
    tls: { ca: http.text("ca_cert_pem"), cert: http.text("client_cert_pem"), key: http.text("client_key_pem") },
  };
}

/** Headers and a key may be credentials even where nothing marks them, so a check with either is not kept in state. */
export function hasCredentials(check: Arguments): boolean {
  return ["headers", "client_key_pem"].some((name) => check.block("http")?.has(name));
}
