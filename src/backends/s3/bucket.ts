import type { ObjectCannedACL, PutObjectCommandInput, S3 } from "@aws-sdk/client-s3";
import { digest } from "../digest.ts";
import type { Settings } from "../settings.ts";

type CustomerKey = Pick<PutObjectCommandInput, "SSECustomerAlgorithm" | "SSECustomerKey" | "SSECustomerKeyMD5">;

export function hasName(cause: unknown, ...names: string[]): boolean {
  return cause instanceof Error && names.includes(cause.name);
}

/** The objects of the backend's bucket, written with its encryption, ACL and tags. */
export class Bucket {
  readonly #s3: S3;
  readonly #settings: Settings;
  readonly #name: string;
  readonly #customerKey: CustomerKey | undefined;

  constructor(s3: S3, settings: Settings) {
    this.#s3 = s3;
    this.#settings = settings;
    this.#name = settings.required("bucket");
    this.#customerKey = customerKey(settings);
  }

  async get(key: string): Promise<Buffer | undefined> {
    try {
      const { Body } = await this.#s3.getObject({ Bucket: this.#name, Key: key, ...this.#customerKey });
      return Body && Buffer.from(await Body.transformToByteArray());
    } catch (cause) {
      if (hasName(cause, "NoSuchKey")) return undefined;
      throw cause;
    }
  }

  /** A lock is written only where there is none. */
  async put(key: string, text: string, kind: "state" | "lock"): Promise<void> {
    const settings = this.#settings;
    const checksum = !settings.flag("skip_s3_checksum");
    await this.#s3.putObject({
      Bucket: this.#name,
      Key: key,
      Body: Buffer.from(text),
      ContentType: "application/json",
      IfNoneMatch: kind === "lock" ? "*" : undefined,
      ChecksumSHA256: checksum ? digest("sha256", text, "base64") : undefined,
      ACL: settings.text("acl") as ObjectCannedACL | undefined,
      Tagging: new URLSearchParams(settings.pairs(`${kind}_tags`)).toString() || undefined,
      ...this.#encryption(),
    });
  }

  async remove(key: string): Promise<void> {
    await this.#s3.deleteObject({ Bucket: this.#name, Key: key });
  }

  async keysUnder(prefix: string): Promise<string[]> {
    const keys: string[] = [];
    let token: string | undefined;
    do {
      const page = await this.#s3.listObjectsV2({ Bucket: this.#name, Prefix: prefix, ContinuationToken: token });
      keys.push(...(page.Contents ?? []).map(({ Key }) => Key ?? ""));
      token = page.NextContinuationToken;
    } while (token);
    return keys;
  }

  #encryption(): Partial<PutObjectCommandInput> {
    if (!this.#settings.flag("encrypt")) return {};
    const kmsKey = this.#settings.text("kms_key_id");
    if (kmsKey) return { ServerSideEncryption: "aws:kms", SSEKMSKeyId: kmsKey };
    return this.#customerKey ?? { ServerSideEncryption: "AES256" };
  }
}

function customerKey(settings: Settings): CustomerKey | undefined {
  const encoded = settings.text("sse_customer_key", "AWS_SSE_CUSTOMER_KEY");
  if (encoded === undefined) return undefined;
  const key = Buffer.from(encoded, "base64");
  if (key.length !== 32) settings.invalid("sse_customer_key", "it must be 32 bytes in base64");
  if (settings.text("kms_key_id")) settings.invalid("sse_customer_key", 'it cannot go together with "kms_key_id"');
  if (!settings.flag("encrypt")) return undefined;
  return { SSECustomerAlgorithm: "AES256", SSECustomerKey: encoded, SSECustomerKeyMD5: digest("md5", key, "base64") };
}
