import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";

export type Environment = Record<string, string | undefined>;

export interface Measurement {
  seconds: number;
  /** User and system time, with that of the children which it waited for. Undefined without GNU time. */
  cpuSeconds: number | undefined;
  /** The peak resident size of its largest process. Undefined without GNU time. */
  megabytes: number | undefined;
  /** The longest chain of messages and answers with one host, where a relay has counted them. */
  roundTrips?: number;
  /** The size of the state, for a shape whose state has to grow faster than its configuration. */
  stateBytes?: number;
  output: string;
}

const GNU_TIME = ["/usr/bin/time", "gtime"].find((name) => spawnSync(name, ["-f", "%M", "true"]).status === 0);

/** Runs a command with its output in a pipe, and throws unless it succeeds. */
export async function measure(command: string[], cwd: string, env: Environment): Promise<Measurement> {
  const usageFile = join(cwd, ".usage");
  const [program = "", ...args] = GNU_TIME ? [GNU_TIME, "-o", usageFile, "-f", "%U %S %M", ...command] : command;
  const chunks: Buffer[] = [];
  const started = performance.now();
  const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => chunks.push(chunk));
  const [code] = await once(child, "close");
  const seconds = (performance.now() - started) / 1000;
  const output = Buffer.concat(chunks).toString();
  if (code !== 0) throw new Error(`${command.join(" ")} exited with ${code}:\n${output.slice(-2000)}`);
  if (!GNU_TIME) return { seconds, cpuSeconds: undefined, megabytes: undefined, output };
  const [user = 0, system = 0, kibibytes = 0] = readFileSync(usageFile, "utf8").split(" ").map(Number);
  return { seconds, cpuSeconds: user + system, megabytes: (kibibytes * 1024) / 1e6, output };
}
