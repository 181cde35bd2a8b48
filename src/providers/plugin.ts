import { availableParallelism } from "node:os";
import { DiagnosticError } from "../diagnostics/diagnostic.ts";
import type { Provider } from "../engine/ports/provider.ts";
import { PluginMemory } from "./cache/plugin-memory.ts";
import { describeFailure } from "./exchange.ts";
import { PluginProvider } from "./plugin-provider.ts";
import type { Launch } from "./process/child.ts";
import { Connection, PluginFailure } from "./process/connection.ts";
import { CALLS } from "./protocol/calls.ts";
import { NO_BYTES } from "./protocol/codec.ts";
import { indexSchema, type PluginSchema } from "./protocol/schema.ts";

/** A configuration may turn out to have no instances, and its process then takes memory for nothing. */
const MOST_STARTED_AHEAD = 4;

/** One plugin package: its schema, and the processes that run it. */
export class Plugin {
  readonly #name: string;
  readonly #launch: Launch;
  readonly #memory: PluginMemory | undefined;
  readonly #open = new Set<Promise<Connection>>();
  /** Processes that have not been configured, and that nobody is using. */
  readonly #idle: Connection[] = [];
  /** Processes that were started before anybody asked for them. */
  readonly #ahead: Promise<Connection>[] = [];
  #schema: Promise<PluginSchema> | undefined;

  constructor(name: string, launch: Launch, fingerprint: string | undefined) {
    this.#name = name;
    this.#launch = launch;
    this.#memory = fingerprint === undefined ? undefined : new PluginMemory(fingerprint, launch);
  }

  schema(): Promise<PluginSchema> {
    this.#schema ??= this.#loadSchema().catch((cause) => this.#fail(cause));
    return this.#schema;
  }

  /** A large plugin takes longer to start than a small plan does. Whoever takes a process hears if it has failed. */
  startAhead(count: number): void {
    const wanted = this.#launch.attached ? 0 : Math.min(count, availableParallelism(), MOST_STARTED_AHEAD);
    while (this.#idle.length + this.#ahead.length < wanted) {
      const opening = this.#connect();
      opening.catch(() => {});
      this.#ahead.push(opening);
    }
  }

  async start(): Promise<Provider> {
    const schema = await this.schema();
    const connection = await this.#take(schema).catch((cause) => this.#fail(cause));
    const release = async (pristine: boolean): Promise<void> => {
      if (pristine) this.#idle.push(connection);
      else await connection.close();
    };
    return new PluginProvider({ name: this.#name, schema, connection, memory: this.#memory, release });
  }

  async close(): Promise<void> {
    const idle = new Set(this.#idle.splice(0));
    const ahead = new Set(this.#ahead.splice(0));
    const closing = [...this.#open].map(async (opening) => {
      const connection = await opening;
      await (idle.has(connection) || ahead.has(opening) ? connection.kill() : connection.close());
    });
    await Promise.allSettled(closing);
  }

  #connect(): Promise<Connection> {
    const opening = Connection.open(this.#launch);
    this.#open.add(opening);
    return opening;
  }

  async #fresh(): Promise<Connection> {
    const connection = await this.#ahead.shift();
    return connection?.usable ? connection : this.#connect();
  }

  async #take(schema: PluginSchema): Promise<Connection> {
    let connection = this.#idle.pop();
    while (connection && !connection.usable) connection = this.#idle.pop();
    connection ??= await this.#fresh();
    if (!schema.reusable && !connection.askedForSchema) await this.#askForSchema(connection);
    return connection;
  }

  #askForSchema(connection: Connection): Promise<Uint8Array> {
    connection.askedForSchema = true;
    return connection.send(CALLS.schema, NO_BYTES);
  }

  async #loadSchema(): Promise<PluginSchema> {
    const remembered = this.#memory?.schema();
    if (remembered) return indexSchema(remembered);
    const connection = await this.#fresh();
    const schemas = await this.#askForSchema(connection);
    const identities = await connection.send(CALLS.identitySchemas, NO_BYTES).catch((cause) => {
      if (cause instanceof PluginFailure && cause.kind === "unimplemented") return NO_BYTES;
      throw cause;
    });
    const raw = { version: connection.version, schemas, identities };
    const schema = indexSchema(raw);
    const errors = schema.problems.filter(({ severity }) => severity === "error");
    if (errors.length > 0) {
      const reasons = errors.map(({ summary, detail }) => (detail ? `${summary}: ${detail}` : summary));
      throw new PluginFailure("call", `could not give its schema. ${reasons.join("\n")}`);
    }
    if (schema.reusable && schema.problems.length === 0) this.#memory?.rememberSchema(raw);
    this.#idle.push(connection);
    return schema;
  }

  #fail(cause: unknown): never {
    throw new DiagnosticError([describeFailure(this.#name, cause)]);
  }
}
