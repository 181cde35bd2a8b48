import { readFileSync } from "node:fs";
import type { NodeAuthOptions } from "@azure/msal-node";
import { messageOf } from "../../diagnostics/diagnostic.ts";
import { member, textOf } from "../../network/documents.ts";
import type { HttpClient } from "../../network/http.ts";
import { jsonIn, refusal } from "../cloud-api.ts";
import type { Settings } from "../settings.ts";

/** How a service principal shows who it is. */
export type Proof = Pick<NodeAuthOptions, "clientCertificate" | "clientSecret" | "clientAssertion">;

/** A certificate, then a secret, then a token from the cluster or the CI system. */
export async function proofOf(settings: Settings, http: HttpClient): Promise<Proof | undefined> {
  const clientCertificate = await certificateOf(settings);
  if (clientCertificate) return { clientCertificate };
  const clientSecret = valueOrFile(settings, "client_secret");
  if (clientSecret) return { clientSecret };
  const clientAssertion = federatedToken(settings, http);
  return clientAssertion && { clientAssertion };
}

/** An argument that may also be given as NAME_file_path. */
export function valueOrFile(settings: Settings, name: string): string | undefined {
  const variable = `ARM_${name.toUpperCase()}`;
  const value = settings.text(name, variable)?.trim();
  const path = settings.text(`${name}_file_path`, `${variable}_FILE_PATH`);
  const inFile = path && settings.readSecret(path);
  if (value && inFile && value !== inFile) settings.invalid(name, `it differs from what is in ${path}; give only one`);
  return value || inFile;
}

/** What AKS gives to a pod, if the backend is to use that. */
export function workloadVariable(settings: Settings, name: string): string | undefined {
  return settings.flag("use_aks_workload_identity", "ARM_USE_AKS_WORKLOAD_IDENTITY")
    ? settings.variable(name)
    : undefined;
}

async function certificateOf(settings: Settings): Promise<Proof["clientCertificate"]> {
  const encoded = settings.text("client_certificate", "ARM_CLIENT_CERTIFICATE");
  const path = settings.text("client_certificate_path", "ARM_CLIENT_CERTIFICATE_PATH");
  if (!encoded && !path) return undefined;
  const { openPfx } = await import("./certificate.ts");
  try {
    const bytes = encoded ? Buffer.from(encoded, "base64") : readFileSync(settings.localPath(path ?? ""));
    return openPfx(bytes, settings.text("client_certificate_password", "ARM_CLIENT_CERTIFICATE_PASSWORD") ?? "");
  } catch (cause) {
    const name = encoded ? "client_certificate" : "client_certificate_path";
    return settings.invalid(
      name,
      `it must be a .pfx file that "client_certificate_password" opens (${messageOf(cause)})`,
    );
  }
}

/** Asked for at each sign-in, since these tokens live for minutes. */
function federatedToken(settings: Settings, http: HttpClient): (() => Promise<string>) | undefined {
  const podFile = workloadVariable(settings, "AZURE_FEDERATED_TOKEN_FILE");
  if (podFile) return async () => settings.readSecret(podFile);
  if (!settings.flag("use_oidc", "ARM_USE_OIDC")) return undefined;
  if (valueOrFile(settings, "oidc_token")) return async () => valueOrFile(settings, "oidc_token") ?? "";
  const address = settings.text(
    "oidc_request_url",
    "ARM_OIDC_REQUEST_URL",
    "ACTIONS_ID_TOKEN_REQUEST_URL",
    "SYSTEM_OIDCREQUESTURI",
  );
  const token = settings.text(
    "oidc_request_token",
    "ARM_OIDC_REQUEST_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "SYSTEM_ACCESSTOKEN",
  );
  if (!address || !token) return undefined;
  if (!URL.canParse(address)) settings.invalid("oidc_request_url", "it must be a URL");
  const variables = ["ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID"];
  const serviceConnectionId =
    settings.text("ado_service_connection_id") ?? settings.text("ado_pipeline_service_connection_id", ...variables);
  const { method, query, field } = serviceConnectionId
    ? { method: "POST", query: { "api-version": "7.1", serviceConnectionId }, field: "oidcToken" }
    : { method: "GET", query: { audience: "api://AzureADTokenExchange" }, field: "value" };
  const url = new URL(address);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  const headers = { accept: "application/json", "content-type": "application/json" };
  return async () => {
    const reply = await http.fetch({ url, method, headers, credentials: { authorization: `Bearer ${token}` } });
    const granted = textOf(member(jsonIn(reply), field));
    if (!granted) throw refusal(reply, "get the pipeline's OIDC token");
    return granted;
  };
}
