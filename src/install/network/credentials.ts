import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { domainToASCII } from "node:url";
import { member, parseDocument, textOf } from "../../network/documents.ts";
import { type CliConfig, homeOf } from "../cli-config.ts";
import { namesIn, readIfPresent } from "../files.ts";
import { type Environment, PLATFORM } from "../place.ts";

export function tokenVariable(host: string): string {
  return `TF_TOKEN_${host.replaceAll(".", "_").replaceAll("-", "__")}`;
}

/** From `TF_TOKEN_*`, then a `credentials` block, then the credentials helper. */
export function tokenFor(host: string, config: CliConfig, environment: Environment): string | undefined {
  for (const [name, value] of Object.entries(environment)) {
    if (!name.startsWith("TF_TOKEN_") || !value) continue;
    const named = name.slice("TF_TOKEN_".length).replaceAll("__", "-").replaceAll("_", ".").toLowerCase();
    if (named === host || domainToASCII(named) === host) return value;
  }
  return config.tokens.get(host) ?? askHelper(host, config, environment);
}

function askHelper(host: string, { credentialsHelper }: CliConfig, environment: Environment): string | undefined {
  if (!credentialsHelper) return undefined;
  const name = `terraform-credentials-${credentialsHelper.name}`;
  const plugins = join(homeOf(environment), ".terraform.d", "plugins");
  const [program] = [plugins, join(plugins, PLATFORM)].flatMap((directory) =>
    namesIn(directory)
      .filter((file) => file === name || file.startsWith(`${name}_v`))
      .map((file) => join(directory, file)),
  );
  if (!program) throw new Error(`the credentials helper ${name} is not in ${plugins}`);
  const result = spawnSync(program, [...credentialsHelper.args, "get", host], { env: environment });
  if (result.status !== 0) throw new Error(`${name} failed: ${result.error?.message ?? String(result.stderr).trim()}`);
  return textOf(member(parseDocument(result.stdout, name), "token")) || undefined;
}

/** The Authorization header that `.netrc` gives for a module's download. */
export function netrcAuthorization(url: URL, environment: Environment): string | undefined {
  if (url.username) return undefined;
  const text = readIfPresent(environment.NETRC || join(homeOf(environment), ".netrc"))?.toString() ?? "";
  for (const entry of text.split(/(?:^|\s)(?=machine\s|default\s)/)) {
    const words = entry.trim().split(/\s+/);
    const after = (keyword: string): string => (words.includes(keyword) && words[words.indexOf(keyword) + 1]) || "";
    if ([url.host, url.hostname].includes(after("machine"))) {
      return `Basic ${Buffer.from(`${after("login")}:${after("password")}`).toString("base64")}`;
    }
  }
  return undefined;
}
