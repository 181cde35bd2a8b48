import type { InstanceAddress, Target } from "../../addresses/address.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { Body, Expression } from "../../syntax/tree.ts";
import type { Condition, Configuration, ModuleCall, ProviderReference, VariableConfig } from "../model.ts";

/** The values that a mock gives to computed attributes, a module's outputs or a provisioner's outputs. */
export interface MockValues {
  readonly values: Expression | undefined;
  /** `override_during = plan` */
  readonly duringPlan: boolean;
  readonly range: Range;
}

/** An `override_resource`, `override_data`, `override_module` or `override_provisioner` block. */
export interface Override extends MockValues {
  readonly target: Target;
  readonly targetRange: Range;
}

/** By `formatTarget`. */
export type Overrides = ReadonlyMap<string, Override>;

/** What a `mock_provider` block or a `.tfmock.hcl` file holds. */
export interface MockData {
  /** By resource type, with "data." before that of a data source. */
  readonly defaults: ReadonlyMap<string, MockValues>;
  readonly overrides: Overrides;
}

export type TestProvider = { readonly name: string; readonly alias: string | undefined; readonly range: Range } & (
  | { readonly kind: "real"; readonly body: Body }
  | ({ readonly kind: "mock" } & MockData)
);

export interface RunPlanOptions {
  readonly mode: "normal" | "refresh-only";
  readonly refresh: boolean;
  readonly targets: readonly Target[];
  readonly replace: readonly InstanceAddress[];
}

/** A `run` block. It has nothing to do with the runs of a named provisioner. */
export interface RunBlock {
  readonly name: string;
  readonly command: "plan" | "apply";
  readonly options: RunPlanOptions;
  readonly variables: ReadonlyMap<string, Expression>;
  /** By the module's name for it. Undefined without a `providers` argument. */
  readonly providers: ReadonlyMap<string, ProviderReference> | undefined;
  readonly overrides: Overrides;
  readonly assertions: readonly Condition[];
  readonly expectedFailures: readonly Expression[];
  /** Set if it tests another module than the root. */
  readonly module: ModuleCall | undefined;
  /** Blocks with the same key share a state. It is empty for the root module's. */
  readonly stateKey: string;
  readonly parallel: boolean;
  readonly range: Range;
}

export interface TestFile {
  /** Its path from the working directory. */
  readonly name: string;
  readonly variables: ReadonlyMap<string, Expression>;
  readonly declarations: ReadonlyMap<string, VariableConfig>;
  /** By "name" or "name.alias". */
  readonly providers: ReadonlyMap<string, TestProvider>;
  readonly overrides: Overrides;
  readonly runs: readonly RunBlock[];
  /** No provisioner, undo or check executes. */
  readonly mocksHosts: boolean;
}

export interface TestSuite {
  readonly root: Configuration;
  /** Sorted by name. */
  readonly files: readonly TestFile[];
  /** For each block that has a `module`: that module, loaded as a root. */
  readonly modules: ReadonlyMap<RunBlock, Configuration>;
}
