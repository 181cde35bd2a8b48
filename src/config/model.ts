import type { BlockName, InstanceKey, Target } from "../addresses/address.ts";
import type { ProviderSource } from "../addresses/provider.ts";
import type { Range, SourceFile } from "../diagnostics/range.ts";
import type { TypeConstraint } from "../language/type-constraint.ts";
import type { Body, Expression } from "../syntax/tree.ts";
import type { Path, Value } from "../values/value.ts";

/** How a reference picks one instance: by a literal, or by the referring block's `count.index` or `each.key`. */
export type ReferenceKey = { readonly kind: "literal"; readonly key: InstanceKey } | { readonly kind: "own" };

export type Reference = { readonly range: Range } & (
  | { readonly kind: "variable" | "local"; readonly name: string }
  | {
      readonly kind: "block";
      readonly block: BlockName;
      readonly key: ReferenceKey | undefined;
      /** The name that follows the block and its key. */
      readonly attribute?: string | undefined;
    }
  | {
      readonly kind: "module";
      readonly name: string;
      readonly key: ReferenceKey | undefined;
      readonly output: string | undefined;
    }
  /** A call of `provider::NAME::...`. */
  | { readonly kind: "providerFunction"; readonly name: string }
  | { readonly kind: "self" | "count" | "each" | "path" | "terraform"; readonly name: string | undefined }
);

/** Every `range` below is the header of the block that declares the thing. */
export interface Condition {
  readonly condition: Expression;
  readonly errorMessage: Expression;
  readonly range: Range;
}

export interface VariableConfig {
  readonly name: string;
  /** `any` when there is no `type`; see `typed`. */
  readonly constraint: TypeConstraint;
  readonly typed: boolean;
  /** Its type is `"list"` in quotes, which only Terraform 0.11 took. */
  readonly oldList: boolean;
  /** Already converted. Undefined for a required variable. */
  readonly default: Value | undefined;
  readonly description: string | undefined;
  readonly deprecated: string | undefined;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
  readonly nullable: boolean;
  /** Only for a warning: any variable may be used while loading, as in OpenTofu. */
  readonly const: boolean;
  readonly validations: readonly Condition[];
  readonly range: Range;
}

export interface LocalConfig {
  readonly name: string;
  readonly expression: Expression;
  readonly range: Range;
}

export interface OutputConfig {
  readonly name: string;
  readonly expression: Expression;
  readonly constraint: TypeConstraint | undefined;
  readonly description: string | undefined;
  readonly deprecated: string | undefined;
  readonly sensitive: boolean;
  readonly ephemeral: boolean;
  readonly dependsOn: readonly Reference[];
  readonly preconditions: readonly Condition[];
  readonly range: Range;
}

/** `enabled` is OpenTofu's `lifecycle { enabled = ... }`; `resource` is for named provisioners and checks. */
export interface Repetition {
  readonly kind: "count" | "for_each" | "enabled" | "resource";
  readonly expression: Expression;
}

/** `aws`, `aws.west` or `aws.region[each.key]`, by the module's local name for the provider. */
export interface ProviderReference {
  readonly name: string;
  readonly alias: string | undefined;
  readonly key: Expression | undefined;
  readonly range: Range;
}

export interface GateConfig {
  /** The name of a `verify` block in the same module. */
  readonly name: string;
  readonly range: Range;
}

export const ROLLOUT_HOOKS = ["last", "before", "after"] as const;
export type RolloutHook = (typeof ROLLOUT_HOOKS)[number];

export interface RolloutConfig {
  readonly batch: Expression;
  readonly gates: readonly GateConfig[];
  readonly soak: Expression | undefined;
  readonly hooks: Readonly<Partial<Record<RolloutHook, HookConfig>>>;
  readonly maxFailures: Expression | undefined;
  readonly paceNew: Expression | undefined;
  readonly range: Range;
}

export type ProvisionerType = "local-exec" | "remote-exec" | "file";

export interface NestedProvisioner {
  readonly type: ProvisionerType;
  readonly when: "create" | "destroy";
  readonly onFailure: "fail" | "continue";
  readonly connection: Body | undefined;
  /** Without `when`, `on_failure` and `connection`. */
  readonly body: Body;
  readonly range: Range;
}

export interface ActionConfig extends BlockName {
  readonly mode: "action";
  readonly provider: ProviderReference;
  readonly repetition: Repetition | undefined;
  /** Its `config` block, which is empty if there is none. */
  readonly body: Body;
  readonly range: Range;
}

export type ActionEvent = `${"before" | "after"}_${"create" | "update" | "destroy"}`;

/** An entry of `actions`, such as `action.aws_lambda_invoke.warm[each.key]`. */
export interface ActionReference {
  /** As `formatName` gives it. */
  readonly name: string;
  readonly key: Expression | undefined;
  readonly range: Range;
}

export interface ActionTrigger {
  readonly events: readonly ActionEvent[];
  readonly actions: readonly ActionReference[];
  readonly condition: Expression | undefined;
  readonly onFailure: "halt" | "taint" | "continue";
}

interface BlockCommon extends BlockName {
  readonly repetition: Repetition | undefined;
  readonly dependsOn: readonly Reference[];
  readonly connection: Body | undefined;
  /** Without what the other fields hold. */
  readonly body: Body;
  readonly range: Range;
}

export interface ResourceConfig extends BlockCommon {
  readonly mode: "managed" | "data" | "ephemeral";
  /** The `provider` argument, or what the type implies. */
  readonly provider: ProviderReference;
  readonly provisioners: readonly NestedProvisioner[];
  readonly createBeforeDestroy: boolean | undefined;
  /** An expression only if it is not a constant. */
  readonly preventDestroy: boolean | Expression;
  /** False for `lifecycle { destroy = false }`. */
  readonly destroy: boolean;
  readonly ignoreChanges: "all" | readonly Path[];
  readonly ignoreChangesRange: Range | undefined;
  readonly replaceTriggeredBy: readonly Expression[];
  readonly actionTriggers: readonly ActionTrigger[];
  readonly preconditions: readonly Condition[];
  readonly postconditions: readonly Condition[];
  readonly rollout: RolloutConfig | undefined;
  /** The `check` block that a scoped data source stands in. */
  readonly check: string | undefined;
  /** It has no block yet: its body is written from the object that it imports. */
  readonly generated?: boolean | undefined;
}

/** Commands that go with a block, such as its `destroy { }`. In them, `self` and the keys are the member's. */
export interface HookConfig {
  /** Names another host to execute on. It is kept out of the body, because it creates no dependency. */
  readonly on: Expression | undefined;
  readonly body: Body;
  readonly range: Range;
}

export interface UndoConfig extends HookConfig {
  readonly onFailure: "fail" | "continue";
  /** False if it is skipped when its whole group goes. */
  readonly teardown: boolean;
}

/** A named provisioner. Its `file` blocks stay in `body`. */
export interface ProvisionerConfig extends BlockCommon {
  readonly mode: "provisioner";
  readonly provisionerType: ProvisionerType;
  readonly on: Expression | undefined;
  readonly when: "create" | "always" | "once" | "manual";
  readonly onFailure: "fail" | "continue";
  readonly destroy: UndoConfig | undefined;
  readonly diagnose: HookConfig | undefined;
  readonly expect: HookConfig | undefined;
  readonly rollout: RolloutConfig | undefined;
}

/** Its `http` and `tcp` blocks stay in `body`. */
export interface VerifyConfig extends BlockCommon {
  readonly mode: "verify";
  readonly on: Expression | undefined;
  readonly diagnose: HookConfig | undefined;
}

export type BlockConfig = ResourceConfig | ProvisionerConfig | VerifyConfig;

export interface ProviderConfig {
  readonly name: string;
  readonly alias: string | undefined;
  readonly forEach: Expression | undefined;
  /** The deprecated constraint. It is among the module's requirements too. */
  readonly version?: string | undefined;
  readonly body: Body;
  readonly range: Range;
}

export interface ProviderRequirement {
  readonly source: ProviderSource;
  /** Whether the source named a host. If not, the state or the lock file chooses between the public registries. */
  readonly explicitHost: boolean;
  readonly constraints: readonly string[];
  readonly aliases: readonly string[];
  /** Those of `source` and `version` that use variables, locals or functions, until `Statics.resolve` works them out. */
  readonly unresolved?:
    | { readonly source: Expression | undefined; readonly version: Expression | undefined }
    | undefined;
  /** Undefined when it is only implied by a resource type or a `provider` block. */
  readonly range: Range | undefined;
}

export interface ModuleCall {
  readonly name: string;
  readonly source: string;
  readonly version: string | undefined;
  /** Set while `source` or `version` uses variables, locals or functions, until `Statics.resolve` works them out. */
  readonly unresolved?: { readonly source: Expression; readonly version: Expression | undefined } | undefined;
  readonly ignoreNestedDeprecations?: boolean | undefined;
  readonly repetition: Repetition | undefined;
  readonly dependsOn: readonly Reference[];
  /** By the child's name for it, such as "aws" or "aws.west". Undefined without a `providers` argument. */
  readonly providers: ReadonlyMap<string, ProviderReference> | undefined;
  readonly inputs: ReadonlyMap<string, Expression>;
  readonly rollout?: RolloutConfig | undefined;
  readonly range: Range;
}

/** Addresses are relative to the module that declares the block. */
export interface MovedConfig {
  readonly from: Target;
  readonly to: Target;
  readonly range: Range;
}

export interface RemovedConfig {
  readonly from: Target;
  readonly destroy: boolean;
  readonly connection: Body | undefined;
  readonly provisioners: readonly NestedProvisioner[];
  readonly range: Range;
}

export interface ImportConfig {
  /** Its keys may be expressions. */
  readonly to: Expression;
  /** The block that `to` names, as `formatStatic` gives it. */
  readonly block: string;
  readonly id: Expression | undefined;
  readonly identity: Expression | undefined;
  readonly forEach: Expression | undefined;
  readonly provider: ProviderReference | undefined;
  readonly range: Range;
}

export interface CheckConfig {
  readonly name: string;
  readonly assertions: readonly Condition[];
  readonly range: Range;
}

export interface BackendConfig {
  readonly type: string;
  readonly body: Body;
  readonly range: Range;
}

export interface Module {
  /** As `path.module` gives it: relative to the working directory, "." for the root. */
  readonly directory: string;
  readonly variables: ReadonlyMap<string, VariableConfig>;
  readonly locals: ReadonlyMap<string, LocalConfig>;
  readonly outputs: ReadonlyMap<string, OutputConfig>;
  /** By `formatName`. */
  readonly blocks: ReadonlyMap<string, BlockConfig>;
  /** By `formatName`. */
  readonly actions: ReadonlyMap<string, ActionConfig>;
  readonly calls: ReadonlyMap<string, ModuleCall>;
  /** By "name" or "name.alias". */
  readonly providers: ReadonlyMap<string, ProviderConfig>;
  /** By local name, for every provider that the module uses, declared or not. */
  readonly requirements: ReadonlyMap<string, ProviderRequirement>;
  /** By local name. */
  readonly providerMeta: ReadonlyMap<string, Body>;
  readonly moved: readonly MovedConfig[];
  readonly removed: readonly RemovedConfig[];
  readonly imports: readonly ImportConfig[];
  readonly checks: ReadonlyMap<string, CheckConfig>;
  readonly backend: BackendConfig | undefined;
}

export interface ModuleTree {
  /** Call names from the root. */
  readonly path: readonly string[];
  readonly module: Module;
  readonly parent: ModuleTree | undefined;
  readonly call: ModuleCall | undefined;
  readonly children: ReadonlyMap<string, ModuleTree>;
}

export interface Configuration {
  readonly root: ModuleTree;
  /** Every file read, by its path from the working directory. With `moduleDirectories`, enough to load it again. */
  readonly files: ReadonlyMap<string, SourceFile>;
  /** By call names joined with dots. */
  readonly moduleDirectories: ReadonlyMap<string, string>;
}
