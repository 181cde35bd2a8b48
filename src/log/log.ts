// The log that TF_LOG asks for. Callers name things and never quote values; known secrets are masked all the same.
import { appendFileSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf } from "../diagnostics/diagnostic.ts";

type Environment = Readonly<Record<string, string | undefined>>;
type Mask = (text: string) => string;

const LEVELS = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR"] as const;
export type Level = (typeof LEVELS)[number];

/** Of every operation under way in this process, since a request or a plugin does not know which one it serves. */
const masks = new Set<Mask>();

/** Applies `mask` to every line until the returned function is called. */
export function maskInLog(mask: Mask): () => void {
  masks.add(mask);
  return () => void masks.delete(mask);
}

function masked(text: string): string {
  return [...masks].reduce((result, mask) => mask(result), text);
}

/** As in Terraform, JSON and any word that is not a level mean TRACE. */
function rankOf(level: string): number {
  return Math.max(0, LEVELS.indexOf(level.toUpperCase() as Level));
}

/** Passes on what a plugin printed, less the lines below the level. A line without a level is always kept. */
export function writePluginLines(text: string, environment: Environment, directory: string): void {
  const lowest = rankOf(environment.TF_LOG_PROVIDER || environment.TF_LOG || "");
  const kept = text
    .trimEnd()
    .split("\n")
    .filter((line) => {
      const [, inJson, inText] = /"@level":"(\w+)"|^.{0,40}\[(TRACE|DEBUG|INFO|WARN|ERROR)\]/.exec(line) ?? [];
      return rankOf(inJson ?? inText ?? "ERROR") >= lowest;
    });
  if (kept.length > 0) append(masked(`${kept.join("\n")}\n`), environment, directory);
}

function append(text: string, { TF_LOG_PATH }: Environment, directory: string): void {
  try {
    if (TF_LOG_PATH) appendFileSync(resolve(directory, TF_LOG_PATH), text, { mode: 0o600 });
    else process.stderr.write(text);
  } catch {
    // A log that cannot be written must not end an apply.
  }
}

export class Log {
  private readonly lowest: number;

  constructor(
    private readonly setting: string,
    private readonly environment: Environment,
    private readonly directory: string,
  ) {
    this.lowest = rankOf(setting);
  }

  /** `subject` is a part of Stemform, such as "engine" or "ssh". */
  write(level: Level, subject: string, message: string): void {
    if (LEVELS.indexOf(level) < this.lowest) return;
    const time = new Date().toISOString();
    const text = masked(message).replace(/\s*\p{Cc}[\s\p{Cc}]*/gu, " ");
    const line =
      this.setting === "JSON"
        ? JSON.stringify({ "@level": level.toLowerCase(), "@message": text, "@module": subject, "@timestamp": time })
        : `${time} ${`[${level}]`.padEnd(7)} ${subject}: ${text}`;
    append(`${line}\n`, this.environment, this.directory);
  }

  /** Logs the start of `work`, so that a hang shows where it is, and then how it ended and how long it took. */
  async timed<T>(subject: string, what: string, work: () => Promise<T>, outcome?: (result: T) => string): Promise<T> {
    const started = performance.now();
    const end = (text: string): void =>
      this.write("DEBUG", subject, `${what}: ${text} (${Math.round(performance.now() - started)} ms)`);
    this.write("DEBUG", subject, `${what}...`);
    try {
      const result = await work();
      end(outcome?.(result) ?? "done");
      return result;
    } catch (cause) {
      end(`failed: ${messageOf(cause)}`);
      throw cause;
    }
  }
}

/** Undefined when nothing is to be logged. A relative TF_LOG_PATH starts at `directory`. */
export function openLog(environment: Environment, directory = process.cwd()): Log | undefined {
  const setting = (environment.TF_LOG || environment.TF_LOG_CORE || "OFF").toUpperCase();
  return setting === "OFF" ? undefined : new Log(setting, environment, directory);
}
