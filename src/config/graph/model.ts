import type { ProviderConfigAddress } from "../../addresses/provider.ts";
import type { Diagnostic } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { Expression } from "../../syntax/tree.ts";
import type {
  ActionConfig,
  BlockConfig,
  CheckConfig,
  LocalConfig,
  ModuleCall,
  ModuleTree,
  OutputConfig,
  ProviderConfig,
  Reference,
  ResourceConfig,
  VariableConfig,
} from "../model.ts";

export type EdgeRole =
  /** An expression reads it. */
  | "value"
  /** `depends_on` lists it. */
  | "order"
  /** A module's expansion or contents, or a block's provider. */
  | "structure"
  /** A provisioner, `connection` or `action_trigger` inside a resource needs it. */
  | "provision"
  /** It is the `resource` of a named provisioner or a check. */
  | "object"
  /** The `connection` taken over from that resource reads it. */
  | "connection"
  /** A named provisioner on the object of a check. */
  | "implied";

export interface Edge {
  readonly to: Node;
  readonly role: EdgeRole;
  /** The module in which the reference is written. */
  readonly from: ModuleTree;
  readonly reference?: Reference | undefined;
  /** The whole argument that holds the reference. */
  readonly expression?: Expression | undefined;
  /** For the role "connection": whose block it is. */
  readonly owner?: ResourceConfig | undefined;
}

interface Common<Kind extends string> {
  readonly kind: Kind;
  readonly id: number;
  /** Its address without instance keys. */
  readonly label: string;
  /** The module that has one of it in each instance. */
  readonly tree: ModuleTree;
  readonly range: Range | undefined;
  /** What it waits for. These edges form no cycle. */
  edges: Edge[];
  /** References from a resource's provisioners that lead back to the resource. */
  lowered: Edge[];
  /** What the `on` arguments and the rollout's hooks in it read. It does not wait for these. */
  unawaited?: Edge[] | undefined;
  /** Shared by the nodes on such a way back. */
  loop: number | undefined;
}

export interface VariableNode extends Common<"variable"> {
  readonly config: VariableConfig;
}

export interface LocalNode extends Common<"local"> {
  readonly config: LocalConfig;
}

export interface OutputNode extends Common<"output"> {
  readonly config: OutputConfig;
}

/** Decides a module's instances. It lives in the calling module. */
export interface ExpandNode extends Common<"expand"> {
  readonly call: ModuleCall;
}

/** Everything in a module. */
export type ContentsNode = Common<"contents">;

export interface CheckNode extends Common<"check"> {
  readonly config: CheckConfig;
}

export interface ProviderNode extends Common<"provider"> {
  readonly address: ProviderConfigAddress;
  /** Undefined for a provider that has no block. */
  readonly config: ProviderConfig | undefined;
}

export interface ProviderBinding {
  readonly node: ProviderNode;
  /** Picks an instance of a provider with `for_each`. It is written in the call of `passedTo`, or else in the block. */
  readonly key: { readonly expression: Expression; readonly passedTo: ModuleTree | undefined } | undefined;
}

export interface AttachedResource {
  readonly config: ResourceConfig;
  /** Set when only one instance is meant. */
  readonly key: Expression | undefined;
}

/** What `resource =` names, as far as its text tells. */
export type Attachment =
  | { readonly kind: "resource"; readonly part: AttachedResource }
  | { readonly kind: "resources"; readonly parts: readonly AttachedResource[] }
  /** `call` is set when the objects are the instances of that module call, or one thing from each. */
  | { readonly kind: "objects"; readonly expression: Expression; readonly call: ModuleCall | undefined };

export interface BlockNode extends Common<"block"> {
  readonly config: BlockConfig;
  provider: ProviderBinding | undefined;
  readonly attachment: Attachment | undefined;

  /** The error for an argument that reads the resource itself. It counts only if there is an instance. */
  selfReference?: Diagnostic | undefined;
}

/** An action has no value. A resource that triggers it waits for what it reads. */
export interface ActionNode extends Common<"action"> {
  readonly config: ActionConfig;
  provider: ProviderBinding | undefined;
}

export type Node =
  ActionNode | VariableNode | LocalNode | OutputNode | ExpandNode | ContentsNode | CheckNode | ProviderNode | BlockNode;

export interface ReferenceGraph {
  /** Each node comes after all that its `edges` lead to. */
  readonly nodes: readonly Node[];
  /** By label. */
  readonly blocks: ReadonlyMap<string, BlockNode>;
  /** By label. */
  readonly actions: ReadonlyMap<string, ActionNode>;
  /** The provisioners with `when = manual`, by label. No plan has them, so they are not among the nodes or the blocks. */
  readonly runbooks: ReadonlyMap<string, BlockNode>;
  /** By `providerKey`. */
  readonly providers: ReadonlyMap<string, ProviderNode>;
}

export function modulePrefix(tree: ModuleTree): string {
  return tree.path.map((name) => `module.${name}.`).join("");
}

export function isNamed(node: Node): boolean {
  return node.kind === "block" && (node.config.mode === "provisioner" || node.config.mode === "verify");
}

export function isRunbook(node: Node): boolean {
  return node.kind === "block" && node.config.mode === "provisioner" && node.config.when === "manual";
}

/** The providers that some resource or action is bound to. The stock tools do not look into the block of any other. */
export function usedProviders(nodes: readonly Node[]): Set<Node | undefined> {
  return new Set(nodes.map((node) => ("provider" in node ? node.provider?.node : undefined)));
}

/** Every edge to something that a node reads, whether or not it waits for that. */
export function edgesRead(node: Node): Edge[] {
  return [...node.edges, ...node.lowered, ...(node.unawaited ?? [])];
}
