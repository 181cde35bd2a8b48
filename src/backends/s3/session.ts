import type { DynamoDB } from "@aws-sdk/client-dynamodb";
import { S3, type S3ClientConfig } from "@aws-sdk/client-s3";
import { DiagnosticError, fail } from "../../diagnostics/diagnostic.ts";
import { reasonOf } from "../../network/reason.ts";
import type { Settings } from "../settings.ts";
import { credentialsFrom } from "./credentials.ts";
import { endpointOf, type Service } from "./endpoints.ts";
import { readSharedFiles, type SharedFiles, selectedProfile } from "./profiles.ts";
import { type RequestHandler, requestHandler } from "./request-handler.ts";
import type { KeySource } from "./roles.ts";

const OUTERMOST = { step: "initialize", priority: "high" } as const;

export interface AwsSession {
  readonly s3: S3;
  /** Loaded only for a backend that names a table. */
  readonly dynamo: DynamoDB | undefined;
}

/** What the clients of all services have in common. */
export interface ServiceConfig extends Pick<S3ClientConfig, "requestHandler"> {
  readonly region: string;
  readonly endpoint: string | undefined;
  /** The SDK would look in the profile of AWS_PROFILE, whichever one is in use. */
  readonly ignoreConfiguredEndpointUrls: true;
  readonly maxAttempts: number;
  readonly retryMode: string;
  readonly useFipsEndpoint: boolean;
  readonly useDualstackEndpoint: boolean;
}

export async function openSession(settings: Settings): Promise<AwsSession> {
  // The SDK would print a notice about its future Node versions on every command.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const files = await readSharedFiles(settings);
  const handler = requestHandler(settings, selectedProfile(files));
  const configOf = (service: Service): ServiceConfig => serviceConfig(settings, service, files, handler);
  const sts = configOf("sts");
  const credentials = credentialsFrom(settings, files, sts);
  // Now, so that a refusal by STS is never taken for one by the bucket or the table.
  await credentials();
  await checkAccount(settings, sts, credentials);
  const s3 = new S3({
    ...configOf("s3"),
    credentials,
    forcePathStyle: settings.flag("use_path_style") || settings.flag("force_path_style"),
    // The request handler sends the body at once.
    expectContinueHeader: false,
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: settings.flag("skip_s3_checksum") ? "WHEN_REQUIRED" : "WHEN_SUPPORTED",
  });
  s3.middlewareStack.add(naming(`bucket "${settings.required("bucket")}"`), OUTERMOST);
  const table = settings.text("dynamodb_table");
  if (table === undefined) return { s3, dynamo: undefined };
  const { DynamoDB } = await import("@aws-sdk/client-dynamodb");
  const dynamo = new DynamoDB({ ...configOf("dynamodb"), credentials });
  dynamo.middlewareStack.add(naming(`DynamoDB table "${table}"`), OUTERMOST);
  return { s3, dynamo };
}

/** AWS's messages do not say what was asked for. An error keeps its name, by which callers tell the kinds apart. */
function naming(subject: string) {
  return <Input, Output>(next: (input: Input) => Promise<Output>) =>
    (input: Input): Promise<Output> =>
      next(input).catch((cause: unknown) => {
        if (!(cause instanceof Error) || cause instanceof DiagnosticError) throw cause;
        throw Object.assign(new Error(`${subject}: ${reasonOf(cause)}`, { cause }), { name: cause.name });
      });
}

function serviceConfig(
  settings: Settings,
  service: Service,
  files: SharedFiles,
  handler: RequestHandler,
): ServiceConfig {
  const usual = settings.required("region", "AWS_REGION", "AWS_DEFAULT_REGION");
  const wanted = (name: string): boolean => {
    const variable = `AWS_${name.toUpperCase()}`;
    if (settings.flag(name, variable)) return true;
    return !settings.variable(variable) && selectedProfile(files)[name]?.toLowerCase() === "true";
  };
  return {
    region: (service === "sts" && settings.text("sts_region")) || usual,
    endpoint: endpointOf(settings, service, files),
    ignoreConfiguredEndpointUrls: true,
    maxAttempts: settings.count("max_retries", 5) + 1,
    retryMode: settings.text("retry_mode", "AWS_RETRY_MODE") ?? "standard",
    useFipsEndpoint: wanted("use_fips_endpoint"),
    useDualstackEndpoint: wanted("use_dualstack_endpoint"),
    requestHandler: handler,
  };
}

async function checkAccount(settings: Settings, sts: ServiceConfig, credentials: KeySource): Promise<void> {
  const allowed = settings.texts("allowed_account_ids");
  const forbidden = settings.texts("forbidden_account_ids");
  if (allowed.length + forbidden.length === 0) return;
  const { STS } = await import("@aws-sdk/client-sts");
  const { Account = "" } = await new STS({ ...sts, credentials }).getCallerIdentity({});
  if (forbidden.includes(Account) || (allowed.length > 0 && !allowed.includes(Account))) {
    fail("AWS account not allowed", `The credentials are for account ${Account}, which the s3 backend rules out.`);
  }
}
