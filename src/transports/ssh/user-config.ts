import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ConnectError } from "../../engine/ports/transport.ts";
import { Slots } from "../../engine/schedule/slots.ts";
import { complaint } from "../shell/failures.ts";
import { homeOf, type Surroundings } from "../surroundings.ts";

export interface Query {
  readonly host: string;
  readonly port: number | undefined;
  readonly user: string | undefined;
  /** The user if the file names none either. Undefined means the local one, as for `ssh`. */
  readonly defaultUser: string | undefined;
}

/** Options by their lower-case names. */
export type HostOptions = ReadonlyMap<string, readonly string[]>;

/** `~/.ssh/config`. OpenSSH itself reads it, so `Include`, `Match` and the rest mean what they always do. */
export class UserConfig {
  /** Undefined if there is none. */
  readonly path: string | undefined;
  readonly #surroundings: Surroundings;
  readonly #answers = new Map<string, Promise<HostOptions>>();
  readonly #slots = new Slots(8);

  constructor(surroundings: Surroundings) {
    const path = join(homeOf(surroundings), ".ssh", "config");
    this.path = existsSync(path) ? path : undefined;
    this.#surroundings = surroundings;
  }

  async lookUp(query: Query): Promise<HostOptions> {
    const path = this.path;
    if (path === undefined) return new Map();
    const id = JSON.stringify(query);
    const answer = this.#answers.get(id) ?? this.#slots.hold(() => this.#ask(path, query));
    this.#answers.set(id, answer);
    return answer;
  }

  async #ask(path: string, { host, port, user, defaultUser }: Query): Promise<HostOptions> {
    // The first value of an option wins, so a default can only be given by a file that includes the user's.
    const folder =
      user === undefined && defaultUser !== undefined ? mkdtempSync(join(tmpdir(), "stemform-")) : undefined;
    const file = folder === undefined ? path : join(folder, "config");
    try {
      if (folder) writeFileSync(file, `Include "${path}"\nHost *\nUser ${defaultUser}\n`);
      const args = ["-G", "-F", file, ...(port ? ["-p", String(port)] : []), ...(user ? ["-l", user] : []), "--", host];
      return parseOptions(await this.#run(path, args));
    } finally {
      if (folder) rmSync(folder, { recursive: true, force: true });
    }
  }

  #run(path: string, args: string[]): Promise<string> {
    return new Promise((resolve, reject) => {
      execFile("ssh", args, { env: this.#surroundings.environment, timeout: 60_000 }, (error, stdout, stderr) => {
        // Without the program, nobody is using its file.
        if (!error || error.code === "ENOENT") resolve(stdout);
        else reject(new ConnectError("settings", `ssh cannot use ${path}: ${complaint(stderr)}`));
      });
    });
  }
}

function parseOptions(text: string): HostOptions {
  const options = new Map<string, string[]>();
  for (const [, name = "", value = ""] of text.matchAll(/^(\S+) (.*)$/gm)) {
    options.set(name, [...(options.get(name) ?? []), value]);
  }
  return options;
}
