import { type Diagnostic, DiagnosticError, error } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { BOOL, listType, mapType, NUMBER, STRING, setType, type Type } from "../values/type.ts";

export type StockTool = "terraform" | "tofu";

export interface Argument {
  /** A type, or the arguments of a nested object. */
  readonly shape: Type | Arguments;
  /** Set when only one of the stock tools has it. "later" is for what came after the releases whose hashes are matched. */
  readonly only?: StockTool | "later";
  /** Set when Stemform lacks it: what to do instead. */
  readonly refused?: string;
}

export type Arguments = ReadonlyMap<string, Argument>;

export function isNested(shape: Argument["shape"]): shape is Arguments {
  return shape instanceof Map;
}

type Entries = [string, Argument][];

function all(names: string, shape: Argument["shape"], more: Omit<Argument, "shape"> = {}): Entries {
  return names.split(/\s+/).map((name) => [name, { shape, ...more }]);
}

function table(...groups: Entries[]): Arguments {
  return new Map(groups.flat());
}

const TOFU = { only: "tofu" } as const;

function s3Arguments(): Arguments {
  const role = [all("role_arn duration policy session_name", STRING), all("policy_arns", setType(STRING))];
  const assumeRole = table(
    ...role,
    all("external_id", STRING),
    all("source_identity", STRING, { only: "terraform" }),
    all("tags", mapType(STRING)),
    all("transitive_tag_keys", setType(STRING)),
  );
  const endpoints = table(
    all("s3 dynamodb iam sts", STRING),
    all("sso", STRING, { only: "terraform", refused: "Set AWS_ENDPOINT_URL_SSO instead." }),
  );
  const superseded = { ...TOFU, refused: "Put it in the assume_role argument instead." };
  return table(
    all("bucket key region workspace_key_prefix acl kms_key_id sse_customer_key dynamodb_table", STRING),
    all("access_key secret_key token profile shared_credentials_file sts_region retry_mode custom_ca_bundle", STRING),
    all("endpoint dynamodb_endpoint iam_endpoint sts_endpoint http_proxy https_proxy no_proxy", STRING),
    all("encrypt use_lockfile use_path_style force_path_style use_dualstack_endpoint use_fips_endpoint", BOOL),
    all("insecure skip_credentials_validation skip_metadata_api_check skip_region_validation", BOOL),
    all("skip_requesting_account_id skip_s3_checksum", BOOL),
    all("max_retries", NUMBER),
    all("shared_config_files shared_credentials_files", listType(STRING)),
    all("allowed_account_ids forbidden_account_ids", setType(STRING)),
    all("endpoints", endpoints),
    all("assume_role", assumeRole),
    all("assume_role_with_web_identity", table(...role, all("web_identity_token web_identity_token_file", STRING))),
    all("ec2_metadata_service_endpoint ec2_metadata_service_endpoint_mode", STRING, {
      refused: "Set AWS_EC2_METADATA_SERVICE_ENDPOINT or AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE instead.",
    }),
    all("state_tags lock_tags", mapType(STRING), TOFU),
    all("role_arn session_name external_id", STRING, TOFU),
    all("assume_role_duration_seconds", NUMBER, superseded),
    all("assume_role_policy", STRING, superseded),
    all("assume_role_policy_arns assume_role_transitive_tag_keys", setType(STRING), superseded),
    all("assume_role_tags", mapType(STRING), superseded),
  );
}

function azureArguments(): Arguments {
  return table(
    all("storage_account_name container_name key resource_group_name subscription_id tenant_id", STRING),
    all("environment metadata_host endpoint access_key sas_token msi_endpoint", STRING),
    all("client_id client_id_file_path client_secret client_secret_file_path", STRING),
    all("client_certificate client_certificate_path client_certificate_password", STRING),
    all("oidc_token oidc_token_file_path oidc_request_url oidc_request_token", STRING),
    all("snapshot use_azuread_auth use_oidc use_msi use_cli use_aks_workload_identity", BOOL),
    all("ado_pipeline_service_connection_id", STRING, { only: "terraform" }),
    all("ado_service_connection_id", STRING, { only: "later" }),
    all("customer_provided_key encryption_scope", STRING, {
      only: "later",
      refused: "Give the container a default encryption scope instead.",
    }),
    all("lookup_blob_endpoint", BOOL, { only: "terraform" }),
    all("timeout_seconds", NUMBER, TOFU),
  );
}

/** Every argument that either stock tool has, since the hash in `.terraform` covers those left out too. */
export function argumentsOf(type: string, range?: Range): Arguments {
  const known = knownArguments(type);
  if (!known) throw new DiagnosticError([unsupported(type, range)]);
  return known;
}

/** For `validate`: the configuration is valid, but `init` would refuse its backend. */
export function backendWarnings(type: string, range: Range): Diagnostic[] {
  return knownArguments(type) ? [] : [{ ...unsupported(type, range), severity: "warning" }];
}

function unsupported(type: string, range: Range | undefined): Diagnostic {
  return error(
    "Unsupported backend",
    `Stemform has no "${type}" backend, only local, s3, gcs, azurerm, pg and http. Move the state to one of those with Terraform's or OpenTofu's "init -migrate-state".`,
    range,
  );
}

function knownArguments(type: string): Arguments | undefined {
  switch (type) {
    case "local":
      return table(all("path workspace_dir", STRING));
    case "s3":
      return s3Arguments();
    case "gcs":
      return table(
        all("bucket prefix credentials access_token impersonate_service_account", STRING),
        all("encryption_key kms_encryption_key storage_custom_endpoint", STRING),
        all("impersonate_service_account_delegates", listType(STRING)),
        all("universe_domain", STRING, TOFU),
      );
    case "azurerm":
      return azureArguments();
    case "pg":
      return table(
        all("conn_str schema_name", STRING),
        all("skip_schema_creation skip_table_creation skip_index_creation", BOOL),
        all("table_name index_name", STRING, TOFU),
      );
    case "http":
      return table(
        all("address update_method lock_address lock_method unlock_address unlock_method username password", STRING),
        all("client_ca_certificate_pem client_certificate_pem client_private_key_pem", STRING),
        all("retry_max retry_wait_min retry_wait_max", NUMBER),
        all("skip_cert_verification", BOOL),
        all("headers", mapType(STRING), TOFU),
      );
    default:
      return undefined;
  }
}
