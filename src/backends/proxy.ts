import type { Agent } from "node:http";
import type { AgentOptions } from "node:https";
import { bypassesProxy } from "./no-proxy.ts";
import type { Settings } from "./settings.ts";

/** The agent for requests to `url`: through the proxy that the settings or the environment name, as Go picks it. */
export async function agentFor(url: URL, tls: AgentOptions, settings: Settings): Promise<Agent> {
  const secure = url.protocol === "https:";
  const proxy = secure
    ? settings.text("https_proxy", "HTTPS_PROXY", "https_proxy")
    : settings.text("http_proxy", "HTTP_PROXY", "http_proxy");
  if (proxy === undefined || bypassesProxy(url, settings.text("no_proxy", "NO_PROXY", "no_proxy") ?? "")) {
    const { Agent } = secure ? await import("node:https") : await import("node:http");
    return new Agent({ keepAlive: true, ...tls });
  }
  const { HttpsProxyAgent } = await import("https-proxy-agent");
  // The agent's own options are for the proxy; these must reach the far end.
  class Tunnel extends HttpsProxyAgent<string> {
    override async connect(...[request, options]: Parameters<InstanceType<typeof HttpsProxyAgent<string>>["connect"]>) {
      let status = 200;
      request.once("proxyConnect", (reply: { statusCode: number }) => {
        status = reply.statusCode;
      });
      const socket = await super.connect(request, Object.assign({}, options, tls));
      if (status === 200) return socket;
      // The agent would pass the proxy's refusal off as the server's answer.
      throw new Error(
        `the proxy ${this.proxy.host} refused to connect to ${url.host}, with status ${status}. Check the proxy's rules and credentials, or add the host to NO_PROXY.`,
      );
    }
  }
  return new Tunnel(proxy.includes("://") ? proxy : `http://${proxy}`, { keepAlive: true });
}
