import type { Settings } from "../settings.ts";
import type { SharedFiles } from "./profiles.ts";

export type Service = "s3" | "dynamodb" | "sts";

/** From the arguments, then the environment, then the profile's `services` section, then the profile itself. */
export function endpointOf(settings: Settings, service: Service, files?: SharedFiles): string | undefined {
  const upper = service.toUpperCase();
  const argument = service === "s3" ? "endpoint" : `${service}_endpoint`;
  const text =
    settings.nested("endpoints")?.text(service) ??
    settings.text(argument, `AWS_ENDPOINT_URL_${upper}`, `AWS_${upper}_ENDPOINT`) ??
    configuredEndpoint(settings, service, files);
  const url = text === undefined || text.includes("://") ? text : `https://${text}`;
  return url === undefined || URL.canParse(url) ? url : settings.invalid(`endpoints.${service}`, "it must be a URL");
}

function configuredEndpoint(settings: Settings, service: Service, files: SharedFiles | undefined): string | undefined {
  const profile = files?.section(files.selected);
  const ignored = settings.variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS") ?? profile?.ignore_configured_endpoint_urls;
  if (ignored?.toLowerCase() === "true") return undefined;
  const services = profile?.services ? files?.section(`services.${profile.services}`) : undefined;
  return settings.variable("AWS_ENDPOINT_URL") ?? services?.[`${service}.endpoint_url`] ?? profile?.endpoint_url;
}
