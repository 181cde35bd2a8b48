import { execFileSync } from "node:child_process";
import { createHash, X509Certificate } from "node:crypto";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import type { Environment } from "../rig/project.ts";
import { needs } from "../rig/tools.ts";
import { type AzureCloud, startAzureCloud, tokenFor } from "./azure-cloud.ts";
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
  "azurite-blob",
  "openssl",
  "tofu",
  "terraform",
)("the azurerm backend", () => {
  let azure: AzureCloud;
  let env: Environment;
  beforeAll(async () => {
    azure = await startAzureCloud();
    env = { ...azure.env, ARM_ACCESS_KEY: azure.key };
  });
  afterEach(() => expect(azure.asked.splice(0).filter((host) => !/\.localhost:\d+$/.test(host))).toEqual([]));
  afterAll(() => azure.stop());

  const settings = (key: string) => `storage_account_name = "estate"\ncontainer_name = "states"\nkey = "${key}"\n`;
  const backend = (key: string, more = "") => backendBlock("azurerm", settings(key) + more);

  test("excludes OpenTofu", async () => {
    expect((await takeTurns(backend("turns"), env)).code).toBe(0);
  });

  test("shares workspaces", () => shareWorkspaces(backend("équipe a/b&c.tfstate"), env));

  test("removes OpenTofu's lock, and the reverse", () => unlockEachOther(backend("killed"), env));

  test("takes a migration, and is read by terraform_remote_state", () =>
    moveInAndOut("azurerm", settings("moved"), env));

  test("shares -backend-config with Terraform, keeps a blob's metadata, and takes one snapshot a command", async () => {
    const folder = await folderFor(backend("unused", "snapshot = true"), env);
    await folder.ok("init -backend-config=key=kept");
    await stockOk(folder, "apply -auto-approve", "terraform");
    await azure.ask("PUT", "/kept?comp=metadata", { "x-ms-meta-owner": "platform" });
    const snapshots = async () =>
      (await azure.ask("GET", "?restype=container&comp=list&prefix=kept&include=snapshots")).body
        .toString()
        .split("<Snapshot>").length;
    const before = await snapshots();
    await folder.apply({}, "-replace=terraform_data.a");
    expect(await snapshots()).toBe(before + 1);
    const { headers } = await azure.ask("HEAD", "/kept");
    expect(headers).toMatchObject({ "x-ms-meta-owner": "platform", "x-ms-lease-status": "unlocked" });
    expect(headers["x-ms-meta-terraformlockid"]).toBeUndefined();
  });

  test("an apply whose lease was broken writes no more, and leaves the next holder's alone", async () => {
    const folder = await folderFor(backend("broken"), env);
    await folder.ok("init");
    const apply = await hold(folder, "stemform", "a");
    await azure.ask("PUT", "/broken?comp=lease", { "x-ms-lease-action": "break", "x-ms-lease-break-period": "0" });
    await azure.ask("PUT", "/broken?comp=lease", { "x-ms-lease-action": "acquire", "x-ms-lease-duration": "-1" });
    expect((await apply.release()).stderr).toContain("stemform state push errored.tfstate");
    expect((await azure.ask("HEAD", "/broken")).headers["x-ms-lease-status"]).toBe("locked");
    // The metadata still tells of the broken lease.
    const [, stale] = /force-unlock\s+([\w-]+)/.exec((await folder.run("plan")).stderr) ?? [];
    expect((await folder.run(`force-unlock -force ${stale}`)).stderr).toContain("lease with another ID");
  });

  test("a missing container, a wrong key or secret, and no credentials are told as such", async () => {
    const folder = await folderFor(backend("errors", 'resource_group_name = "group"'), azure.env);
    const refusal = async (variables: Environment, ...flags: string[]) =>
      (await folder.run(["init", ...flags], { env: variables })).stderr.replace(/\s+/g, " ");
    expect(await refusal(env, "-backend-config=container_name=absent")).toMatch(/estate\/absent.*ContainerNotFound/);
    expect(await refusal({ ARM_ACCESS_KEY: "d3Jvbmc=" })).toMatch(/cannot list estate.states.*Authentication/);
    expect(await refusal({})).toContain("no Azure credentials");
    const wrong = await refusal({ ARM_TENANT_ID: "tenant", ARM_CLIENT_ID: "app", ARM_CLIENT_SECRET: "wr0ng" });
    expect([wrong.includes("The secret is not valid"), wrong.includes("wr0ng")], wrong).toEqual([true, false]);
  });

  test("a SAS token serves both tools", async () => {
    const folder = await folderFor(backend("sas"), { ...azure.env, ARM_SAS_TOKEN: azure.sas });
    await folder.ok("init");
    await folder.apply();
    await stockOk(folder, "plan -detailed-exitcode", "terraform");
  });

  const APP = { ARM_TENANT_ID: "tenant", ARM_CLIENT_ID: "app", ARM_SUBSCRIPTION_ID: "sub" };
  const OIDC = { ...APP, ARM_USE_OIDC: "true", ARM_USE_AZUREAD: "true" };

  test.each<[string, string, () => Environment]>([
    [
      "a secret, to look up the key",
      "app with s3cret",
      () => ({ ...APP, ARM_CLIENT_SECRET: "s3cret", ARM_USE_MSI: "true" }),
    ],
    [
      "a secret in a file, before OIDC",
      "app with JWT",
      () => ({ ...OIDC, ARM_CLIENT_SECRET_FILE_PATH: "jwt", ARM_OIDC_TOKEN: "no" }),
    ],
    [
      "GitHub Actions",
      "app with job-for-api://AzureADTokenExchange",
      () => ({
        ...OIDC,
        ACTIONS_ID_TOKEN_REQUEST_URL: `${azure.machineUrl}/github?a=1`,
        ACTIONS_ID_TOKEN_REQUEST_TOKEN: "job",
      }),
    ],
    [
      "Azure Pipelines",
      "app with job-for-link",
      () => ({
        ...OIDC,
        SYSTEM_OIDCREQUESTURI: `${azure.machineUrl}/pipelines`,
        SYSTEM_ACCESSTOKEN: "job",
        ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID: "link",
      }),
    ],
    [
      "a pod's identity",
      "pod with JWT",
      () => ({
        ARM_USE_AKS_WORKLOAD_IDENTITY: "true",
        ARM_USE_AZUREAD: "true",
        AZURE_TENANT_ID: "tenant",
        AZURE_CLIENT_ID: "pod",
        AZURE_FEDERATED_TOKEN_FILE: "jwt",
      }),
    ],
    [
      "a managed identity at msi_endpoint",
      "elsewhere own",
      () => ({ ...APP, ARM_CLIENT_ID: "own", ARM_USE_MSI: "true", ARM_MSI_ENDPOINT: `${azure.machineUrl}/elsewhere` }),
    ],
    ["a managed identity", "machine app", () => ({ ...APP, ARM_USE_MSI: "true" })],
  ])("signs in with %s", async (_, who, variables) => {
    const folder = await folderFor(backend("identity", 'resource_group_name = "group"'), {
      ...azure.env,
      ...variables(),
    });
    folder.write({ jwt: "JWT\r\n" });
    azure.signIns.length = 0;
    await folder.ok("init");
    expect(azure.signIns).toEqual([who]);
  });

  test("signs in with a certificate, and looks up the account's address", async () => {
    const variables = { ...APP, ARM_CLIENT_CERTIFICATE_PATH: "app.pfx", ARM_CLIENT_CERTIFICATE_PASSWORD: "pa55" };
    const folder = await folderFor(backend("pfx", 'resource_group_name = "group"\nlookup_blob_endpoint = true'), {
      ...azure.env,
      ...variables,
    });
    for (const line of [
      "req -x509 -newkey rsa:2048 -nodes -subj /CN=app -keyout app.key -out app.pem",
      "pkcs12 -export -inkey app.key -in app.pem -passout pass:pa55 -out app.pfx",
    ]) {
      execFileSync("openssl", line.split(" "), { cwd: folder.dir, stdio: "pipe" });
    }
    azure.signIns.length = 0;
    await folder.ok("init");
    const thumbprint = createHash("sha256")
      .update(new X509Certificate(folder.read("app.pem")).raw)
      .digest("base64url");
    expect(azure.signIns[0]?.replace(/=$/, "")).toBe(`app with ${thumbprint}`);
    expect(azure.asked).toContain("estate.blob.azure.localhost:8443");
    expect((await folder.run("plan", { env: { ARM_CLIENT_CERTIFICATE_PASSWORD: "no" } })).stderr).toContain(
      "client_certificate_password",
    );
  });

  test("asks the Azure CLI for a token and the subscription", async () => {
    const folder = await folderFor(backend("cli", 'resource_group_name = "group"'), {
      ...azure.env,
      ARM_USE_CLI: undefined,
    });
    const answer = { accessToken: tokenFor("https://manage.azure.localhost/"), expires_on: 4e9, subscription: "sub" };
    folder.write({ "bin/az": `#!/bin/sh\necho "$@" > asked\necho '${JSON.stringify(answer)}'` });
    folder.env.PATH = `${folder.path("bin")}:${process.env.PATH}`;
    await folder.ok("init");
    await folder.apply();
    expect(await listed(folder)).toEqual(["terraform_data.a"]);
    expect(folder.read("asked")).toBe(
      "account get-access-token --output json --resource https://manage.azure.localhost/\n",
    );
  });
});
