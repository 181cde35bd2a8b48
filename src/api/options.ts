import type { VariableConfig } from "../config/model.ts";
import type { EngineEvent } from "../engine/model/events.ts";

export type PlainValue = null | boolean | number | bigint | string | readonly PlainValue[] | PlainObject;
export interface PlainObject {
  readonly [key: string]: PlainValue;
}

/** A `-var` or a `-var-file`. */
export type VariableFlag =
  { readonly kind: "var"; readonly text: string } | { readonly kind: "file"; readonly path: string };

export interface Options {
  /** The root module's folder. Relative paths in the other options start there. Default: the current directory. */
  readonly directory?: string | undefined;
  /** `path.cwd`. Default: the current directory. */
  readonly originalDirectory?: string | undefined;
  /** Default: `process.env`. */
  readonly environment?: NodeJS.ProcessEnv | undefined;
  /** These win over every other source. */
  readonly variables?: PlainObject | undefined;
  readonly variableFlags?: readonly VariableFlag[] | undefined;
  /** Called for a required variable that has no value. The answer is read as the text of a `-var`. */
  readonly askVariable?: ((variable: VariableConfig) => Promise<string | undefined>) | undefined;
  readonly statePath?: string | undefined;
  readonly stateOutPath?: string | undefined;
  readonly backupPath?: string | undefined;
  readonly lock?: boolean | undefined;
  readonly lockTimeoutMs?: number | undefined;
  readonly parallelism?: number | undefined;
  readonly runParallelism?: number | undefined;
  readonly showSensitive?: boolean | undefined;
  /** The modules in which what is deprecated gets a warning. Default: "all". */
  readonly deprecations?: "all" | "local" | "none" | undefined;
  /** Hosts, as "host" or "host:port", whose new key is trusted in place of the recorded one. */
  readonly acceptHostKeys?: readonly string[] | undefined;
  /** Aborting starts nothing new, and records what finishes. */
  readonly signal?: AbortSignal | undefined;
  /** A promise returned for an "output" event holds the command back until it resolves. */
  readonly onEvent?: ((event: EngineEvent) => unknown) | undefined;
}

/** Addresses are written as on the command line. */
export interface PlanningOptions extends Options {
  readonly mode?: "normal" | "destroy" | "refresh-only" | undefined;
  readonly refresh?: boolean | undefined;
  /** Refreshes only the objects that would be changed. */
  readonly minimalRefresh?: boolean | undefined;
  readonly targets?: readonly string[] | undefined;
  readonly excludes?: readonly string[] | undefined;
  readonly replace?: readonly string[] | undefined;
  /** An action to invoke, in place of any change. `targets` then chooses its callers. */
  readonly invoke?: string | undefined;
  readonly resume?: boolean | undefined;
  readonly rollout?: boolean | undefined;
  /** A host that cannot be read for drift is an error, and not a warning. */
  readonly requireHosts?: boolean | undefined;
  /** False refuses what cannot be planned yet, in place of leaving it to a later round. */
  readonly defer?: boolean | undefined;
}
