import { createServer } from "node:https";
import { connect } from "node:net";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { type Authority, newAuthority } from "../rig/authority.ts";
import { onLoopback, withoutClouds } from "../rig/loopback.ts";
import { type Postgres, startPostgres } from "../rig/postgres.ts";
import { project, STEMFORM } from "../rig/project.ts";
import { zipOf } from "../rig/registry.ts";
import { needs } from "../rig/tools.ts";
import { backendBlock } from "../state/sharing.ts";

needs(
  "openssl",
  "postgres",
  "tofu",
  "zip",
)("a company's own certificate authority", () => {
  let company: Authority;
  let stranger: Authority;
  let server: Awaited<ReturnType<typeof onLoopback>>;
  let postgres: Postgres;

  beforeAll(async () => {
    [company, stranger] = [await newAuthority("state.localhost"), await newAuthority()];
    const zip = await zipOf({ "main.tf": "" });
    server = await onLoopback(
      createServer(company.server, ({ url = "" }, response) => {
        if (url === "/module.zip" || url === "/health") response.end(zip);
        else if (url.includes("list-type")) response.end("<ListBucketResult/>");
        else response.writeHead(404).end("<Error><Code>NoSuchKey</Code></Error>");
      }),
    );
    postgres = await startPostgres(company.server);
  });
  afterAll(() => {
    server.stop();
    return postgres.stop();
  });

  const users = {
    "the http backend": () => backendBlock("http", `address = "https://${server.host}/state"`),
    "the s3 backend": () =>
      backendBlock(
        "s3",
        `bucket = "b"\nkey = "k"\nregion = "us-east-1"\naccess_key = "a"\nsecret_key = "s"\nuse_path_style = true
         endpoints = { s3 = "https://${server.host}" }\nskip_credentials_validation = true\nmax_retries = 1`,
      ),
    "the pg backend": () =>
      backendBlock("pg", `conn_str = "postgres://postgres@localhost:${postgres.port}/postgres?sslmode=verify-full"`),
    "a module's download": () => `module "a" { source = "https://${server.host}/module.zip" }`,
  };

  test.each(Object.keys(users))("counts for %s where it does in OpenTofu", async (user) => {
    // Node's own switch does not reach a state's connection.
    const careless = user.endsWith("backend") ? { NODE_TLS_REJECT_UNAUTHORIZED: "0" } : {};
    const cases = [
      [{ SSL_CERT_FILE: company.file }, true],
      [{ SSL_CERT_FILE: stranger.file, SSL_CERT_DIR: `${stranger.folder}:/absent:${company.folder}` }, true],
      [{ SSL_CERT_FILE: stranger.file, SSL_CERT_DIR: stranger.folder, ...careless }, false],
    ] as const;
    for (const [variables, trusted] of cases) {
      const env = { ...withoutClouds(), ...variables };
      const files = { "main.tf": users[user]() };
      const ours = await (await project(files)).run("init", { env });
      const theirs = await (await project(files)).stock("tofu", "init", { env });
      expect([ours.code === 0, theirs.code === 0], ours.stderr + theirs.stderr).toEqual([trusted, trusted]);
      if (!trusted) expect(ours.stderr).toMatch(/Error: .*certificate/s);
    }
  });

  // The system's store is replaced for one command, in a mount namespace, which takes root.
  test.runIf((process.platform === "linux" && process.getuid?.() === 0) || process.env.CI).each(Object.keys(users))(
    "counts for %s from the system's store, to which SSL_CERT_FILE adds",
    async (user) => {
      const init = async (store: Authority, SSL_CERT_FILE?: string) => {
        const mounted = ["--mount", "sh", "-c", 'mount --bind "$0" /etc/ssl/certs && exec "$@"', store.folder];
        const folder = await project({ "main.tf": users[user]() });
        const env = { ...withoutClouds(), SSL_CERT_FILE };
        return folder.start("unshare", [...mounted, process.execPath, STEMFORM, "init"], { env, input: "" }).result;
      };
      expect(await init(company)).toMatchObject({ code: 0 });
      expect(await init(company, stranger.file)).toMatchObject({ code: 0 });
      expect(await init(stranger)).toMatchObject({ code: 1, stderr: expect.stringContaining("certificate") });
    },
  );

  test.each(["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"])("at a mistyped %s is named", async (name) => {
    const folder = await project({ "main.tf": users["the http backend"]() });
    const env = { ...withoutClouds(), NODE_EXTRA_CA_CERTS: undefined, [name]: "company.pme" };
    expect((await folder.run("init", { env })).stderr).toContain(`${name} names company.pme, where no PEM certificate`);
  });

  test("counts for a proxy that is itself reached over TLS", async () => {
    const asked: string[] = [];
    const proxy = await onLoopback(
      createServer(company.server).on("connect", ({ url = "" }, client) => {
        asked.push(url);
        const upstream = connect(server.port, "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
        client
          .on("error", () => {})
          .pipe(upstream.on("error", () => {}))
          .pipe(client);
      }),
    );
    onTestFinished(proxy.stop);
    const folder = await project({ "main.tf": backendBlock("http", 'address = "https://state.localhost/a"') });
    await folder.ok("init", {
      env: { ...withoutClouds(), SSL_CERT_FILE: company.file, HTTPS_PROXY: `https://${proxy.host}` },
    });
    expect([...new Set(asked)]).toEqual(["state.localhost:443"]);
  });

  test("counts for an http check", async () => {
    const folder = await project({
      "main.tf": `
        verify "up" {
          http { url = "https://${server.host}/health" }
          timeout = "1s"
        }`,
    });
    const apply = (SSL_CERT_DIR: string) =>
      folder.run("apply -auto-approve", { env: { ...withoutClouds(), SSL_CERT_DIR } });
    expect((await apply(stranger.folder)).stderr).toContain("SSL_CERT_FILE");
    expect((await apply(company.folder)).stdout).toContain("Checks: 1 passed");
  });
});
