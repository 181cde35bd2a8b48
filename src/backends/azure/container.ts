import type { HttpClient } from "../../network/http.ts";
import { cloudClient, type Reply, refusal } from "../cloud-api.ts";
import type { Settings } from "../settings.ts";
import { type Access, accessTo } from "./access.ts";

const API_VERSION = "2021-12-02";
const XML_ESCAPES: Readonly<Record<string, string>> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

export interface Call {
  /** For messages, such as "read". */
  readonly verb: string;
  readonly method: string;
  readonly query?: Readonly<Record<string, string>>;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  /** Azure's codes for the errors that the caller deals with. Any other is thrown. */
  readonly expected?: readonly string[];
}

export interface Outcome extends Reply {
  /** One of the expected codes, or undefined for success. */
  readonly problem: string | undefined;
}

/** The backend's container, through the Blob service's REST API. */
export class Container {
  /** "account/container". */
  readonly name: string;
  readonly #account: string;
  readonly #container: string;
  readonly #settings: Settings;
  readonly #http: HttpClient;
  #access: Promise<Access> | undefined;

  constructor(settings: Settings) {
    this.#account = settings.required("storage_account_name");
    this.#container = settings.required("container_name");
    if (!/^[a-z\d]{3,24}$/.test(this.#account)) {
      settings.invalid("storage_account_name", "it must be 3 to 24 lower-case letters and digits");
    }
    if (!/^(?=.{3,63}$)[a-z\d]+(-[a-z\d]+)*$/.test(this.#container)) {
      settings.invalid("container_name", "it must be 3 to 63 lower-case letters, digits and single hyphens");
    }
    this.name = `${this.#account}/${this.#container}`;
    this.#settings = settings;
    this.#http = cloudClient(settings, {
      silenceMs: settings.count("timeout_seconds", 120, "ARM_TIMEOUT_SECONDS") * 1000,
    });
  }

  /** Without a blob's name, the call is on the container. */
  async call(
    blob: string | undefined,
    { verb, method, query = {}, headers, body, expected = [] }: Call,
  ): Promise<Outcome> {
    this.#access ??= accessTo(this.#account, this.#settings, this.#http);
    const { endpoint, authorise } = await this.#access;
    const path = [this.#container, ...(blob?.split("/") ?? [])].map(encodeURIComponent).join("/");
    const url = new URL(`/${path}`, endpoint);
    url.search = Object.entries(query)
      .map(([name, value]) => `${name}=${encodeURIComponent(value)}`)
      .join("&");
    const common = { "x-ms-version": API_VERSION, "x-ms-date": new Date().toUTCString() };
    const request = await authorise({ method, url, headers: { ...common, ...headers }, body });
    const reply = await this.#http.fetch({ ...request, finalStatus: "any" });
    if (reply.status < 300) return { ...reply, problem: undefined };
    const problem = String(reply.headers["x-ms-error-code"] ?? "");
    if (expected.includes(problem)) return { ...reply, problem };
    const [message] = textsOf("Message", reply.body.toString())[0]?.split("\n") ?? [];
    const task = `${verb} ${this.name}${blob === undefined ? "" : `/${blob}`}`;
    throw refusal(reply, task, [problem, message].filter(Boolean).join(": "));
  }

  /** What follows `prefix` in the name of each blob that starts with it. */
  async namesAfter(prefix: string): Promise<string[]> {
    const names: string[] = [];
    let marker: string | undefined;
    do {
      const query = { restype: "container", comp: "list", prefix, ...(marker && { marker }) };
      const page = (await this.call(undefined, { verb: "list", method: "GET", query })).body.toString();
      names.push(...textsOf("Name", page).map((name) => name.slice(prefix.length)));
      [marker] = textsOf("NextMarker", page);
    } while (marker);
    return names;
  }
}

/** The text of each element of this name. The service's XML is flat enough for that. */
function textsOf(element: string, xml: string): string[] {
  return [...xml.matchAll(new RegExp(`<${element}>([^<]*)</${element}>`, "g"))].map(([, text = ""]) =>
    text.replace(/&(\w+);/g, (whole, name) => XML_ESCAPES[name] ?? whole),
  );
}
