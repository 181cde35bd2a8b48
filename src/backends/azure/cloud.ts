import { itemsOf, member, textOf } from "../../network/documents.ts";
import type { HttpClient } from "../../network/http.ts";
import { jsonIn, refusal } from "../cloud-api.ts";
import type { Settings } from "../settings.ts";

/** Where one of Azure's clouds has its services. */
export interface Cloud {
  readonly login: string;
  readonly resourceManager: string;
  /** What a token for the resource manager is asked for. */
  readonly managerAudience: string;
  readonly storageSuffix: string;
}

function cloud(login: string, manager: string, storageSuffix: string): Cloud {
  const resourceManager = `https://${manager}/`;
  return { login: `https://${login}/`, resourceManager, managerAudience: resourceManager, storageSuffix };
}

const CLOUDS: readonly [RegExp, Cloud][] = [
  [/^(public|global|canary)$/i, cloud("login.microsoftonline.com", "management.azure.com", "core.windows.net")],
  [
    /^(usgovernment(l4|l5)?|dod)$/i,
    cloud("login.microsoftonline.us", "management.usgovcloudapi.net", "core.usgovcloudapi.net"),
  ],
  [/^china$/i, cloud("login.chinacloudapi.cn", "management.chinacloudapi.cn", "core.chinacloudapi.cn")],
];

export async function cloudOf(settings: Settings, http: HttpClient): Promise<Cloud> {
  const host = settings.text("metadata_host", "ARM_METADATA_HOSTNAME", "ARM_METADATA_HOST");
  if (host) return describedBy(host, settings, http);
  const name = settings.text("environment", "ARM_ENVIRONMENT") ?? "public";
  const [, known] = CLOUDS.find(([names]) => names.test(name)) ?? [];
  return known ?? settings.invalid("environment", "it must be public, usgovernment or china");
}

async function describedBy(host: string, settings: Settings, http: HttpClient): Promise<Cloud> {
  const address = `https://${host}/metadata/endpoints?api-version=2022-09-01`;
  if (host.includes("/") || !URL.canParse(address)) settings.invalid("metadata_host", "it must be a host name");
  const reply = await http.fetch({ url: new URL(address), keepsTls: true });
  const json = jsonIn(reply);
  const storageSuffix = textOf(member(json, "suffixes", "storage"));
  if (!storageSuffix) throw refusal(reply, "learn the cloud's storage address");
  return {
    login: textOf(member(json, "authentication", "loginEndpoint")),
    resourceManager: textOf(member(json, "resourceManager")),
    managerAudience: textOf(itemsOf(member(json, "authentication", "audiences"))[0]),
    storageSuffix,
  };
}
