import { homedir } from "node:os";
import type { S3ClientConfig } from "@aws-sdk/client-s3";
import { parseDuration } from "../../language/duration.ts";
import type { Settings } from "../settings.ts";
import type { ServiceConfig } from "./session.ts";

export type Credentials = NonNullable<S3ClientConfig["credentials"]>;

const SESSION_NAME = "stemform";

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

/** In the stock tools' order: arguments, environment, shared files, web identity, container, instance; then a role. */
export async function credentialsFrom(settings: Settings, sts: ServiceConfig): Promise<Credentials> {
  const base = (await webIdentity(settings, sts)) ?? staticKeys(settings) ?? (await discovered(settings, sts));
  const role = settings.nested("assume_role") ?? (settings.text("role_arn") ? settings : undefined);
  if (!role) return base;
  const { fromTemporaryCredentials } = await import("@aws-sdk/credential-providers");
  const params = {
    RoleArn: role.required("role_arn"),
    RoleSessionName: role.text("session_name") ?? SESSION_NAME,
    ExternalId: role.text("external_id"),
    SourceIdentity: role.text("source_identity"),
    DurationSeconds: durationSeconds(role),
    Policy: role.text("policy"),
    PolicyArns: unlessEmpty(role.texts("policy_arns").map((arn) => ({ arn }))),
    Tags: unlessEmpty(role.pairs("tags").map(([Key, Value]) => ({ Key, Value }))),
    TransitiveTagKeys: unlessEmpty(role.texts("transitive_tag_keys")),
  };
  return fromTemporaryCredentials({ masterCredentials: base, params, clientConfig: sts });
}

function staticKeys(settings: Settings): Credentials | undefined {
  const accessKeyId = settings.text("access_key");
  if (accessKeyId) {
    return { accessKeyId, secretAccessKey: settings.required("secret_key"), sessionToken: settings.text("token") };
  }
  const id = settings.variable("AWS_ACCESS_KEY_ID");
  const secretAccessKey = settings.variable("AWS_SECRET_ACCESS_KEY");
  if (!id || !secretAccessKey || settings.text("profile")) return undefined;
  return { accessKeyId: id, secretAccessKey, sessionToken: settings.variable("AWS_SESSION_TOKEN") };
}

async function webIdentity(settings: Settings, sts: ServiceConfig): Promise<Credentials | undefined> {
  const role = settings.nested("assume_role_with_web_identity");
  if (!role) return undefined;
  const { fromTokenFile, fromWebToken } = await import("@aws-sdk/credential-providers");
  const common = {
    roleArn: role.required("role_arn", "AWS_ROLE_ARN"),
    roleSessionName: role.text("session_name", "AWS_ROLE_SESSION_NAME") ?? SESSION_NAME,
    durationSeconds: durationSeconds(role),
    policy: role.text("policy"),
    policyArns: unlessEmpty(role.texts("policy_arns").map((arn) => ({ arn }))),
    clientConfig: sts,
  };
  const webIdentityToken = role.text("web_identity_token", "AWS_WEB_IDENTITY_TOKEN");
  if (webIdentityToken) return fromWebToken({ ...common, webIdentityToken });
  const path = role.required("web_identity_token_file", "AWS_WEB_IDENTITY_TOKEN_FILE");
  return fromTokenFile({ ...common, webIdentityTokenFile: expandHome(path) });
}

async function discovered(settings: Settings, clientConfig: ServiceConfig): Promise<Credentials> {
  const aws = await import("@aws-sdk/credential-providers");
  const profile = settings.text("profile", "AWS_PROFILE");
  const credentialsFile = settings.text("shared_credentials_file", "AWS_SHARED_CREDENTIALS_FILE");
  const shared = aws.fromIni({
    profile,
    filepath: onePath(settings, "shared_credentials_files", credentialsFile),
    configFilepath: onePath(settings, "shared_config_files", settings.variable("AWS_CONFIG_FILE")),
    // Signing in with SSO must not go to the endpoint that is meant for STS.
    clientConfig: { region: clientConfig.region, requestHandler: clientConfig.requestHandler },
  });
  if (profile) return shared;
  const sources = [shared, aws.fromTokenFile({ clientConfig })];
  if (settings.variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI")) {
    sources.push(aws.fromHttp({}));
  } else if (!settings.flag("skip_metadata_api_check", "AWS_EC2_METADATA_DISABLED")) {
    sources.push(aws.fromInstanceMetadata());
  }
  return aws.createCredentialChain(...sources, async () => {
    throw new Error("no AWS credentials were found. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE.");
  });
}

function onePath(settings: Settings, name: string, fallback: string | undefined): string | undefined {
  const [path = fallback, ...more] = settings.texts(name);
  if (more.length > 0) settings.invalid(name, "Stemform reads only one such file");
  return path && expandHome(path);
}

function durationSeconds(role: Settings): number | undefined {
  const text = role.text("duration");
  if (text === undefined) return undefined;
  return Math.round((parseDuration(text) ?? role.invalid("duration", 'it must be a duration such as "1h"')) / 1000);
}

function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}
