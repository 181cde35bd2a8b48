import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import { HttpClient } from "../../network/http.ts";
import type { Settings } from "../settings.ts";
import type { Profile } from "./profiles.ts";

/** A request as the AWS SDK has signed it. */
interface SignedRequest {
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly method: string;
  readonly path: string;
  readonly query?: Readonly<Record<string, string | string[] | null>>;
  readonly headers: Record<string, string>;
  readonly body?: string | Uint8Array;
}

export interface RequestHandler {
  handle(request: SignedRequest): Promise<{ response: unknown }>;
}

/** Sends the SDK's requests with Stemform's HTTP client. Retries are left to the SDK, which signs each try anew. */
export function requestHandler(settings: Settings, profile: Profile): RequestHandler {
  const proxies = ["http_proxy", "https_proxy", "no_proxy"].flatMap((name) => {
    const value = settings.text(name);
    return value ? [[name.toUpperCase(), value]] : [];
  });
  const http = new HttpClient(
    { ...settings.environment, ...Object.fromEntries(proxies) },
    { tls: { ca: caBundle(settings, profile), insecure: settings.flag("insecure") } },
  );
  return {
    async handle({ protocol, hostname, port, method, path, query = {}, headers, body }) {
      const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ""}`);
      const pairs = Object.entries(query).flatMap(([name, values]) =>
        [values].flat().map((value) => `${encodeURIComponent(name)}=${encodeURIComponent(value ?? "")}`),
      );
      const rawPath = pairs.length > 0 ? `${path}?${pairs.join("&")}` : path;
      const reply = await http.fetch({ url, rawPath, method, headers, body, finalStatus: "any" });
      const stream = Readable.from([reply.body], { objectMode: false });
      return { response: { statusCode: reply.status, headers: reply.headers, body: stream } };
    },
  };
}

function caBundle(settings: Settings, profile: Profile): Buffer | undefined {
  const path = settings.text("custom_ca_bundle", "AWS_CA_BUNDLE") ?? profile.ca_bundle;
  try {
    return path === undefined ? undefined : readFileSync(settings.localPath(path));
  } catch (cause) {
    return settings.invalid("custom_ca_bundle", messageOf(cause));
  }
}
