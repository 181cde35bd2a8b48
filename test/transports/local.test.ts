import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import type { LocalCommand } from "../../src/engine/ports/transport.ts";
import { isRunning, kill } from "../rig/processes.ts";
import { eventually, NEVER, recorder, transportIn } from "./harness.ts";

function localRunner(environment?: Record<string, string>) {
  const { transport, dir } = transportIn(undefined, environment);
  const run = async (command: string, more: Partial<LocalCommand> = {}) => {
    const { onOutput, text } = recorder();
    const outcome = await transport.runLocal({
      command,
      environment: new Map(),
      named: false,
      signal: NEVER,
      onOutput,
      ...more,
    });
    return { ...outcome, ...text() };
  };
  return { run, dir };
}

describe("local commands", () => {
  test("a stock one ends with its last status, a named one at its first failure", async () => {
    const { run } = localRunner();
    expect(await run("false\necho on >/dev/stderr; echo ${STEMFORM_OUTPUT-none}")).toMatchObject({
      failure: undefined,
      stdout: "on\nnone\n",
    });
    expect((await run("exit 3")).failure).toEqual({ kind: "exit", message: "exit status 3" });
    expect(await run("true\nfalse\necho on", { named: true })).toMatchObject({ failure: { line: 2 }, stdout: "" });
    expect((await run("echo v >$STEMFORM_OUTPUT/k", { named: true })).output).toEqual(new Map([["k", "v"]]));
  });

  test.each([false, true])("interpreter, environment and working folder (named: %s)", async (named) => {
    const { run, dir } = localRunner({ "inherited-name": "kept" });
    mkdirSync(join(dir, "it's"));
    const { stdout } = await run(
      "[process.env['a.b'], process.env.C, process.env['inherited-name'], path.basename(process.cwd())].join()",
      {
        named,
        interpreter: [process.execPath, "-p"],
        environment: new Map([
          ["a.b", "1 $x"],
          ["C", "'\n"],
        ]),
        workingDirectory: "it's",
      },
    );
    expect(stdout).toBe("1 $x,'\n,kept,it's\n");
    expect((await run("true", { named, workingDirectory: "missing" })).failure?.message).toContain("missing");
    expect((await run("true", { named, interpreter: ["no-such-interpreter"] })).failure?.message).toBe(
      "exit status 127",
    );
    expect((await run("cat; echo ${C-unset} $PWD", { named })).stdout).toBe(`unset ${dir}\n`);
  });

  test("as in Terraform, a stock one lasts while its background jobs can still print", async () => {
    const { run } = localRunner();
    expect((await run("(sleep 0.2; echo late) &")).stdout).toBe("late\n");
  });

  test("an abort ends a stock one's children, but no earlier one's daemon", async () => {
    const { run, dir } = localRunner();
    const daemon = Number((await run("sleep 300 >/dev/null 2>&1 & echo $!")).stdout);
    onTestFinished(() => kill(daemon));
    const controller = new AbortController();
    const aborted = await run("sleep 300 & echo $! >pid; echo ready; wait", {
      signal: controller.signal,
      onOutput: () => void controller.abort(),
    });
    expect(aborted.failure?.kind).toBe("cancelled");
    await eventually(() => expect(isRunning(readFileSync(join(dir, "pid"), "utf8"))).toBe(false));
    expect(isRunning(daemon)).toBe(true);
  });

  test("hundreds of commands keep their outputs apart", async () => {
    const { run } = localRunner();
    const lane = async (lane: number) => {
      for (let n = 0; n < 25; n++)
        expect((await run(`echo ${lane}.${n}`, { named: n % 5 === 0 })).stdout).toBe(`${lane}.${n}\n`);
    };
    await Promise.all(Array.from({ length: 8 }, (_, n) => lane(n)));
  });
});

describe("probes", () => {
  async function serve(listener: RequestListener) {
    const server = createServer(listener).listen(0, "127.0.0.1");
    await once(server, "listening");
    const close = () => void server.close().closeAllConnections();
    onTestFinished(close);
    return { port: (server.address() as AddressInfo).port, close };
  }

  test("http checks the status and the body, and follows redirects unless one is expected", async () => {
    const { port } = await serve((request, response) => {
      if (request.url === "/old") response.writeHead(302, { location: "/" }).end();
      else if (request.url !== "/hang") response.writeHead(request.url === "/" ? 200 : 503).end("Mode: Leader\n");
    });
    const { transport } = transportIn();
    const probe = (path: string, status = 200, bodyMatches?: string, timeoutMs = 30_000) =>
      transport.probe(
        { kind: "http", url: `http://user:hidden@127.0.0.1:${port}${path}`, status, bodyMatches },
        timeoutMs,
        NEVER,
      );
    expect(await probe("/old", 200, "(?i)mode: (?P<role>leader)")).toBeUndefined();
    expect(await probe("/old", 302)).toBeUndefined();
    expect(await probe("/down")).toBe(`GET http://127.0.0.1:${port}/down: status 503, expected 200`);
    expect(await probe("/", 200, "follower")).toMatch(/does not match follower.*Mode: Leader/);
    expect(await probe("/hang", 200, undefined, 100)).toMatch(/timed out/);
  });

  test("tcp passes while the port is open", async () => {
    const { port, close } = await serve(() => {});
    const { transport } = transportIn();
    const probe = () => transport.probe({ kind: "tcp", host: "127.0.0.1", port }, 30_000, NEVER);
    expect(await probe()).toBeUndefined();
    close();
    expect(await probe()).toBe(`127.0.0.1:${port}: connection refused`);
  });
});
