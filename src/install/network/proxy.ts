import { bypassesProxy } from "../../backends/no-proxy.ts";
import type { Environment } from "../place.ts";

function variable(environment: Environment, name: string): string {
  return environment[name] || environment[name.toLowerCase()] || "";
}

/** The proxy for a URL, by Go's rules for HTTPS_PROXY, HTTP_PROXY and NO_PROXY. Loopback never has one. */
export function proxyFor(url: URL, environment: Environment): URL | undefined {
  const name = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const proxy = variable(environment, name);
  if (!proxy || bypassesProxy(url, variable(environment, "NO_PROXY"))) return undefined;
  const address = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (!/^https?:/.test(address) || !URL.canParse(address)) {
    throw new Error(`${name} must be an http:// or https:// address; SOCKS proxies are not supported`);
  }
  return new URL(address);
}
