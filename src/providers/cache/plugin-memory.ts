import { statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { isMapping, isSequence, type Value } from "../../values/value.ts";
import type { Launch } from "../process/child.ts";
import type { RawSchema } from "../protocol/schema.ts";
import { CacheStore, digest } from "./store.ts";

/** What shells, terminals and npm change from one command to the next, and what only we read. */
const INCIDENTAL =
  /^(_|PWD|OLDPWD|SHLVL|LINES|COLUMNS|WINDOWID|GPG_TTY|SSH_(TTY|CLIENT|CONNECTION)|TMUX.*|TERM.*|ITERM_.*|XDG_SESSION_.*|npm_.*|TF_VAR_.*|TF_CLI_ARGS.*|STEMFORM_.*)$/;

/** What CI systems set anew for each build. A plugin may care whether one is set, as for a job's token, and no more. */
const PER_BUILD = new RegExp(
  `^(${[
    "HOSTNAME|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID",
    "BUILD_.*|JOB_.*|RUN_.*_URL|EXECUTOR_NUMBER|NODE_NAME|STAGE_NAME|BRANCH_NAME|CHANGE_.*|GIT_(COMMIT|BRANCH|PREVIOUS_.*)",
    "(JENKINS|HUDSON)_.*COOKIE",
    "GITHUB_(RUN_.*|SHA|REF.*|(HEAD|BASE)_REF|JOB|.*ACTOR.*|ACTION.*|EVENT_.*|WORKFLOW.*|ENV|OUTPUT|PATH|STATE|STEP_SUMMARY)",
    "RUNNER_.*|ACTIONS_.*|CI_.*|GITLAB_USER_.*|CIRCLE_.*|BUILDKITE_.*|BITBUCKET_(BUILD_NUMBER|COMMIT|BRANCH|.*_UUID)",
    "CODEBUILD_.*|AGENT_(ID|NAME|MACHINENAME)|SYSTEM_(JOB.*|STAGE.*|PHASE.*|TASK.*|PLANID|TIMELINEID|PIPELINESTARTTIME)",
  ].join("|")})$`,
);

const HEADER_BYTES = 5;

/**
 * What is remembered about one plugin package. The environment is part of every key, since plugins read it
 * even to build their schema: an argument with a default from a variable is required only while that is unset.
 */
export class PluginMemory {
  readonly #schemas: CacheStore;
  readonly #validations: CacheStore;
  readonly #key: Buffer;
  readonly #launch: Launch;

  constructor(fingerprint: string, launch: Launch) {
    const { environment } = launch;
    const variables = Object.entries(environment)
      .filter(([name, value]) => value !== undefined && !INCIDENTAL.test(name))
      .map(([name, value]) => (PER_BUILD.test(name) ? name : `${name}=${value}`));
    this.#key = digest([fingerprint, ...variables.sort()]);
    this.#launch = launch;
    this.#schemas = new CacheStore(environment, "schemas", 32);
    this.#validations = new CacheStore(environment, "validations", 256);
  }

  schema(): RawSchema | undefined {
    const content = this.#schemas.read([this.#key]);
    if (!content) return undefined;
    const split = HEADER_BYTES + content.readUInt32BE(1);
    return {
      version: content[0] === 6 ? 6 : 5,
      schemas: content.subarray(HEADER_BYTES, split),
      identities: content.subarray(split),
    };
  }

  rememberSchema({ version, schemas, identities }: RawSchema): void {
    const header = Buffer.alloc(HEADER_BYTES, version);
    header.writeUInt32BE(schemas.length, 1);
    this.#schemas.write([this.#key], Buffer.concat([header, schemas, identities]));
  }

  /** Whether the plugin had nothing to say about this configuration. The entry is empty: only its name counts. */
  validation(config: Value, encoded: Uint8Array): { readonly passed: boolean; remember(): void } {
    const key = [this.#key, this.#launch.workingDirectory, encoded, ...this.#fileStamps(config)];
    return {
      passed: this.#validations.read(key) !== undefined,
      remember: () => this.#validations.write(key, new Uint8Array(0)),
    };
  }

  /** A validator may open a file that an argument names. */
  #fileStamps(value: Value): string[] {
    if (isSequence(value)) return value.items.flatMap((item) => this.#fileStamps(item));
    if (isMapping(value)) return [...value.entries.values()].flatMap((item) => this.#fileStamps(item));
    if (value.kind !== "string" || value.value === "") return [];
    try {
      const path = value.value.replace(/^~(?=\/)/, () => this.#launch.environment.HOME ?? homedir());
      const { ino, size, ctimeNs } = statSync(resolve(this.#launch.workingDirectory, path), { bigint: true });
      return [`${ino}:${size}:${ctimeNs}`];
    } catch {
      return [""];
    }
  }
}
