import pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Postgres, startPostgres } from "../rig/postgres.ts";
import { needs } from "../rig/tools.ts";
import { backendBlock, folderFor, hold, listed, shareWorkspaces, stockOk, takeTurns } from "./sharing.ts";

needs(
  "postgres",
  "tofu",
  "terraform",
)("the pg backend", () => {
  let postgres: Postgres;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres.stop());

  const backend = (schema: string) => backendBlock("pg", `conn_str = "${postgres.url}"\nschema_name = "${schema}"`);

  test("excludes OpenTofu", async () => {
    expect((await takeTurns(backend("turns"))).code).toBe(0);
  });

  test("shares workspaces", () => shareWorkspaces(backend("Work Spaces")));

  test("takes key=value pairs and libpq's variables, as Terraform does", async () => {
    const env = { PG_CONN_STR: "host='127.0.0.1' user = postgres", PGPORT: `${postgres.port}`, PGSSLMODE: "disable" };
    const folder = await folderFor(backendBlock("pg"), env);
    await folder.ok("init");
    await folder.apply();
    await stockOk(folder, "plan -detailed-exitcode", "terraform");
    expect((await folder.run("plan", { env: { PGSSLMODE: undefined } })).stderr).toMatch(/SSL/);
  });

  test("a lost connection, and with it the lock, ends in a state that can be pushed", async () => {
    const folder = await folderFor(backend("lost"));
    await folder.ok("init");
    const apply = await hold(folder, "stemform", "a");
    const admin = new pg.Client(postgres.url);
    await admin.connect();
    await admin.query(
      "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = 'stemform'",
    );
    await admin.end();
    expect((await apply.release()).stderr).toContain("stemform state push errored.tfstate");
    await folder.ok("state push errored.tfstate");
    expect(await listed(folder)).toEqual(["terraform_data.a"]);
  });
});
