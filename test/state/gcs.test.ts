import { generateKeyPairSync, randomBytes } from "node:crypto";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import type { Environment, Files } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { type GoogleCloud, startGoogleCloud } from "./google-cloud.ts";
import {
  backendBlock,
  folderFor,
  hold,
  listed,
  moveInAndOut,
  shareWorkspaces,
  stockOk,
  takeTurns,
  unlockEachOther,
} from "./sharing.ts";

needs(
  "openssl",
  "tofu",
  "terraform",
)("the gcs backend", () => {
  let google: GoogleCloud;
  let env: Environment;
  beforeAll(async () => {
    google = await startGoogleCloud();
    env = { ...google.env, GOOGLE_OAUTH_ACCESS_TOKEN: "given" };
  });
  afterEach(() => expect(google.asked.splice(0).filter((host) => !host.endsWith(".localhost:443"))).toEqual([]));
  afterAll(() => google.stop());

  const settings = (prefix: string) =>
    `bucket = "states"\nprefix = "${prefix}"\nstorage_custom_endpoint = "${google.url}/storage/v1/"\n`;
  const backend = (prefix: string, more = "") => backendBlock("gcs", settings(prefix) + more);

  test("excludes OpenTofu", async () => {
    expect((await takeTurns(backend("turns"), env)).code).toBe(0);
    expect([...google.objects.keys()].filter((name) => name.startsWith("turns/"))).toEqual(["turns/default.tfstate"]);
  });

  test("shares workspaces", () => shareWorkspaces(backend("/équipe a/b/"), env));

  test("removes OpenTofu's lock, and the reverse", () => unlockEachOther(backend("killed"), env));

  test("takes a migration, and is read by terraform_remote_state", () => moveInAndOut("gcs", settings(""), env));

  test("a lock whose answer was lost is still ours, and one that was taken over is left alone", async () => {
    const folder = await folderFor(backend("lost"), env);
    await folder.ok("init");
    google.faults.lostLockAnswers = 1;
    const apply = await hold(folder, "stemform", "a");
    const lock = google.objects.get("lost/default.tflock");
    Object.assign(lock ?? {}, { generation: "7" });
    expect((await apply.release()).code).toBe(0);
    expect(google.objects.get("lost/default.tflock")?.generation).toBe("7");
  });

  test("shares a customer's key and -backend-config with Terraform, and without the key finds no empty state", async () => {
    const folder = await folderFor(backend("secret"), env);
    folder.write({ key: `${randomBytes(32).toString("base64")}\r\n` });
    await folder.ok("init -backend-config=encryption_key=key");
    await folder.apply();
    await stockOk(folder, "apply -auto-approve -replace=terraform_data.a", "terraform");
    expect(await listed(folder)).toEqual(["terraform_data.a"]);
    expect((await folder.run("init -reconfigure")).stderr).toContain("customer-supplied");
    await folder.ok("init -reconfigure -backend-config=prefix=kms -backend-config=kms_encryption_key=ring/key");
    await folder.apply();
    expect(google.objects.get("kms/default.tfstate")?.kmsKeyName).toBe("ring/key");
  });

  test("a missing bucket, and missing or garbled credentials, are told as such", async () => {
    const folder = await folderFor(backend("errors"), google.env);
    const refusal = async (flag: string) =>
      (await folder.run(`init -backend-config=${flag}`)).stderr.replace(/\s+/g, " ");
    expect(await refusal("bucket=absent")).toMatch(/gs:\/\/absent.*bucket does not exist/);
    const garbled = await refusal("credentials=s3cr3t");
    expect([garbled.includes("neither JSON nor"), garbled.includes("s3cr3t")]).toEqual([true, false]);
    google.faults.noMachineAccount = true;
    expect(await refusal("prefix=errors")).toContain("gcloud auth application-default login");
    google.faults.noMachineAccount = false;
  });

  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const account = (client_email: string) => {
    const private_key = privateKey.export({ type: "pkcs8", format: "pem" });
    return JSON.stringify({ type: "service_account", client_email, private_key, token_uri: `${google.url}/token` });
  };
  const user = () => {
    return {
      type: "authorized_user",
      client_id: "c",
      client_secret: "s",
      refresh_token: "me",
      token_uri: `${google.url}/token`,
    };
  };
  const impersonating = (name: string) => `${google.url}/v1/projects/-/serviceAccounts/${name}:generateAccessToken`;
  const GCLOUD = ".config/gcloud/application_default_credentials.json";
  const NAMED = { GOOGLE_APPLICATION_CREDENTIALS: "adc.json" };

  test.each<[string, string, () => [Environment, Files]]>([
    [
      "a token, before a key",
      "given",
      () => [{ GOOGLE_OAUTH_ACCESS_TOKEN: "given", GOOGLE_CREDENTIALS: account("a") }, {}],
    ],
    [
      "the backend's key, before the provider's",
      "account:b",
      () => [
        { GOOGLE_BACKEND_CREDENTIALS: "~/key.json", GOOGLE_CREDENTIALS: account("a") },
        { "key.json": account("b") },
      ],
    ],
    [
      "a named file, before gcloud's",
      "account:a",
      () => [NAMED, { "adc.json": account("a"), [GCLOUD]: JSON.stringify(user()) }],
    ],
    ["gcloud's sign-in", "user:me", () => [{}, { [GCLOUD]: JSON.stringify(user()) }]],
    [
      "gcloud's impersonation",
      "user:me>deploy",
      () => {
        const json = {
          type: "impersonated_service_account",
          source_credentials: user(),
          service_account_impersonation_url: impersonating("deploy"),
        };
        return [{}, { [GCLOUD]: JSON.stringify(json) }];
      },
    ],
    [
      "workload identity federation",
      "federated:JWT>deploy",
      () => {
        const json = {
          type: "external_account",
          audience: "pool",
          subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
          token_url: `${google.url}/token`,
          service_account_impersonation_url: impersonating("deploy"),
          credential_source: { file: "jwt" },
        };
        return [NAMED, { "adc.json": JSON.stringify(json), jwt: "JWT" }];
      },
    ],
    ["the machine's account", "machine", () => [{}, {}]],
    ["an emulator", "nobody", () => [{ STORAGE_EMULATOR_HOST: google.plainHost }, {}]],
  ])("calls the bucket as OpenTofu does with %s", async (_, caller, setUp) => {
    const [variables, files] = setUp();
    // OpenTofu would renew a user's token at Google itself, whatever the file says.
    for (const who of caller.startsWith("user:") ? ["stemform"] : ["tofu", "stemform"]) {
      const folder = await folderFor(backend("callers"), google.env);
      Object.assign(folder.env, { HOME: folder.dir }, variables);
      folder.write(files);
      google.callers.length = 0;
      await (who === "tofu" ? stockOk(folder, "init") : folder.ok("init"));
      expect([...new Set(google.callers)], who).toEqual([caller]);
    }
  });

  test("impersonates through delegates, in its universe", async () => {
    const block = `bucket = "states"\nuniverse_domain = "google.localhost"
      impersonate_service_account = "deploy"\nimpersonate_service_account_delegates = ["ci"]`;
    google.callers.length = 0;
    await (await folderFor(backendBlock("gcs", block), env)).ok("init");
    expect([...new Set(google.callers)]).toEqual(["given>ci>deploy"]);
    expect([...new Set(google.asked)]).toEqual(["iamcredentials.google.localhost:443", "storage.google.localhost:443"]);
  });
});
