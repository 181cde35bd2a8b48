import type { AssumeRoleCommandInput } from "@aws-sdk/client-sts";
import { parseDuration } from "../../language/duration.ts";
import { reasonOf } from "../../network/reason.ts";
import type { Settings } from "../settings.ts";
import type { ServiceConfig } from "./session.ts";

export interface Keys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string | undefined;
  readonly expiration?: Date | undefined;
}

export type KeySource = () => Promise<Keys>;

export type Role = Partial<AssumeRoleCommandInput> & { readonly RoleArn: string };

const SESSION_NAME = "stemform";

export function assumedRole(role: Role, base: KeySource, sts: ServiceConfig): KeySource {
  return async () => {
    const { fromTemporaryCredentials } = await import("@aws-sdk/credential-providers");
    const params = { ...role, RoleSessionName: role.RoleSessionName ?? SESSION_NAME };
    return naming(role, fromTemporaryCredentials({ masterCredentials: await base(), params, clientConfig: sts })());
  };
}

/** `token` is asked each time, because Kubernetes and CI runners replace its file. */
export function webIdentityRole(role: Role, token: () => string, sts: ServiceConfig): KeySource {
  return async () => {
    const { fromWebToken } = await import("@aws-sdk/credential-providers");
    const source = fromWebToken({
      roleArn: role.RoleArn,
      roleSessionName: role.RoleSessionName ?? SESSION_NAME,
      durationSeconds: role.DurationSeconds,
      policy: role.Policy,
      policyArns: role.PolicyArns,
      webIdentityToken: token(),
      clientConfig: sts,
    });
    return naming(role, source());
  };
}

/** What `assume_role` or `assume_role_with_web_identity` says, other than the role's ARN. */
export function roleOptions(role: Settings): Omit<Role, "RoleArn"> {
  return {
    RoleSessionName: role.text("session_name"),
    ExternalId: role.text("external_id"),
    SourceIdentity: role.text("source_identity"),
    DurationSeconds: durationSeconds(role),
    Policy: role.text("policy"),
    PolicyArns: unlessEmpty(role.texts("policy_arns").map((arn) => ({ arn }))),
    Tags: unlessEmpty(role.pairs("tags").map(([Key, Value]) => ({ Key, Value }))),
    TransitiveTagKeys: unlessEmpty(role.texts("transitive_tag_keys")),
  };
}

function naming({ RoleArn }: Role, keys: Promise<Keys>): Promise<Keys> {
  return keys.catch((cause) => Promise.reject(new Error(`cannot assume ${RoleArn}: ${reasonOf(cause)}`, { cause })));
}

function durationSeconds(role: Settings): number | undefined {
  const text = role.text("duration");
  if (text === undefined) return undefined;
  return Math.round((parseDuration(text) ?? role.invalid("duration", 'it must be a duration such as "1h"')) / 1000);
}

function unlessEmpty<T>(items: T[]): T[] | undefined {
  return items.length > 0 ? items : undefined;
}
