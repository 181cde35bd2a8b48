import type { Type } from "../values/type.ts";

export type Nesting = "single" | "group" | "list" | "set" | "map";

export interface AttributeSchema {
  /** For an attribute with `nested`, the type which that implies. */
  readonly type: Type;
  readonly nested?:
    | { readonly nesting: Nesting; readonly attributes: ReadonlyMap<string, AttributeSchema> }
    | undefined;
  readonly required?: boolean;
  readonly optional?: boolean;
  readonly computed?: boolean;
  readonly sensitive?: boolean;
  readonly writeOnly?: boolean;
  readonly deprecated?: boolean;
  readonly description?: string;
  readonly markdown?: boolean;
}

export interface NestedBlockSchema {
  readonly nesting: Nesting;
  readonly block: BlockSchema;
  readonly minItems?: number;
  readonly maxItems?: number;
}

export interface BlockSchema {
  readonly attributes: ReadonlyMap<string, AttributeSchema>;
  readonly blocks: ReadonlyMap<string, NestedBlockSchema>;
  /** For a nested block: where none is written, the provider may supply some. */
  readonly computed?: boolean;
  readonly deprecated?: boolean;
  readonly description?: string;
  readonly markdown?: boolean;
}

export interface ResourceSchema {
  readonly version: number;
  readonly block: BlockSchema;
  /** A nested block that only the objects which use it have. See `later-block.ts`. */
  readonly laterBlock?: { readonly name: string; readonly schema: ResourceSchema } | undefined;
}

export interface IdentitySchema {
  readonly version: number;
  /** `required` and `optional` say what an import needs. */
  readonly attributes: ReadonlyMap<string, AttributeSchema>;
}
