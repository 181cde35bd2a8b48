// The state must be reached as the same identity as the provider's resources, so the order here is that of the AWS SDK
// for Go, not that of the one for JavaScript. One source is chosen, and if it fails no other is tried.
import { reasonOf } from "../../network/reason.ts";
import { renewed } from "../expiring.ts";
import type { Settings } from "../settings.ts";
import { keysFromProcess } from "./credential-process.ts";
import type { Profile, SharedFiles } from "./profiles.ts";
import { assumedRole, type KeySource, type Role, roleOptions, webIdentityRole } from "./roles.ts";
import type { ServiceConfig } from "./session.ts";

const NO_CREDENTIALS =
  "no AWS credentials were found. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE.";

/** A profile has at most one of these. */
const PROFILE_SOURCES = ["source_profile", "credential_source", "web_identity_token_file", "credential_process"];

/** The shortest session, which is also what a profile gets that asks for less. */
const SHORTEST_SESSION_SECONDS = 900;

interface Lookup {
  readonly settings: Settings;
  readonly files: SharedFiles;
  readonly sts: ServiceConfig;
}

export function credentialsFrom(settings: Settings, files: SharedFiles, sts: ServiceConfig): KeySource {
  const base = cached(baseCredentials({ settings, files, sts }));
  const role = settings.nested("assume_role") ?? (settings.text("role_arn") ? settings : undefined);
  return role ? cached(assumedRole({ RoleArn: role.required("role_arn"), ...roleOptions(role) }, base, sts)) : base;
}

function cached(source: KeySource): KeySource {
  return renewed(source, ({ expiration }) => expiration?.getTime());
}

function baseCredentials(lookup: Lookup): KeySource {
  const { settings, files, sts } = lookup;
  if (settings.text("access_key") || settings.text("secret_key")) {
    return fixed(settings.required("access_key"), settings.required("secret_key"), settings.text("token"));
  }
  const webIdentity = settings.nested("assume_role_with_web_identity");
  if (webIdentity) return fromWebIdentityArgument(webIdentity, sts);
  // The `profile` argument wins over the environment. AWS_PROFILE does not.
  const ambient = settings.text("profile") ? undefined : (environmentKeys(settings) ?? environmentWebIdentity(lookup));
  if (ambient) return ambient;
  if (files.section(files.selected) || settings.text("profile", "AWS_PROFILE")) {
    return fromProfile(files.selected, [], lookup);
  }
  return fromMachine(settings);
}

function fixed(accessKeyId: string, secretAccessKey: string, sessionToken: string | undefined): KeySource {
  return async () => ({ accessKeyId, secretAccessKey, sessionToken });
}

function fromWebIdentityArgument(given: Settings, sts: ServiceConfig): KeySource {
  const role: Role = {
    ...roleOptions(given),
    RoleArn: given.required("role_arn", "AWS_ROLE_ARN"),
    RoleSessionName: given.text("session_name", "AWS_ROLE_SESSION_NAME"),
  };
  const token = (): string =>
    given.text("web_identity_token", "AWS_WEB_IDENTITY_TOKEN") ??
    given.readSecret(given.required("web_identity_token_file", "AWS_WEB_IDENTITY_TOKEN_FILE"));
  return webIdentityRole(role, token, sts);
}

function environmentKeys(settings: Settings): KeySource | undefined {
  const id = settings.variable("AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY");
  const secret = settings.variable("AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY");
  return id && secret ? fixed(id, secret, settings.variable("AWS_SESSION_TOKEN")) : undefined;
}

function environmentWebIdentity({ settings, sts }: Lookup): KeySource | undefined {
  const path = settings.variable("AWS_WEB_IDENTITY_TOKEN_FILE");
  if (!path) return undefined;
  const RoleArn = settings.variable("AWS_ROLE_ARN");
  if (!RoleArn) throw new Error("AWS_WEB_IDENTITY_TOKEN_FILE is set, but AWS_ROLE_ARN is not.");
  const role = { RoleArn, RoleSessionName: settings.variable("AWS_ROLE_SESSION_NAME") };
  return webIdentityRole(role, () => settings.readSecret(path), sts);
}

/** `callers` are the profiles whose `source_profile` led here. One that is its own source has its role assumed once. */
function fromProfile(name: string, callers: readonly string[], lookup: Lookup): KeySource {
  const { settings, files, sts } = lookup;
  const profile = files.section(name);
  const refuse = (problem: string): never => {
    throw new Error(`the AWS profile "${name}" ${problem}.`);
  };
  if (!profile) return refuse(`is in neither ${files.paths.configFilepath} nor ${files.paths.filepath}`);
  const again = callers.includes(name);
  const own = again ? { ...profile, role_arn: undefined, source_profile: undefined } : profile;
  const sources = PROFILE_SOURCES.filter((key) => own[key]);
  const keys = profileKeys(own);
  if (sources.length > 1 && !(keys && callers.length > 0)) refuse(`has both ${sources[0]} and ${sources[1]}`);
  if (!own.role_arn && sources[0] && sources[0] !== "credential_process") refuse(`has ${sources[0]} but no role_arn`);
  if (own.role_arn && own.mfa_serial) refuse("has mfa_serial, which needs a credential_process that asks for the code");
  const role = own.role_arn ? profileRole(own.role_arn, own) : undefined;

  let base: KeySource | undefined;
  if (own.source_profile && !(keys && callers.length > 0)) {
    base = fromProfile(own.source_profile, [...callers, name], lookup);
  } else if (keys) base = keys;
  else if (own.credential_source) {
    base = namedSource(own.credential_source, settings) ?? refuse(`gets nothing from ${own.credential_source}`);
  } else if (role && own.web_identity_token_file) {
    const path = own.web_identity_token_file;
    return webIdentityRole(role, () => settings.readSecret(path), sts);
  } else base = signedIn(name, own, lookup);
  if (!base && callers.length > 0) refuse(`is the source_profile of "${callers.at(-1)}", but has no credentials`);
  base ??= fromMachine(settings);
  return role ? assumedRole(role, base, sts) : base;
}

function profileKeys({
  aws_access_key_id: id,
  aws_secret_access_key: secret,
  ...rest
}: Profile): KeySource | undefined {
  return id && secret ? fixed(id, secret, rest.aws_session_token) : undefined;
}

function profileRole(RoleArn: string, profile: Profile): Role {
  const seconds = Number(profile.duration_seconds);
  return {
    RoleArn,
    RoleSessionName: profile.role_session_name,
    ExternalId: profile.external_id,
    DurationSeconds: seconds > SHORTEST_SESSION_SECONDS ? seconds : undefined,
  };
}

/** What `aws sso login`, `aws login` or a program of the user's gives. */
function signedIn(name: string, profile: Profile, { settings, files, sts }: Lookup): KeySource | undefined {
  // Signing in has a region and an endpoint of its own.
  const init = {
    ...files.paths,
    profile: name,
    ignoreCache: true,
    clientConfig: { requestHandler: sts.requestHandler },
  };
  if (Object.keys(profile).some((key) => key.startsWith("sso_"))) {
    return async () => (await import("@aws-sdk/credential-providers")).fromSSO(init)();
  }
  if (profile.login_session) {
    const clientConfig = { ...init.clientConfig, region: profile.region ?? sts.region };
    return async () =>
      (await import("@aws-sdk/credential-providers")).fromLoginCredentials({ ...init, clientConfig })();
  }
  const command = profile.credential_process;
  return command ? () => keysFromProcess(command, name, settings) : undefined;
}

function namedSource(name: string, settings: Settings): KeySource | undefined {
  if (name === "Environment") return environmentKeys(settings);
  if (name === "EcsContainer") return fromContainer(settings);
  return name === "Ec2InstanceMetadata" ? fromInstance(settings) : undefined;
}

function fromMachine(settings: Settings): KeySource {
  return fromContainer(settings) ?? fromInstance(settings);
}

function fromContainer(settings: Settings): KeySource | undefined {
  const variable = (name: string): string => settings.variable(`AWS_CONTAINER_${name}`) ?? "";
  const [relative, tokenFile] = [variable("CREDENTIALS_RELATIVE_URI"), variable("AUTHORIZATION_TOKEN_FILE")];
  if (!relative && !variable("CREDENTIALS_FULL_URI")) return undefined;
  const options = {
    awsContainerCredentialsRelativeUri: relative,
    awsContainerCredentialsFullUri: relative ? "" : variable("CREDENTIALS_FULL_URI"),
    awsContainerAuthorizationTokenFile: tokenFile,
    awsContainerAuthorizationToken: tokenFile ? "" : variable("AUTHORIZATION_TOKEN"),
    timeout: 5000,
  };
  return async () => (await import("@aws-sdk/credential-providers")).fromHttp(options)();
}

function fromInstance(settings: Settings): KeySource {
  return async () => {
    if (settings.flag("skip_metadata_api_check", "AWS_EC2_METADATA_DISABLED")) throw new Error(NO_CREDENTIALS);
    const { fromInstanceMetadata } = await import("@aws-sdk/credential-providers");
    return fromInstanceMetadata()().catch((cause) => {
      throw new Error(`${NO_CREDENTIALS} The instance metadata service gave none: ${reasonOf(cause)}`);
    });
  };
}
