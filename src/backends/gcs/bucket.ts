import { itemsOf, member, textOf } from "../../network/documents.ts";
import type { HttpClient, HttpRequest } from "../../network/http.ts";
import { cloudClient, jsonIn, type Reply, refusal } from "../cloud-api.ts";
import { casualId, digest } from "../digest.ts";
import type { Settings } from "../settings.ts";
import { type Authorise, googleCredentials, universeOf } from "./credentials.ts";

type Query = Readonly<Record<string, string | undefined>>;

/** An object's bytes, and the number that changes whenever it is written. */
export interface Version {
  readonly bytes: Buffer;
  readonly generation: string;
}

/** The objects of the backend's bucket, through the JSON API. A state is encrypted as configured, a lock never. */
export class Bucket {
  readonly name: string;
  /** Set if it is not Google's usual one. */
  readonly customHost: string | undefined;
  readonly #settings: Settings;
  readonly #http: HttpClient;
  readonly #objects: URL;
  readonly #uploads: URL;
  readonly #customerKey: Record<string, string>;
  readonly #kmsKeyName: string | undefined;
  #authorise: Promise<Authorise> | undefined;

  constructor(settings: Settings) {
    this.name = settings.required("bucket");
    this.#settings = settings;
    this.#http = cloudClient(settings);
    const custom = customEndpoint(settings);
    const api = custom ?? new URL(`https://storage.${universeOf(settings) ?? "googleapis.com"}/storage/v1/`);
    this.customHost = custom?.host;
    this.#objects = new URL(`b/${encodeURIComponent(this.name)}/o`, api);
    this.#uploads = new URL(`/upload/storage/v1/b/${encodeURIComponent(this.name)}/o`, api);
    this.#kmsKeyName = settings.text("kms_encryption_key", "GOOGLE_KMS_ENCRYPTION_KEY");
    this.#customerKey = customerKey(settings, this.#kmsKeyName);
    if (settings.variable("STORAGE_EMULATOR_HOST")) this.#authorise = Promise.resolve(async () => ({}));
  }

  async get(name: string, kind: "state" | "lock"): Promise<Version | undefined> {
    const headers = kind === "state" ? this.#customerKey : {};
    const reply = await this.#send({ url: this.#urlOf(name), headers }, { alt: "media" });
    if (reply.status === 200) return { bytes: reply.body, generation: String(reply.headers["x-goog-generation"]) };
    if (reply.status === 404 && !/bucket does not exist/i.test(reply.body.toString())) return undefined;
    throw this.#refusal(reply, "read", name);
  }

  /** Resolves to the new generation. A lock is written only where there is none; otherwise the result is undefined. */
  async put(name: string, text: string, kind: "state" | "lock"): Promise<string | undefined> {
    const boundary = casualId();
    const about = JSON.stringify({ name, contentType: "application/json", md5Hash: digest("md5", text, "base64") });
    const opening = `--${boundary}\r\nContent-Type: application/json\r\n\r\n`;
    const parts = [`${opening}${about}\r\n${opening}`, text, `\r\n--${boundary}--\r\n`];
    const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
    const headers = {
      "content-type": `multipart/related; boundary=${boundary}`,
      ...(kind === "state" && this.#customerKey),
    };
    const conditions = kind === "lock" ? { ifGenerationMatch: "0" } : { kmsKeyName: this.#kmsKeyName };
    const request = { url: this.#uploads, method: "POST", headers, body };
    const reply = await this.#send(request, { uploadType: "multipart", name, ...conditions });
    if (reply.status === 200) return textOf(member(jsonIn(reply), "generation"));
    if (reply.status === 412 && kind === "lock") return undefined;
    throw this.#refusal(reply, "write", name);
  }

  /** With a generation, a later version of the object is left alone. */
  async remove(name: string, generation?: string): Promise<void> {
    const reply = await this.#send({ url: this.#urlOf(name), method: "DELETE" }, { ifGenerationMatch: generation });
    const gone = [200, 204, 404, ...(generation ? [412] : [])];
    if (!gone.includes(reply.status)) throw this.#refusal(reply, "delete", name);
  }

  /** The objects directly in a folder, by their whole names. */
  async namesIn(prefix: string): Promise<string[]> {
    const names: string[] = [];
    let pageToken: string | undefined;
    do {
      const reply = await this.#send({ url: this.#objects }, { prefix, delimiter: "/", pageToken });
      if (reply.status !== 200) throw this.#refusal(reply, "list", prefix);
      const page = jsonIn(reply);
      names.push(...itemsOf(member(page, "items")).map((item) => textOf(member(item, "name"))));
      pageToken = textOf(member(page, "nextPageToken"));
    } while (pageToken);
    return names;
  }

  #urlOf(name: string): URL {
    return new URL(`${this.#objects}/${encodeURIComponent(name)}`);
  }

  async #send(request: HttpRequest, query: Query): Promise<Reply> {
    this.#authorise ??= googleCredentials(this.#settings, this.#http);
    const url = new URL(request.url);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
    const credentials = { ...request.headers, ...(await (await this.#authorise)()) };
    return this.#http.fetch({ ...request, url, headers: undefined, credentials });
  }

  #refusal(reply: Reply, verb: string, name: string): Error {
    const plain = reply.headers["content-type"]?.includes("json") ? "" : reply.body.toString();
    return refusal(
      reply,
      `${verb} gs://${this.name}/${name}`,
      textOf(member(jsonIn(reply), "error", "message")) || plain,
    );
  }
}

function customEndpoint(settings: Settings): URL | undefined {
  const variables = ["GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT"];
  const emulator = settings.variable("STORAGE_EMULATOR_HOST")?.replace(/^(?!\w+:\/\/)/, "http://");
  const text = settings.text("storage_custom_endpoint", ...variables) ?? emulator?.replace(/\/?$/, "/storage/v1/");
  if (text === undefined) return undefined;
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return new URL(text);
  return settings.invalid("storage_custom_endpoint", 'it must be a URL such as "https://HOST/storage/v1/"');
}

function customerKey(settings: Settings, kmsKeyName: string | undefined): Record<string, string> {
  const given = settings.text("encryption_key", "GOOGLE_ENCRYPTION_KEY");
  if (given === undefined) return {};
  if (kmsKeyName) settings.invalid("encryption_key", 'it cannot go together with "kms_encryption_key"');
  const key = Buffer.from(settings.fileOrText(given), "base64");
  if (key.length !== 32) settings.invalid("encryption_key", "it must be 32 bytes in base64, or a file of that");
  return {
    "x-goog-encryption-algorithm": "AES256",
    "x-goog-encryption-key": key.toString("base64"),
    "x-goog-encryption-key-sha256": digest("sha256", key, "base64"),
  };
}
