import { BlockList, isIP } from "node:net";

/** The proxy for a URL, by Go's rules for HTTPS_PROXY, HTTP_PROXY and NO_PROXY. */
export function proxyFor(url: URL, environment: NodeJS.ProcessEnv): URL | undefined {
  const variable = (name: string): string => environment[name] || environment[name.toLowerCase()] || "";
  const name = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const proxy = variable(name);
  if (!proxy || bypassesProxy(url, variable("NO_PROXY"))) return undefined;
  const address = proxy.includes("://") ? proxy : `http://${proxy}`;
  if (!/^https?:/.test(address)) {
    throw new Error(`${name} must be an http:// or https:// address; SOCKS proxies are not supported`);
  }
  if (!URL.canParse(address)) {
    throw new Error(`${name} is not a valid address. In a password, write # as %23, / as %2F and ? as %3F`);
  }
  return new URL(address);
}

/** A NO_PROXY list has names, domains, ports and subnets. Loopback needs no entry. */
function bypassesProxy(url: URL, noProxy: string): boolean {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  if (host === "localhost" || host === "::1" || (isIP(host) && host.startsWith("127."))) return true;
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  const exceptions = noProxy.toLowerCase().split(",");
  return exceptions.some((exception) => covers(exception.trim(), host, port));
}

function covers(exception: string, host: string, port: string): boolean {
  if (exception === "*" || exception === host || exception === `[${host}]`) return true;
  const [network = "", bits] = exception.split("/");
  if (bits !== undefined) return inSubnet(host, network, Number(bits));
  const [, name = exception, onlyPort] = /^\[?(.*?)\]?:(\d+)$/.exec(exception) ?? [];
  if (name === "" || (onlyPort !== undefined && onlyPort !== port)) return false;
  const domain = name.replace(/^\*(?=\.)/, "");
  return domain.startsWith(".") ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inSubnet(host: string, network: string, bits: number): boolean {
  const version = isIP(network);
  if (version === 0 || isIP(host) !== version || !(bits >= 0 && bits <= (version === 4 ? 32 : 128))) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const subnet = new BlockList();
  subnet.addSubnet(network, bits, family);
  return subnet.check(host, family);
}
