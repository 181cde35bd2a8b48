import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { AuthenticationResult, INetworkModule, NetworkRequestOptions, NetworkResponse } from "@azure/msal-node";
import { member, parseDocument, textOf } from "../../network/documents.ts";
import type { HttpClient } from "../../network/http.ts";
import { reasonOf } from "../../network/reason.ts";
import { cloudClient, jsonIn, type Reply, refusal } from "../cloud-api.ts";
import { errorCode } from "../durable-file.ts";
import type { Settings } from "../settings.ts";
import type { Cloud } from "./cloud.ts";
import { type Proof, proofOf, valueOrFile, workloadVariable } from "./proof.ts";

export interface Token {
  readonly value: string;
  readonly expiryMs: number;
  /** Only the Azure CLI has one that is selected. */
  readonly subscription?: string;
}

export type Identity = (audience: string) => Promise<Token>;

const NO_CREDENTIALS =
  'no Azure credentials were found. Run "az login", or set ARM_ACCESS_KEY, or ARM_TENANT_ID and ARM_CLIENT_ID with ARM_CLIENT_SECRET or ARM_USE_OIDC.';

/** The first that is set up in full, as in the stock tools: a service principal, a managed identity, the Azure CLI. */
export async function identityOf(settings: Settings, cloud: Cloud, http: HttpClient): Promise<Identity> {
  const tenant = settings.text("tenant_id", "ARM_TENANT_ID") ?? workloadVariable(settings, "AZURE_TENANT_ID");
  const clientId = valueOrFile(settings, "client_id") ?? workloadVariable(settings, "AZURE_CLIENT_ID");
  const proof = tenant && clientId ? await proofOf(settings, http) : undefined;
  if (proof && clientId)
    return servicePrincipal(new URL(`${cloud.login.replace(/\/$/, "")}/${tenant}`), clientId, proof, http);
  if (settings.flag("use_msi", "ARM_USE_MSI")) return managedIdentity(settings, clientId);
  if (settings.isOff("use_cli", "ARM_USE_CLI")) throw new Error(NO_CREDENTIALS);
  return (audience) => fromCli(settings, tenant, audience);
}

async function servicePrincipal(authority: URL, clientId: string, proof: Proof, http: HttpClient): Promise<Identity> {
  const { ConfidentialClientApplication } = await import("@azure/msal-node");
  const application = new ConfidentialClientApplication({
    // A known authority is not looked up in the public cloud first.
    auth: { clientId, authority: authority.href, knownAuthorities: [authority.host], ...proof },
    system: { networkClient: networkWith(http) },
  });
  return (audience) => {
    const request = { scopes: [`${audience}/.default`], skipCache: true };
    return tokenIn(application.acquireTokenByClientCredential(request), `client ${clientId}`);
  };
}

async function managedIdentity(settings: Settings, clientId: string | undefined): Promise<Identity> {
  const http = cloudClient(settings, { direct: true, silenceMs: 30_000 });
  const endpoint = settings.text("msi_endpoint", "ARM_MSI_ENDPOINT");
  if (endpoint && !URL.canParse(endpoint)) settings.invalid("msi_endpoint", "it must be a URL");
  const { ManagedIdentityApplication } = await import("@azure/msal-node");
  const application = new ManagedIdentityApplication({
    managedIdentityIdParams: { userAssignedClientId: clientId },
    system: { networkClient: networkWith(http, endpoint), disableInternalRetries: true },
  });
  return (resource) => tokenIn(application.acquireToken({ resource }), "the managed identity");
}

async function tokenIn(pending: Promise<AuthenticationResult | null>, who: string): Promise<Token> {
  const result = await pending.catch((cause) =>
    Promise.reject(new Error(`cannot sign in as ${who}: ${reasonOf(cause)}`)),
  );
  if (!result?.accessToken) throw new Error(`cannot sign in as ${who}: no token was given.`);
  return { value: result.accessToken, expiryMs: result.expiresOn?.getTime() ?? 0 };
}

/** Sends the library's requests with Stemform's HTTP client, to `endpoint` if there is one. */
function networkWith(http: HttpClient, endpoint?: string): INetworkModule {
  const send = async <T>(
    method: string,
    address: string,
    options?: NetworkRequestOptions,
  ): Promise<NetworkResponse<T>> => {
    const url = new URL(endpoint ?? address);
    url.search = new URL(address).search;
    const reply: Reply = await http.fetch({ url, method, credentials: options?.headers, body: options?.body });
    const body = jsonIn(reply);
    // Azure Arc's challenge is a bare 401, which the library answers.
    if (body === undefined && reply.status !== 401) throw refusal(reply, "get a token");
    return { status: reply.status, headers: reply.headers as Record<string, string>, body: (body ?? {}) as T };
  };
  return {
    sendGetRequestAsync: (url, options) => send("GET", url, options),
    sendPostRequestAsync: (url, options) => send("POST", url, options),
  };
}

async function fromCli(settings: Settings, tenant: string | undefined, audience: string): Promise<Token> {
  const subscription = settings.text("subscription_id", "ARM_SUBSCRIPTION_ID");
  // az takes only one of the two.
  const account = subscription ? ["--subscription", subscription] : tenant ? ["--tenant", tenant] : [];
  const args = ["account", "get-access-token", "--output", "json", "--resource", audience, ...account];
  const options = { env: settings.environment, encoding: "buffer" } as const;
  const { stdout } = await promisify(execFile)("az", args, options).catch((cause) => {
    if (errorCode(cause) === "ENOENT") throw new Error(NO_CREDENTIALS);
    throw new Error(`the Azure CLI gave no token: ${String(cause.stderr ?? "").trim() || reasonOf(cause)}`);
  });
  const json = parseDocument(stdout, "az account get-access-token");
  // Older versions give only a local time.
  const expiryMs = Number(member(json, "expires_on")) * 1000 || Date.parse(textOf(member(json, "expiresOn"))) || 0;
  return { value: textOf(member(json, "accessToken")), expiryMs, subscription: textOf(member(json, "subscription")) };
}
