import type { Arguments } from "../engine/hosts/arguments.ts";
import type { BlockSchema } from "../schema/schema.ts";
import type { Value } from "../values/value.ts";
import type { Session } from "./session.ts";

export interface BlockType {
  readonly schema: BlockSchema;
  /** Reports what is wrong with the arguments that are known. */
  check(given: Arguments, session: Session): void;
}

export interface Planned {
  readonly value: Value;
  /** The argument whose change replaces the resource. */
  readonly replacedBy?: string;
  /** Kept in the plan for the apply, and never in state. */
  readonly note?: string;
}

/** `prior` is null for a create, and `planned` for a delete. */
export interface Change {
  readonly prior: Value;
  readonly planned: Value;
  readonly note: string;
}

export interface ResourceType extends BlockType {
  read(state: Value, session: Session): Promise<Value>;
  plan(prior: Value, proposed: Value, session: Session): Planned;
  /** Gives what is to be in state, also after a failure. */
  apply(change: Change, session: Session): Promise<Value>;
}

/** A data source that computes nothing, so that it has nothing to make a plan non-empty with. */
export interface DataType extends BlockType {
  read(given: Arguments, session: Session): Promise<void>;
}
