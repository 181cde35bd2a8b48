import type { Value } from "../../values/value.ts";

export type DiffAction = "no-op" | "create" | "update" | "delete";

export interface BlockDiff {
  readonly name: string;
  /** The key, for blocks that form a map. */
  readonly label: string | undefined;
  readonly diff: Diff;
}

/** Two values side by side, in the shape in which a plan shows them. `nested` is a schema's nested attribute. */
export type Diff = { readonly action: DiffAction; readonly replaces: boolean } & (
  | { readonly kind: "primitive"; readonly before: Value | undefined; readonly after: Value | undefined }
  | { readonly kind: "unknown"; readonly before: Diff | undefined }
  | {
      readonly kind: "sensitive";
      readonly block: boolean;
      readonly was: boolean;
      readonly is: boolean;
      readonly same: boolean;
    }
  | { readonly kind: "write-only" }
  | { readonly kind: "retyped"; readonly before: Diff; readonly after: Diff }
  | { readonly kind: "list" | "set"; readonly nested: boolean; readonly items: readonly Diff[] }
  | { readonly kind: "map" | "object"; readonly nested: boolean; readonly entries: ReadonlyMap<string, Diff> }
  | { readonly kind: "block"; readonly attributes: ReadonlyMap<string, Diff>; readonly blocks: readonly BlockDiff[] }
);
