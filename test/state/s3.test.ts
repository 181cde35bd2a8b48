import { createHash } from "node:crypto";
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { S3 } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Moto, startMoto } from "../rig/moto.ts";
import { needs } from "../rig/tools.ts";
import { backendBlock, folderFor, hold, listed, shareWorkspaces, stockOk, takeTurns } from "./sharing.ts";

needs(
  "moto_server",
  "tofu",
  "terraform",
)("the s3 backend", () => {
  let moto: Moto;
  let s3: S3;
  let dynamo: DynamoDB;

  beforeAll(async () => {
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
    moto = await startMoto();
    s3 = new S3(moto.clientConfig);
    dynamo = new DynamoDB(moto.clientConfig);
    await s3.createBucket({ Bucket: "states" });
    await dynamo.createTable({
      TableName: "locks",
      KeySchema: [{ AttributeName: "LockID", KeyType: "HASH" }],
      AttributeDefinitions: [{ AttributeName: "LockID", AttributeType: "S" }],
      BillingMode: "PAY_PER_REQUEST",
    });
  });
  afterAll(() => moto.stop());

  const backend = (settings: string) =>
    backendBlock(
      "s3",
      `bucket                      = "states"
       use_path_style              = true
       skip_credentials_validation = true
       skip_requesting_account_id  = true
       skip_metadata_api_check     = true
       endpoints                   = { s3 = "${moto.url}", dynamodb = "${moto.url}", sts = "${moto.url}" }
       ${settings}`,
    );

  test.each(["use_lockfile = true", 'dynamodb_table = "locks"'])("excludes OpenTofu with %s", async (locking) => {
    const waited = await takeTurns(backend(`key = "${locking.slice(0, 3)}/state"\n${locking}`), moto.env);
    expect(waited.code).toBe(0);
  });

  test("a missing bucket or table is named", async () => {
    const folder = await folderFor(backend('key = "named"'), moto.env);
    expect((await folder.run("init -backend-config=bucket=absent")).stderr).toContain('bucket "absent": ');
    expect((await folder.run("init -backend-config=dynamodb_table=absent")).stderr).toContain('table "absent": ');
  });

  test("shares workspaces", () => shareWorkspaces(backend('key = "a/b"\ndynamodb_table = "locks"'), moto.env));

  test("a killed apply leaves both locks, and force-unlock removes them", async () => {
    const folder = await folderFor(backend('key = "killed"\nuse_lockfile = true\ndynamodb_table = "locks"'), moto.env);
    await folder.ok("init");
    await (await hold(folder, "stemform", "a")).kill();
    const [, id] = /force-unlock\s+([\w-]+)/.exec((await folder.run("plan")).stderr) ?? [];
    expect((await folder.run("force-unlock -force other")).code).toBe(1);
    await folder.ok(`force-unlock ${id}`, { input: "yes\n" });
    expect((await folder.ok("plan")).stdout).toContain("terraform_data.a was being provisioned");
    expect(await stockOk(folder, "state list")).toBe("terraform_data.a\n");
  });

  test("a state that disagrees with its digest is refused", async () => {
    const folder = await folderFor(backend('key = "digest"\ndynamodb_table = "locks"\nencrypt = true'), moto.env);
    await folder.ok("init");
    await folder.apply();
    const stored = await s3.getObject({ Bucket: "states", Key: "digest" });
    const digest = createHash("md5").update((await stored.Body?.transformToString()) ?? "");
    const { Item } = await dynamo.getItem({ TableName: "locks", Key: { LockID: { S: "states/digest-md5" } } });
    expect([Item?.Digest?.S, stored.ServerSideEncryption]).toEqual([digest.digest("hex"), "AES256"]);
    await s3.deleteObject({ Bucket: "states", Key: "digest" });
    expect((await folder.run("plan")).stderr).toContain("State does not match its digest");
  });

  test("what -backend-config supplied is remembered across tools", async () => {
    const folder = await folderFor(
      backend('assume_role = { role_arn = "arn:aws:iam::123456789012:role/ci" }'),
      moto.env,
    );
    await folder.ok("init -backend-config=key=partial");
    await stockOk(folder, "apply -auto-approve", "terraform");
    folder.write({ ".terraform": null });
    await stockOk(folder, "init -backend-config=key=partial");
    expect(await listed(folder)).toEqual(["terraform_data.a"]);
  });

  test("takes a profile, checks the account, and says when there are no credentials", async () => {
    const settings = 'key = "profile"\nshared_credentials_files = ["keys"]\nallowed_account_ids = ["111111111111"]';
    const env = { ...moto.env, AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
    const folder = await folderFor(backend(settings), env);
    expect((await folder.run("init")).stderr).toContain("no AWS credentials");
    folder.write({ keys: "[team]\naws_access_key_id = fake\naws_secret_access_key = fake\n" });
    expect((await folder.run("init -backend-config=profile=team")).stderr).toContain("account 123456789012");
  });

  test("a bucket that does not exist is not an empty state", async () => {
    const folder = await folderFor(backend('key = "k"'), moto.env);
    const { code, stderr } = await folder.run("init -backend-config=bucket=absent");
    expect([code, folder.exists(".terraform/terraform.tfstate")]).toEqual([1, false]);
    expect(stderr).toMatch(/bucket does not exist/);
  });
});
