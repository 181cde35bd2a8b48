import { createHash } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { withoutClouds } from "../rig/loopback.ts";
import { type Environment, type Files, project } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { type AwsRecorder, startAwsRecorder } from "./aws-recorder.ts";
import { backendBlock } from "./sharing.ts";

/** In `config` and `env`, URL stands for the recorder's address. */
interface SetUp {
  block?: string;
  config?: string;
  env?: Environment;
  files?: Files;
  input?: string;
}

const arn = (role: string) => `arn:aws:iam::123456789012:role/${role}`;
const keys = (name: string) => `aws_access_key_id = ${name}\naws_secret_access_key = secret\n`;
const printKeys = (name: string) => `echo '{"Version":1,"AccessKeyId":"'${name}'","SecretAccessKey":"s"}'`;

const CREDENTIALS = `[default]\n${keys("DEFAULT")}[team]\n${keys("TEAM")}`;
const NO_CREDENTIALS = { ".aws/credentials": "" };
const ENV_KEYS = { AWS_ACCESS_KEY_ID: "ENV", AWS_SECRET_ACCESS_KEY: "secret" };
const WEB_IDENTITY = { AWS_WEB_IDENTITY_TOKEN_FILE: "token", AWS_ROLE_ARN: arn("pod") };
const CONTAINER = { AWS_CONTAINER_CREDENTIALS_FULL_URI: "URL/container" };
const OWN_ENDPOINTS = { AWS_ENDPOINT_URL: undefined };
const WORK = 'profile = "work"';

const SSO_TOKEN = `.aws/sso/cache/${createHash("sha1").update("company").digest("hex")}.json`;

/** The set-up, and the key that must sign. */
const SIGNED: [string, SetUp, string][] = [
  ["the default profile, before a container", { env: CONTAINER }, "DEFAULT"],
  ["AWS_DEFAULT_PROFILE", { env: { AWS_DEFAULT_PROFILE: "team" } }, "TEAM"],
  ["AWS_ACCESS_KEY and AWS_SECRET_KEY", { env: { AWS_ACCESS_KEY: "OLD", AWS_SECRET_KEY: "secret" } }, "OLD"],
  ["keys in the environment, before AWS_PROFILE", { env: { ...ENV_KEYS, AWS_PROFILE: "team" } }, "ENV"],
  [
    "the profile argument, before the environment",
    { block: 'profile = "team"', env: { ...ENV_KEYS, ...WEB_IDENTITY } },
    "TEAM",
  ],
  ["web identity beside a default profile", { env: WEB_IDENTITY }, "pod-by-JWT"],
  ["web identity beside AWS_PROFILE", { env: { ...WEB_IDENTITY, AWS_PROFILE: "team" } }, "pod-by-JWT"],
  [
    "keys in the block, before its web identity",
    {
      block: `access_key = "BLOCK"\nsecret_key = "s"
              assume_role_with_web_identity = { role_arn = "${arn("ci")}", web_identity_token = "abcd" }`,
    },
    "BLOCK",
  ],
  [
    "assume_role on top of web identity",
    {
      block: `assume_role = { role_arn = "${arn("admin")}", external_id = "x1" }
              assume_role_with_web_identity = { role_arn = "${arn("ci")}", web_identity_token_file = "token" }`,
    },
    "admin-by-ci-by-JWT-x1",
  ],
  [
    "role_arn with credential_process",
    { block: WORK, config: `[profile work]\nrole_arn = ${arn("admin")}\ncredential_process = ./helper` },
    "admin-by-HELPER",
  ],
  [
    "a credential_process that prompts",
    {
      block: `${WORK}\ndynamodb_table = "locks"`,
      config: "[profile work]\ncredential_process = ./helper",
      files: { helper: `#!/bin/sh\necho Code? >&2\nread code || exit 1\n${printKeys("CODE$code")}` },
      input: "42\n",
    },
    "CODE42",
  ],
  [
    "a chain of roles",
    {
      block: WORK,
      config: `[profile work]\nrole_arn = ${arn("b")}\nsource_profile = hub\n[profile hub]\nrole_arn = ${arn("a")}\nsource_profile = team`,
    },
    "b-by-a-by-TEAM",
  ],
  [
    "a profile that is its own source",
    { block: 'profile = "team"', config: `[profile team]\nrole_arn = ${arn("a")}\nsource_profile = team` },
    "a-by-TEAM",
  ],
  [
    "a source profile with keys and a role",
    {
      block: WORK,
      config: `[profile work]\nrole_arn = ${arn("b")}\nsource_profile = team\n[profile team]\nrole_arn = ${arn("a")}\nsource_profile = default`,
    },
    "b-by-a-by-TEAM",
  ],
  [
    "credential_source",
    { block: WORK, config: `[profile work]\nrole_arn = ${arn("a")}\ncredential_source = Environment`, env: ENV_KEYS },
    "a-by-ENV",
  ],
  [
    "single sign-on",
    {
      block: WORK,
      config: `[profile work]\nsso_session = company\nsso_account_id = 123456789012\nsso_role_name = admin
[sso-session company]\nsso_region = eu-west-1\nsso_start_url = URL`,
      files: { [SSO_TOKEN]: '{"accessToken":"ME","expiresAt":"2999-01-01T00:00:00Z"}' },
    },
    "SSO-ME",
  ],
  [
    "a profile with only a region, in a container",
    {
      config: "[profile work]\nregion = us-east-1",
      env: { ...CONTAINER, AWS_CONTAINER_AUTHORIZATION_TOKEN: "TASK", AWS_PROFILE: "work" },
    },
    "CONTAINER-TASK",
  ],
  ["an instance's role", { files: NO_CREDENTIALS, env: { AWS_EC2_METADATA_DISABLED: undefined } }, "INSTANCE"],
  [
    "a profile with its own endpoint_url",
    {
      block: 'profile = "team"',
      config: "[default]\nendpoint_url = URL/at-default\n[profile team]\nendpoint_url = URL/at-team",
      env: OWN_ENDPOINTS,
    },
    "TEAM at team",
  ],
  [
    "a services section, before the profile's endpoint_url",
    {
      config: "[default]\nendpoint_url = URL/at-all\nservices = own\n[services own]\ns3 =\n  endpoint_url = URL/at-s3",
      env: OWN_ENDPOINTS,
    },
    "DEFAULT at s3",
  ],
  ["AWS_ENDPOINT_URL, before the profile's", { config: "[default]\nendpoint_url = URL/at-profile" }, "DEFAULT"],
];

/** The set-up, and what Stemform says. Other credentials are at hand, and must not be used. */
const REFUSED: [string, SetUp, string][] = [
  [
    "a credential_process that fails",
    {
      config: "[default]\ncredential_process = ./helper",
      files: { ...NO_CREDENTIALS, helper: "#!/bin/sh\necho the vault is sealed >&2; exit 3" },
    },
    "the vault is sealed",
  ],
  ["a profile that does not exist", { env: { AWS_PROFILE: "absent" } }, 'profile "absent" is in neither'],
  ["a role that is not granted", { env: { ...WEB_IDENTITY, AWS_ROLE_ARN: arn("forbidden") } }, "cannot assume"],
  [
    "profiles that are each other's source",
    {
      block: WORK,
      config: `[profile work]\nrole_arn = ${arn("a")}\nsource_profile = b\n[profile b]\nrole_arn = ${arn("b")}\nsource_profile = work`,
    },
    "has no credentials",
  ],
];

needs("tofu")("the identity of the s3 backend", () => {
  let aws: AwsRecorder;
  beforeAll(async () => {
    aws = await startAwsRecorder();
  });
  afterAll(() => aws.stop());

  async function init(who: "stemform" | "tofu", { block = "", config = "", env, files, input }: SetUp) {
    const placed = (text: string) => text.replace(/\bURL\b/g, aws.url);
    const folder = await project({
      "main.tf": backendBlock(
        "s3",
        `bucket = "b"\nkey = "k"\nregion = "us-east-1"\nuse_path_style = true\nskip_credentials_validation = true\n${block}`,
      ),
      ".aws/credentials": CREDENTIALS,
      ".aws/config": placed(config),
      token: "JWT",
      helper: `#!/bin/sh\n${printKeys("HELPER")}`,
      ...files,
    });
    // For a profile's role or sign-on, OpenTofu reads only the variable of that one service.
    const services = ["", "_STS", "_SSO", "_SSO_OIDC"].map((service) => [`AWS_ENDPOINT_URL${service}`, "URL"]);
    const confined = { ...Object.fromEntries(services), AWS_EC2_METADATA_SERVICE_ENDPOINT: "URL", HTTPS_PROXY: "URL" };
    const own = { HOME: folder.dir, AWS_CONFIG_FILE: undefined, AWS_SHARED_CREDENTIALS_FILE: undefined };
    const variables = Object.entries({ ...confined, ...env }).map(([name, value]) => [name, value && placed(value)]);
    const options = { env: { ...withoutClouds(), ...own, ...Object.fromEntries(variables) }, input: input ?? "" };
    aws.signers.length = 0;
    const result = await (who === "tofu" ? folder.stock("tofu", "init", options) : folder.run("init", options));
    return { ...result, signers: [...new Set(aws.signers)] };
  }

  test.each(SIGNED)("%s", async (_, setUp, key) => {
    for (const who of ["tofu", "stemform"] as const) {
      const { code, signers, stderr } = await init(who, setUp);
      expect({ code, signers }, `${who}: ${stderr}`).toEqual({ code: 0, signers: [key] });
    }
  });

  test.each(REFUSED)("%s is an error", async (_, setUp, message) => {
    const tempted = { ...setUp, env: { ...CONTAINER, ...setUp.env } };
    expect(await init("tofu", tempted)).toMatchObject({ code: 1, signers: [] });
    expect(await init("stemform", tempted)).toMatchObject({
      code: 1,
      signers: [],
      stderr: expect.stringContaining(message),
    });
  });

  test("a role that cannot read the digest gets one warning", async () => {
    const setUp = { block: 'dynamodb_table = "locks"' };
    expect((await init("tofu", setUp)).code).toBe(0);
    const { code, stderr } = await init("stemform", setUp);
    expect([code, stderr.match(/without checking its digest. DynamoDB table "locks": not yours/g)?.length]).toEqual([
      0, 1,
    ]);
  });
});
