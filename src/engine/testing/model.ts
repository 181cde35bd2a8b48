import { compareInstances, formatInstance } from "../../addresses/address.ts";
import type { RunBlock, TestFile, TestSuite } from "../../config/tests/model.ts";
import type { RawValue } from "../../config/variable-values.ts";
import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import type { State } from "../../state/model.ts";
import type { EngineContext } from "../model/context.ts";
import type { Plan } from "../model/plan.ts";
import type { StateWriter } from "../ports/state-store.ts";

const BEST_FIRST = ["pending", "skip", "pass", "fail", "error"] as const;

/** After "fail", a false assertion, the file goes on. After "error" the blocks that come later are skipped. */
export type TestStatus = (typeof BEST_FIRST)[number];

export function worstOf(statuses: readonly TestStatus[]): TestStatus {
  return BEST_FIRST.findLast((status) => statuses.includes(status)) ?? "pending";
}

export interface RunResult {
  readonly run: RunBlock;
  readonly status: TestStatus;
  readonly diagnostics: readonly Diagnostic[];
  /** What the assertions were made against. */
  readonly subject?: { readonly plan: Plan } | { readonly state: State } | undefined;
  /** How many provisioners, undos and checks passed without executing. */
  readonly mockedSteps?: number | undefined;
  readonly timing?: { readonly start: Date; readonly durationMs: number } | undefined;
}

/** How the destroy of one state ended. */
export interface CleanupResult {
  /** The last block that applied to it. */
  readonly run: RunBlock;
  readonly diagnostics: readonly Diagnostic[];
  readonly state: State;
  /** The file that holds it. */
  readonly place: string;
}

export interface FileResult {
  readonly file: TestFile;
  readonly status: TestStatus;
  /** Those that belong to no block. */
  readonly diagnostics: readonly Diagnostic[];
  readonly runs: readonly RunResult[];
  readonly cleanups: readonly CleanupResult[];
}

export type TestEvent = { readonly file: TestFile } & (
  | { readonly kind: "file-start" | "file-teardown" }
  | { readonly kind: "file-end"; readonly result: FileResult }
  | { readonly kind: "run-start" | "cleanup-start"; readonly run: RunBlock }
  /** From here to its cleanup, the state may hold real objects. */
  | {
      readonly kind: "apply-start";
      readonly run: RunBlock;
      readonly plan: Plan;
      readonly writer: Pick<StateWriter, "state">;
      readonly place: string;
    }
  | { readonly kind: "run-end"; readonly result: RunResult }
  | { readonly kind: "cleanup-end"; readonly result: CleanupResult }
);

/** Where one of a test file's states is kept, apart from every workspace. It starts empty. */
export interface ScratchState {
  readonly place: string;
  open(): Promise<StateWriter>;
  /** Deletes its files. */
  discard(): void;
}

/** All that a test file is given from outside. */
export interface TestSetting {
  readonly suite: TestSuite;
  /** Each block replaces its configuration and variables. Its signal stops the blocks, and not the cleanup. */
  readonly context: EngineContext;
  /** From the environment, the tfvars files and the options. */
  readonly given: ReadonlyMap<string, RawValue>;
  /** How many `parallel` blocks may run at a time. */
  readonly blockParallelism: number;
  /** Report the failures that `expect_failures` lists, too. */
  readonly verbose: boolean;
  newState(): ScratchState;
  report(event: TestEvent): Promise<void> | void;
}

/** The objects and runs that a state holds, which leaves out data sources. */
export function heldIn({ instances }: State): { readonly address: string; readonly deposed: string | undefined }[] {
  return [...instances.values()]
    .filter(({ address }) => address.mode !== "data")
    .sort((left, right) => compareInstances(left.address, right.address))
    .flatMap(({ address, current, deposed }) =>
      [...(current ? [undefined] : []), ...deposed.keys()].map((key) => ({
        address: formatInstance(address),
        deposed: key,
      })),
    );
}
