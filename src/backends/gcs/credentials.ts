import { existsSync } from "node:fs";
import type { AuthClient, gaxios, JWTInput } from "google-auth-library";
import { member, parseDocument, textOf } from "../../network/documents.ts";
import type { HttpClient } from "../../network/http.ts";
import { reasonOf } from "../../network/reason.ts";
import { jsonIn, metadataClient, refusal } from "../cloud-api.ts";
import type { Settings } from "../settings.ts";

type Library = typeof import("google-auth-library");

/** The headers that say who is asking. They are renewed as the token expires. */
export type Authorise = () => Promise<Record<string, string>>;

const STORAGE_SCOPE = "https://www.googleapis.com/auth/devstorage.read_write";
const PLATFORM_SCOPE = "https://www.googleapis.com/auth/cloud-platform";
const USUAL_TOKEN_URL = "https://oauth2.googleapis.com/token";
const METADATA_HOST = "169.254.169.254";

interface Lookup {
  readonly google: Library;
  readonly settings: Settings;
  readonly http: HttpClient;
}

export function universeOf(settings: Settings): string | undefined {
  return settings.text("universe_domain", "GOOGLE_BACKEND_UNIVERSE_DOMAIN", "GOOGLE_CLOUD_UNIVERSE_DOMAIN");
}

/** In the stock tools' order: a token, `credentials`, the application default credentials; then impersonation. */
export async function googleCredentials(settings: Settings, http: HttpClient): Promise<Authorise> {
  const token = settings.text("access_token", "GOOGLE_OAUTH_ACCESS_TOKEN");
  const variables = ["GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"];
  const account = settings.text("impersonate_service_account", ...variables);
  if (token && !account) return async () => ({ authorization: `Bearer ${token}` });
  const google = await import("google-auth-library");
  const lookup = { google, settings, http };
  let client = token ? fromToken(token, lookup) : discovered(account ? PLATFORM_SCOPE : STORAGE_SCOPE, lookup);
  if (account) {
    client = new google.Impersonated({
      sourceClient: client,
      targetPrincipal: account,
      targetScopes: [STORAGE_SCOPE],
      delegates: settings
        .texts("impersonate_service_account_delegates")
        .map((name) => `projects/-/serviceAccounts/${name}`),
      endpoint: `https://iamcredentials.${universeOf(settings) ?? client.universeDomain}`,
    });
  }
  return async () => {
    const headers = await client.getRequestHeaders().catch((cause) => {
      throw new Error(`cannot get a token from Google: ${reasonOf(cause)}`);
    });
    return Object.fromEntries(headers);
  };
}

function fromToken(token: string, { google, http }: Lookup): AuthClient {
  const transporterOptions = { fetchImplementation: fetchWith(http) };
  return new google.OAuth2Client({ transporterOptions, credentials: { access_token: token } });
}

function discovered(scope: string, lookup: Lookup): AuthClient {
  const { settings } = lookup;
  const given = settings.text("credentials", "GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS");
  const ofGcloud = settings.localPath("~/.config/gcloud/application_default_credentials.json");
  const path = settings.variable("GOOGLE_APPLICATION_CREDENTIALS") ?? (existsSync(ofGcloud) ? ofGcloud : undefined);
  const text = given ? settings.fileOrText(given) : path && settings.readSecret(path);
  if (text === undefined) return fromMachine(scope, lookup);
  // Whatever was given may be a key, so no message quotes it.
  if (given && !text.startsWith("{")) settings.invalid("credentials", "it is neither JSON nor the path of a JSON file");
  return fromJson(parseDocument(Buffer.from(text), given ? '"credentials"' : String(path)), scope, lookup);
}

/** A service account's key, a user's sign-in, or a federated identity. */
function fromJson(json: unknown, scope: string, lookup: Lookup): AuthClient {
  const { google, http } = lookup;
  if (member(json, "type") === "impersonated_service_account") {
    const url = textOf(member(json, "service_account_impersonation_url"));
    const [, endpoint, targetPrincipal] = /^(.*)\/v1\/projects\/.*\/([^/]+):generateAccessToken$/.exec(url) ?? [];
    if (!targetPrincipal) throw new Error("the credentials have no valid service_account_impersonation_url.");
    const sourceClient = fromJson(member(json, "source_credentials"), PLATFORM_SCOPE, lookup);
    const delegates = member(json, "delegates") as string[] | undefined;
    return new google.Impersonated({ sourceClient, targetPrincipal, targetScopes: [scope], delegates, endpoint });
  }
  const fetchImplementation = fetchWith(http, textOf(member(json, "token_uri")));
  const options = { transporterOptions: { fetchImplementation } };
  const client = new google.GoogleAuth({ scopes: [scope] }).fromJSON(json as JWTInput, options);
  // A federated identity exchanges its token through a transport that takes no options.
  const { stsCredential } = client as unknown as { stsCredential?: { transporter: gaxios.Gaxios } };
  if (stsCredential) stsCredential.transporter.defaults.fetchImplementation = fetchImplementation;
  return client;
}

/** The library's own client for this would send the request through HTTPS_PROXY. */
function fromMachine(scope: string, { google, settings, http }: Lookup): AuthClient {
  const host = settings.variable("GCE_METADATA_HOST") ?? METADATA_HOST;
  const url = new URL(`http://${host}/computeMetadata/v1/instance/service-accounts/default/token?scopes=${scope}`);
  const client = new google.OAuth2Client({ transporterOptions: { fetchImplementation: fetchWith(http) } });
  client.refreshHandler = async () => {
    try {
      const reply = await metadataClient(settings).fetch({ url, headers: { "metadata-flavor": "Google" } });
      const json = jsonIn(reply);
      const token = textOf(member(json, "access_token"));
      if (!token) throw refusal(reply, "read a token");
      return { access_token: token, expiry_date: Date.now() + Number(member(json, "expires_in")) * 1000 };
    } catch (cause) {
      throw new Error(
        `no credentials were found. Run "gcloud auth application-default login", or set GOOGLE_CREDENTIALS. The metadata service gave none: ${reasonOf(cause)}`,
      );
    }
  };
  return client;
}

/** Sends the library's requests with Stemform's HTTP client. It ignores a key's `token_uri`, which Go's obeys. */
function fetchWith(http: HttpClient, tokenUrl = ""): typeof fetch {
  return async (input, init = {}) => {
    const reply = await http.fetch({
      url: new URL((String(input) === USUAL_TOKEN_URL && tokenUrl) || String(input)),
      method: init.method,
      credentials: Object.fromEntries(new Headers(init.headers)),
      body: init.body ? String(init.body) : undefined,
    });
    const headers = { "content-type": reply.headers["content-type"] ?? "text/plain" };
    return new Response(reply.body.length > 0 ? reply.body : null, { status: reply.status, headers });
  };
}
