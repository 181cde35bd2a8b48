import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { tool } from "./tools.ts";

const folder = process.env.STEMFORM_TEST_FOLDER ?? "";

/** The bundle that the global set-up built. */
export const DIST = join(folder, "dist");
export const STEMFORM = join(DIST, "stemform.js");

/** A stock tool spends much of a short run on collecting garbage and on making keys for each local plugin's socket. */
const QUICK_STOCK = { GOGC: "400", TF_DISABLE_PLUGIN_TLS: "1" };

/** `null` deletes a file. Text that starts with `#!` is made executable. */
export type Files = Record<string, string | Uint8Array | null>;
export type Environment = Record<string, string | undefined>;

export interface RunOptions {
  env?: Environment;
  input?: string;
  /** In a process group of its own, which can be signalled as a terminal does. */
  detached?: boolean;
}

export interface Result {
  code: number | null;
  stdout: string;
  stderr: string;
}

export type Running = ChildProcessWithoutNullStreams & {
  result: Promise<Result>;
  /** Resolves once the output so far matches; rejects if the process ends first. */
  waitFor(pattern: string | RegExp): Promise<void>;
};

/** The addresses that completed each kind of step, in the order in which they finished. */
export interface ApplyResult extends Result {
  created: string[];
  updated: string[];
  deleted: string[];
  ran: string[];
  undone: string[];
  verified: string[];
}

function words(args: string | readonly string[]) {
  return typeof args === "string" ? args.split(" ") : args;
}

/** A string is passed as it is, and any other value as JSON. */
export function variableFlags(variables: Record<string, unknown>) {
  return Object.entries(variables).map(
    ([name, value]) => `-var=${name}=${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
}

function watch(child: ChildProcessWithoutNullStreams): Running {
  const seen = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text) => {
      seen[name] += text;
    });
  }
  child.stdin.on("error", () => {});
  const result = new Promise<Result>((resolve, reject) => {
    child.on("error", reject).on("close", (code) => resolve({ code, ...seen }));
  });
  const waitFor = (pattern: string | RegExp) =>
    new Promise<void>((resolve, reject) => {
      const look = () => {
        const text = seen.stdout + seen.stderr;
        if (typeof pattern === "string" ? text.includes(pattern) : pattern.test(text)) resolve();
      };
      look();
      child.stdout.on("data", look);
      child.stderr.on("data", look);
      result.then(() => reject(new Error(`Ended without printing ${pattern}:\n${seen.stdout}${seen.stderr}`)), reject);
    });
  return Object.assign(child, { result, waitFor });
}

function succeeded<T extends Result>(result: T, what: string): T {
  if (result.code !== 0) throw new Error(`${what} exited with ${result.code}:\n${result.stdout}${result.stderr}`);
  return result;
}

function withSteps(result: Result): ApplyResult {
  const completed = (what: string) =>
    [...result.stdout.matchAll(new RegExp(`^(.+?)(?: \\(deposed object \\w+\\))?: ${what} after `, "gm"))].map(
      (match) => match[1] ?? "",
    );
  return {
    ...result,
    created: completed("Creation complete"),
    updated: completed("Modifications complete"),
    deleted: completed("Destruction complete"),
    ran: completed("Run complete"),
    undone: completed("Undo complete"),
    verified: completed("Check passed"),
  };
}

export class Project {
  readonly dir = mkdtempSync(join(folder, "project-"));
  /** Added to the environment of every command. */
  readonly env: Environment = {};

  path(name: string) {
    return join(this.dir, name);
  }

  write(files: Files) {
    for (const [name, content] of Object.entries(files)) {
      if (content === null) {
        rmSync(this.path(name), { recursive: true, force: true });
        continue;
      }
      mkdirSync(dirname(this.path(name)), { recursive: true });
      const mode = typeof content === "string" && content.startsWith("#!") ? 0o755 : 0o644;
      writeFileSync(this.path(name), content, { mode });
    }
  }

  read(name: string) {
    return readFileSync(this.path(name), "utf8");
  }

  exists(name: string) {
    return existsSync(this.path(name));
  }

  /** Free of the developer's own Terraform settings and certificates (which slow every start), and with `stemform` on the PATH. */
  environment(extra: Environment = {}): Environment {
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(TF_|FORCE_COLOR$|NO_COLOR$|NODE_EXTRA_CA_CERTS$)/.test(name),
    );
    return {
      ...Object.fromEntries(inherited),
      PATH: [join(folder, "bin"), process.env.PATH].join(delimiter),
      XDG_CACHE_HOME: join(folder, "cache"),
      TF_CLI_CONFIG_FILE: join(folder, "offline.tfrc"),
      CHECKPOINT_DISABLE: "1",
      ...this.env,
      ...extra,
    };
  }

  /** Starts the CLI. Its standard input stays open unless `input` is given. */
  spawn(args: string | readonly string[], options: RunOptions = {}) {
    return this.start(process.execPath, [STEMFORM, ...words(args)], options);
  }

  run(args: string | readonly string[], options: RunOptions = {}) {
    return this.spawn(args, { input: "", ...options }).result;
  }

  async ok(args: string | readonly string[], options: RunOptions = {}) {
    return succeeded(await this.run(args, options), `stemform ${words(args).join(" ")}`);
  }

  /** Applies without asking, and throws unless that succeeds. */
  async apply(variables: Record<string, unknown> = {}, ...flags: string[]) {
    return succeeded(await this.tryApply(variables, ...flags), "stemform apply");
  }

  async tryApply(variables: Record<string, unknown> = {}, ...flags: string[]) {
    return withSteps(await this.run(["apply", "-auto-approve", ...variableFlags(variables), ...flags]));
  }

  destroy(variables: Record<string, unknown> = {}, ...flags: string[]) {
    return this.apply(variables, "-destroy", ...flags);
  }

  /** The value of each root output. */
  async outputs() {
    const outputs: Record<string, { value: unknown }> = JSON.parse((await this.ok("output -json")).stdout);
    return Object.fromEntries(Object.entries(outputs).map(([name, { value }]) => [name, value]));
  }

  /** The local state file, parsed. */
  state() {
    return JSON.parse(this.read("terraform.tfstate"));
  }

  /** Runs a stock tool here. Its `init` is kept off the network: it gets `-plugin-dir` unless the arguments have one. */
  stock(name: "tofu" | "terraform", args: string | readonly string[], options: RunOptions = {}) {
    const program = tool(name);
    if (!program) throw new Error(`${name} is not installed; wrap the test in needs("${name}")`);
    const all = [...words(args)];
    if (all.includes("init") && !all.some((word) => word.startsWith("-plugin-dir"))) {
      all.splice(all.indexOf("init") + 1, 0, `-plugin-dir=${tool("plugins") ?? join(folder, "bin")}`);
    }
    return this.start(program, all, { input: "", ...options, env: { ...QUICK_STOCK, ...options.env } }).result;
  }

  /** Starts any program here. */
  start(program: string, args: readonly string[], { env, input, detached }: RunOptions = {}) {
    const running = watch(spawn(program, args, { cwd: this.dir, env: this.environment(env), detached }));
    if (input !== undefined) running.stdin.end(input);
    return running;
  }
}

/** A temporary folder with these files. It is removed when the test run ends. */
export async function project(files: Files = {}) {
  const created = new Project();
  created.write(files);
  return created;
}
