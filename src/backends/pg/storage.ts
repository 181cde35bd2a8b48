import { Client, type ClientConfig, escapeIdentifier } from "pg";
import { fail } from "../../diagnostics/diagnostic.ts";
import { serialiseState } from "../../state/format.ts";
import { EMPTY_STATE } from "../../state/model.ts";
import { newLineage } from "../digest.ts";
import { errorCode } from "../durable-file.ts";
import type { Settings } from "../settings.ts";
import type { Storage, Store } from "../store.ts";
import { connectionConfig } from "./connection.ts";

const UNDEFINED_TABLE = "42P01";

type Row = Readonly<Record<string, unknown>>;

/** The table of states, one row for each workspace. */
class StateTable {
  readonly name: string;
  /** Quoted for SQL. */
  readonly table: string;
  /** The advisory locks that guard a new row: Terraform's, and the one that OpenTofu has for this table. */
  readonly creationLocks: readonly number[];
  readonly #settings: Settings;
  readonly #config: ClientConfig;
  readonly #schema: string;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#config = connectionConfig(settings);
    this.#schema = settings.text("schema_name", "PG_SCHEMA_NAME") ?? "terraform_remote_state";
    const table = settings.text("table_name", "PG_TABLE_NAME") ?? "states";
    const { host, port, database } = this.#config;
    this.name = `postgres://${host}:${port}/${database}/${this.#schema}.${table}`;
    this.table = `${escapeIdentifier(this.#schema)}.${escapeIdentifier(table)}`;
    this.creationLocks = [-1, -fnv32(`${this.#schema}\0${table}`)];
  }

  async connect(): Promise<Client> {
    const client = new Client(this.#config);
    // A connection that drops while idle fails its next query, which is where it is reported.
    client.on("error", () => undefined);
    await client.connect();
    return client;
  }

  /** On `client`, or else on a connection of its own. The table is made when it turns out to be missing. */
  async query(client: Client | undefined, sql: string, values: readonly unknown[]): Promise<Row[]> {
    const used = client ?? (await this.connect());
    const run = async (): Promise<Row[]> => (await used.query<Row>(sql, [...values])).rows;
    try {
      return await run().catch(async (cause) => {
        if (errorCode(cause) !== UNDEFINED_TABLE) throw cause;
        // Another process may be making it too, so what counts is whether it is there afterwards.
        const [created] = await Promise.allSettled([this.#create(used)]);
        return run().catch((again) => Promise.reject(created.status === "rejected" ? created.reason : again));
      });
    } finally {
      if (!client) await used.end();
    }
  }

  async #create(client: Client): Promise<void> {
    const wanted = (part: string): boolean =>
      !this.#settings.flag(`skip_${part}_creation`, `PG_SKIP_${part.toUpperCase()}_CREATION`);
    // Asking first spares a user who may not create schemas.
    const found = await client.query("SELECT 1 FROM pg_namespace WHERE nspname = $1", [this.#schema]);
    const statements: string[] = [];
    if (wanted("schema") && found.rowCount === 0) {
      statements.push(`CREATE SCHEMA IF NOT EXISTS ${escapeIdentifier(this.#schema)}`);
    }
    if (wanted("table")) {
      // Ids double as advisory lock keys, so one sequence serves every schema of the database.
      const id = "id bigint NOT NULL DEFAULT nextval('public.global_states_id_seq') PRIMARY KEY";
      statements.push("CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint");
      statements.push(`CREATE TABLE IF NOT EXISTS ${this.table} (${id}, name text UNIQUE, data text)`);
    }
    if (wanted("index")) {
      const index = escapeIdentifier(this.#settings.text("index_name", "PG_INDEX_NAME") ?? "states_by_name");
      statements.push(`CREATE UNIQUE INDEX IF NOT EXISTS ${index} ON ${this.table} (name)`);
    }
    await client.query(statements.join(";"));
  }
}

export function pgStorage(settings: Settings): Storage {
  const states = new StateTable(settings);
  return {
    hasWorkspaces: true,
    store: (workspace) => pgStore(states, workspace),
    workspaces: async () =>
      (await states.query(undefined, `SELECT name FROM ${states.table}`, [])).map(({ name }) => String(name)),
    async deleteWorkspace(name) {
      await states.query(undefined, `DELETE FROM ${states.table} WHERE name = $1`, [name]);
    },
  };
}

function pgStore(states: StateTable, workspace: string): Store {
  // The lock belongs to this connection. Writes use it too, so none can succeed once the lock is lost.
  let session: Client | undefined;
  const query = (sql: string, ...values: unknown[]): Promise<Row[]> => states.query(session, sql, values);
  const insert = `INSERT INTO ${states.table} (name, data) VALUES ($1, $2) ON CONFLICT (name)`;
  const lockRow = async (): Promise<unknown> =>
    (await query(`SELECT pg_try_advisory_lock(id) AS got FROM ${states.table} WHERE name = $1`, workspace))[0]?.got;
  const createAndLockRow = async (): Promise<unknown> => {
    for (const key of states.creationLocks) {
      if (!(await query("SELECT pg_try_advisory_lock($1) AS got", key))[0]?.got) return false;
    }
    await query(`${insert} DO NOTHING`, workspace, serialiseState({ ...EMPTY_STATE, lineage: newLineage() }));
    const got = await lockRow();
    for (const key of states.creationLocks) await query("SELECT pg_advisory_unlock($1)", key);
    return got;
  };
  return {
    name: `${states.name}/${workspace}`,
    locking: true,
    async read() {
      const [row] = await query(`SELECT data FROM ${states.table} WHERE name = $1`, workspace);
      return typeof row?.data === "string" ? row.data : undefined;
    },
    async write(text) {
      await query(`${insert} DO UPDATE SET data = EXCLUDED.data`, workspace, text);
    },
    async tryLock() {
      session ??= await states.connect();
      if ((await lockRow()) ?? (await createAndLockRow())) return undefined;
      await query("SELECT pg_advisory_unlock_all()");
      return { holder: undefined };
    },
    async release() {
      const client = session;
      session = undefined;
      // Ending the session unlocks too, but only once the server notices.
      await Promise.allSettled([client?.query("SELECT pg_advisory_unlock_all()")]);
      await client?.end();
    },
    forceUnlock: async () =>
      fail(
        "PostgreSQL state cannot be unlocked by another process",
        "The lock goes when the database connection of its holder ends. End that process or its session.",
      ),
  };
}

function fnv32(text: string): number {
  return Buffer.from(text).reduce((hash, byte) => (Math.imul(hash, 0x01000193) ^ byte) >>> 0, 0x811c9dc5);
}
