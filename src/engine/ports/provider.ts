import type { ProviderSource } from "../../addresses/provider.ts";
import type { Parameter } from "../../language/function.ts";
import type { BlockSchema, IdentitySchema, ResourceSchema } from "../../schema/schema.ts";
import type { Type } from "../../values/type.ts";
import type { Path, Value } from "../../values/value.ts";

export interface ProviderProblem {
  readonly severity: "error" | "warning";
  readonly summary: string;
  readonly detail: string;
  readonly path?: Path | undefined;
}

/** Calls never reject: a crashed plugin answers with a problem that holds its last output. */
export interface Reply {
  readonly problems: readonly ProviderProblem[];
}

export type SchemaMode = "managed" | "data" | "ephemeral" | "action";

export interface ProviderFunction {
  readonly parameters: readonly Parameter[];
  readonly variadic?: Parameter | undefined;
  readonly returns: Type;
  readonly summary?: string;
  readonly description?: string;
  readonly deprecation?: string;
}

/** Each schema is decoded when first asked for, and is the same object from then on. */
export interface ProviderSchema {
  readonly provider: BlockSchema;
  readonly providerMeta: BlockSchema | undefined;
  /** Whether it wants to see plans for deletions. */
  readonly plansDestroy: boolean;
  readonly generatesConfig?: boolean;
  resource(mode: SchemaMode, type: string): ResourceSchema | undefined;
  identity(type: string): IdentitySchema | undefined;
  types(mode: SchemaMode): readonly string[];
  function(name: string): ProviderFunction | undefined;
  functionNames(): readonly string[];
}

/** An object as a provider sees it: unmarked. `value` is null when there is none. */
export interface RemoteObject {
  readonly value: Value;
  readonly private: Uint8Array | undefined;
  readonly identity: Value | undefined;
}

export interface PlanRequest {
  readonly type: string;
  readonly prior: RemoteObject;
  readonly proposed: Value;
  /** During apply, the private data that came with the plan. */
  readonly plannedPrivate?: Uint8Array | undefined;
  readonly config: Value;
  readonly meta: Value | undefined;
}

export interface ApplyRequest {
  readonly type: string;
  readonly prior: Value;
  readonly planned: RemoteObject;
  readonly config: Value;
  readonly meta: Value | undefined;
}

export interface RawObject {
  readonly version: number;
  readonly json: string;
  readonly flat?: ReadonlyMap<string, string> | undefined;
}

export interface MoveRequest {
  readonly source: ProviderSource;
  readonly sourceType: string;
  readonly targetType: string;
  readonly raw: RawObject;
  readonly private: Uint8Array | undefined;
  readonly identity: RawObject | undefined;
}

export interface Lease {
  readonly private: Uint8Array | undefined;
  readonly renewAt: Date | undefined;
}

/** One configuration of a provider. All values in and out are unmarked. */
export interface Provider {
  readonly schema: ProviderSchema;
  validateConfig(config: Value): Promise<Reply>;
  configure(config: Value): Promise<Reply>;
  validate(mode: SchemaMode, type: string, config: Value): Promise<Reply>;
  upgrade(type: string, raw: RawObject): Promise<Reply & { readonly value: Value }>;
  upgradeIdentity(type: string, raw: RawObject): Promise<Reply & { readonly identity: Value | undefined }>;
  read(type: string, current: RemoteObject, meta: Value | undefined): Promise<Reply & RemoteObject>;
  plan(
    request: PlanRequest,
  ): Promise<Reply & RemoteObject & { readonly requiresReplace: readonly Path[]; readonly legacy: boolean }>;
  /** With `inDoubt`, the request was sent and no usable answer came, so the change may or may not have been made. */
  apply(
    request: ApplyRequest,
  ): Promise<Reply & RemoteObject & { readonly legacy: boolean; readonly inDoubt?: boolean }>;
  import(
    type: string,
    by: { readonly id: string } | { readonly identity: Value },
  ): Promise<Reply & { readonly objects: readonly (RemoteObject & { readonly type: string })[] }>;
  /** The configuration that would give this object. Absent, or undefined, if the provider cannot tell. */
  generateConfig?(type: string, object: Value): Promise<(Reply & { readonly config: Value }) | undefined>;
  move(request: MoveRequest): Promise<Reply & RemoteObject>;
  readData(type: string, config: Value, meta: Value | undefined): Promise<Reply & { readonly value: Value }>;
  openEphemeral(type: string, config: Value): Promise<Reply & Lease & { readonly value: Value }>;
  renewEphemeral(type: string, lease: Lease): Promise<Reply & Lease>;
  closeEphemeral(type: string, lease: Lease): Promise<Reply>;
  planAction(type: string, config: Value): Promise<Reply>;
  /** `progress` gets each message that the action sends on its way. */
  invokeAction(type: string, config: Value, progress: (message: string) => void): Promise<Reply>;
  callFunction(
    name: string,
    args: readonly Value[],
  ): Promise<{ readonly value: Value } | { readonly error: string; readonly argument: number | undefined }>;
  /** Asks calls in flight to finish early. */
  stop(): Promise<void>;
  close(): Promise<void>;
}

/** `schema` and `start` reject with a DiagnosticError when the provider is not installed or does not start. */
export interface ProviderCatalog {
  /** The spelling of the source's host that the lock file has, if it has one. */
  locked(source: ProviderSource): ProviderSource | undefined;
  schema(source: ProviderSource): Promise<ProviderSchema>;
  /** A new, unconfigured provider, for the caller to close. */
  start(source: ProviderSource): Promise<Provider>;
  /** Says that `count` providers will soon be in use at once, so that their processes can start side by side. */
  startAhead?(source: ProviderSource, count: number): void;
}
