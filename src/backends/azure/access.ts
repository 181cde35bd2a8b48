import { createHmac } from "node:crypto";
import { itemsOf, member, textOf } from "../../network/documents.ts";
import type { HttpClient } from "../../network/http.ts";
import { jsonIn, refusal } from "../cloud-api.ts";
import { renewed } from "../expiring.ts";
import type { Settings } from "../settings.ts";
import { type Cloud, cloudOf } from "./cloud.ts";
import { type Identity, identityOf } from "./identity.ts";

export interface BlobRequest {
  readonly method: string;
  readonly url: URL;
  /** In lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string | undefined;
}

/** Where a storage account's blobs are, and how a request to them is authorised. */
export interface Access {
  readonly endpoint: URL;
  authorise(request: BlobRequest): Promise<BlobRequest>;
}

const STORAGE_AUDIENCE = "https://storage.azure.com";

/** The standard headers that a signature covers, in their order. */
const SIGNED_HEADERS = [
  ...["content-encoding", "content-language", "content-length", "content-md5", "content-type", "date"],
  ...["if-modified-since", "if-match", "if-none-match", "if-unmodified-since", "range"],
];

/** In the stock tools' order: an access key, a SAS token, an Entra ID token, or else the key that an identity may look up. */
export async function accessTo(account: string, settings: Settings, http: HttpClient): Promise<Access> {
  const cloud = await cloudOf(settings, http);
  let chosen: Promise<Identity> | undefined;
  const identity: Identity = async (audience) => {
    chosen ??= identityOf(settings, cloud, http);
    return (await chosen)(audience);
  };
  const manager = { account, settings, cloud, identity, http };
  const endpoint = settings.flag("lookup_blob_endpoint", "ARM_USE_DNS_ZONE_ENDPOINT")
    ? new URL(textOf(member(await askManager(manager, "GET", ""), "properties", "primaryEndpoints", "blob")))
    : new URL(`https://${account}.blob.${cloud.storageSuffix}`);

  const key = settings.text("access_key", "ARM_ACCESS_KEY");
  if (key) return { endpoint, authorise: async (request) => signed(request, account, key) };
  const sas = settings.text("sas_token", "ARM_SAS_TOKEN")?.trim().replace(/^\?/, "");
  if (sas) return { endpoint, authorise: async (request) => withQuery(request, sas) };
  if (settings.flag("use_azuread_auth", "ARM_USE_AZUREAD")) {
    const token = renewed(
      () => identity(STORAGE_AUDIENCE),
      ({ expiryMs }) => expiryMs,
    );
    return { endpoint, authorise: async (request) => withAuthorization(request, `Bearer ${(await token()).value}`) };
  }
  const found = textOf(member(itemsOf(member(await askManager(manager, "POST", "/listKeys"), "keys"))[0], "value"));
  return { endpoint, authorise: async (request) => signed(request, account, found) };
}

interface Manager {
  readonly account: string;
  readonly settings: Settings;
  readonly cloud: Cloud;
  readonly identity: Identity;
  readonly http: HttpClient;
}

async function askManager(
  { account, settings, cloud, identity, http }: Manager,
  method: string,
  action: string,
): Promise<unknown> {
  const group = settings.text("resource_group_name");
  if (!group) {
    const others = action ? ', unless "access_key", "sas_token" or "use_azuread_auth" is set' : "";
    throw new Error(`"resource_group_name" is needed to look up the storage account${others}.`);
  }
  const token = await identity(cloud.managerAudience);
  const subscription =
    settings.text("subscription_id", "ARM_SUBSCRIPTION_ID") ??
    (token.subscription || settings.required("subscription_id", "ARM_SUBSCRIPTION_ID"));
  const place = `subscriptions/${encodeURIComponent(subscription)}/resourceGroups/${encodeURIComponent(group)}`;
  const path = `/${place}/providers/Microsoft.Storage/storageAccounts/${account}${action}?api-version=2023-01-01`;
  const credentials = { authorization: `Bearer ${token.value}` };
  const reply = await http.fetch({ method, url: new URL(path, cloud.resourceManager), credentials });
  if (reply.status === 200) return jsonIn(reply);
  const task = `look up the ${action ? "key" : "address"} of storage account "${account}"`;
  throw refusal(reply, task, textOf(member(jsonIn(reply), "error", "message")));
}

function withAuthorization(request: BlobRequest, authorization: string): BlobRequest {
  return { ...request, headers: { ...request.headers, authorization } };
}

function withQuery(request: BlobRequest, query: string): BlobRequest {
  return { ...request, url: new URL(`${request.url}${request.url.search ? "&" : "?"}${query}`) };
}

/** Azure Storage's "Shared Key" scheme. */
function signed(request: BlobRequest, account: string, key: string): BlobRequest {
  const { method, url, body } = request;
  const headers: Record<string, string> = {
    ...request.headers,
    "content-length": body ? `${Buffer.byteLength(body)}` : "",
  };
  const sorted = (pairs: [string, string][]): string[] =>
    pairs.sort(([left], [right]) => left.localeCompare(right, "en")).map(([name, value]) => `${name}:${value}`);
  const lines = [
    method,
    ...SIGNED_HEADERS.map((name) => headers[name] ?? ""),
    ...sorted(Object.entries(headers).filter(([name]) => name.startsWith("x-ms-"))),
    `/${account}${url.pathname}`,
    ...sorted([...url.searchParams]),
  ];
  const signature = createHmac("sha256", Buffer.from(key, "base64")).update(lines.join("\n")).digest("base64");
  return withAuthorization(request, `SharedKey ${account}:${signature}`);
}
