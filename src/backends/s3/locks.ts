import type { DynamoDB } from "@aws-sdk/client-dynamodb";
import { type Bucket, hasName } from "./bucket.ts";

/** One place where a lock's details are kept as JSON text. */
export interface LockSlot {
  /** False if it is taken. */
  claim(text: string): Promise<boolean>;
  read(): Promise<string | undefined>;
  /** `text` is what `read` gave. */
  clear(text: string): Promise<void>;
}

export function lockFile(bucket: Bucket, stateKey: string): LockSlot {
  const key = `${stateKey}.tflock`;
  return {
    claim: (text) => claimed(bucket.put(key, text, "lock"), "PreconditionFailed", "ConditionalRequestConflict"),
    read: async () => (await bucket.get(key))?.toString(),
    clear: () => bucket.remove(key),
  };
}

/** A state's two items in DynamoDB: its lock, and the MD5 digest of its snapshot. */
export class TableItems implements LockSlot {
  readonly #dynamo: DynamoDB;
  readonly #table: string;
  readonly #id: string;

  /** `id` is "bucket/key". */
  constructor(dynamo: DynamoDB, table: string, id: string) {
    this.#dynamo = dynamo;
    this.#table = table;
    this.#id = id;
  }

  get digestId(): string {
    return `${this.#id}-md5`;
  }

  claim(text: string): Promise<boolean> {
    const put = this.#dynamo.putItem({
      TableName: this.#table,
      Item: { LockID: { S: this.#id }, Info: { S: text } },
      ConditionExpression: "attribute_not_exists(LockID)",
    });
    return claimed(put, "ConditionalCheckFailedException");
  }

  read(): Promise<string | undefined> {
    return this.#field(this.#id, "Info");
  }

  async clear(text: string): Promise<void> {
    await this.#dynamo.deleteItem({
      TableName: this.#table,
      Key: { LockID: { S: this.#id } },
      ConditionExpression: "Info = :info",
      ExpressionAttributeValues: { ":info": { S: text } },
    });
  }

  readDigest(): Promise<string | undefined> {
    return this.#field(this.digestId, "Digest");
  }

  async writeDigest(digest: string): Promise<void> {
    await this.#dynamo.putItem({
      TableName: this.#table,
      Item: { LockID: { S: this.digestId }, Digest: { S: digest } },
    });
  }

  async clearDigest(): Promise<void> {
    await this.#dynamo.deleteItem({ TableName: this.#table, Key: { LockID: { S: this.digestId } } });
  }

  async #field(id: string, name: string): Promise<string | undefined> {
    const key = { LockID: { S: id } };
    return (await this.#dynamo.getItem({ TableName: this.#table, Key: key, ConsistentRead: true })).Item?.[name]?.S;
  }
}

function claimed(write: Promise<unknown>, ...refusals: string[]): Promise<boolean> {
  return write.then(
    () => true,
    (cause) => (hasName(cause, ...refusals) ? false : Promise.reject(cause)),
  );
}
