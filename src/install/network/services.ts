import { keysOf, member, parseDocument, textOf } from "../../network/documents.ts";
import type { CliConfig } from "../cli-config.ts";
import type { Environment } from "../place.ts";
import { tokenFor, tokenVariable } from "./credentials.ts";
import { type Document, Downloader, HttpError } from "./http.ts";

export type Service = "providers.v1" | "modules.v1";

interface Directory {
  readonly base: URL;
  readonly services: ReadonlyMap<string, string>;
}

export function jsonOf({ body, url }: Document): unknown {
  return parseDocument(body, url.origin + url.pathname);
}

/** Finds a host's registry by service discovery, and talks to it with that host's token. */
export class Services {
  readonly http: Downloader;
  readonly #config: CliConfig;
  readonly #environment: Environment;
  readonly #directories = new Map<string, Promise<Directory>>();
  readonly #tokens = new Map<string, string | undefined>();

  constructor(config: CliConfig, environment: Environment) {
    this.http = new Downloader(environment);
    this.#config = config;
    this.#environment = environment;
  }

  authorization(host: string): string | undefined {
    if (!this.#tokens.has(host)) this.#tokens.set(host, tokenFor(host, this.#config, this.#environment));
    const token = this.#tokens.get(host);
    return token && `Bearer ${token}`;
  }

  /** Undefined when the server has no such thing. */
  async read(host: string, url: URL): Promise<Document | undefined> {
    const authorization = this.authorization(host);
    try {
      return await this.http.read(url, authorization);
    } catch (cause) {
      if (!(cause instanceof HttpError)) throw cause;
      if (cause.status === 404) return undefined;
      if (cause.status !== 401 && cause.status !== 403) throw cause;
      const remedy = `Set ${tokenVariable(host)}, or add a credentials block for "${host}" to the CLI configuration`;
      throw new Error(`${cause.message}. ${authorization ? `Check the token for ${host}` : remedy}`);
    }
  }

  async ask(host: string, service: Service, path: readonly string[]): Promise<Document | undefined> {
    const directory = this.#directories.get(host) ?? this.#discover(host);
    this.#directories.set(host, directory);
    const { base, services } = await directory;
    const place = services.get(service);
    if (!place) throw new Error(`${host} has no ${service === "modules.v1" ? "module" : "provider"} registry`);
    const root = new URL(place.endsWith("/") ? place : `${place}/`, base);
    return this.read(host, new URL(path.map(encodeURIComponent).join("/"), root));
  }

  async #discover(host: string): Promise<Directory> {
    const base = new URL(`https://${host}/.well-known/terraform.json`);
    const configured = this.#config.hosts.get(host);
    if (configured) return { base, services: configured };
    const document = await this.read(host, base);
    const json = document && jsonOf(document);
    const services = new Map(keysOf(json).map((name) => [name, textOf(member(json, name))]));
    return { base: document?.url ?? base, services };
  }
}
