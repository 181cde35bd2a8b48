import type { DynamoDB } from "@aws-sdk/client-dynamodb";
import { S3, type S3ClientConfig } from "@aws-sdk/client-s3";
import { DiagnosticError, fail } from "../../diagnostics/diagnostic.ts";
import { reasonOf } from "../../network/reason.ts";
import type { Settings } from "../settings.ts";
import { type Credentials, credentialsFrom } from "./credentials.ts";
import { requestHandler } from "./request-handler.ts";

type Service = "s3" | "dynamodb" | "sts";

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
  readonly maxAttempts: number;
  readonly retryMode: string;
  readonly useFipsEndpoint: boolean;
  readonly useDualstackEndpoint: boolean;
}

export function endpointOf(settings: Settings, service: Service): string | undefined {
  const upper = service.toUpperCase();
  const variables = [`AWS_ENDPOINT_URL_${upper}`, `AWS_${upper}_ENDPOINT`, "AWS_ENDPOINT_URL"];
  const text =
    settings.nested("endpoints")?.text(service) ??
    settings.text(service === "s3" ? "endpoint" : `${service}_endpoint`, ...variables);
  const url = text === undefined || text.includes("://") ? text : `https://${text}`;
  return url === undefined || URL.canParse(url) ? url : settings.invalid(`endpoints.${service}`, "it must be a URL");
}

export async function openSession(settings: Settings): Promise<AwsSession> {
  // The SDK would print a notice about its future Node versions on every command.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const sts = await serviceConfig(settings, "sts");
  const credentials = await credentialsFrom(settings, sts);
  await checkAccount(settings, sts, credentials);
  const s3 = new S3({
    ...(await serviceConfig(settings, "s3")),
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
  const dynamo = new DynamoDB({ ...(await serviceConfig(settings, "dynamodb")), credentials });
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

async function serviceConfig(settings: Settings, service: Service): Promise<ServiceConfig> {
  const usual = settings.required("region", "AWS_REGION", "AWS_DEFAULT_REGION");
  const region = (service === "sts" && settings.text("sts_region")) || usual;
  const endpoint = endpointOf(settings, service);
  return {
    region,
    endpoint,
    maxAttempts: settings.count("max_retries", 5) + 1,
    retryMode: settings.text("retry_mode", "AWS_RETRY_MODE") ?? "standard",
    useFipsEndpoint: settings.flag("use_fips_endpoint", "AWS_USE_FIPS_ENDPOINT"),
    useDualstackEndpoint: settings.flag("use_dualstack_endpoint", "AWS_USE_DUALSTACK_ENDPOINT"),
    requestHandler: requestHandler(settings),
  };
}

async function checkAccount(settings: Settings, sts: ServiceConfig, credentials: Credentials): Promise<void> {
  const allowed = settings.texts("allowed_account_ids");
  const forbidden = settings.texts("forbidden_account_ids");
  if (allowed.length + forbidden.length === 0) return;
  const { STS } = await import("@aws-sdk/client-sts");
  const { Account = "" } = await new STS({ ...sts, credentials }).getCallerIdentity({});
  if (forbidden.includes(Account) || (allowed.length > 0 && !allowed.includes(Account))) {
    fail("AWS account not allowed", `The credentials are for account ${Account}, which the s3 backend rules out.`);
  }
}
