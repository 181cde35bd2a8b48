import type { Type } from "../values/type.ts";
import type { Value } from "../values/value.ts";

/** The call wrapper converts each argument to `type`, and deals with whatever is not allowed here. */
export interface Parameter {
  readonly name: string;
  readonly type: Type;
  readonly description?: string;
  readonly allowNull?: boolean;
  readonly allowUnknown?: boolean;
  readonly allowDynamic?: boolean;
  /** Without this, marks are stripped at every depth and put on the result. */
  readonly allowMarked?: boolean;
}

export interface FunctionDefinition {
  readonly parameters: readonly Parameter[];
  readonly variadic?: Parameter;
  /** As a function, it sees unmarked arguments that may be unknown, and may throw a FunctionError. */
  readonly returns: Type | ((args: readonly Value[]) => Type);
  /** An unknown result is refined as not null. */
  readonly neverNull?: boolean;
  /** Differs from call to call, so it is unknown until apply. */
  readonly impure?: boolean;
  /** `functions` are those in the caller's scope, which a template may call too. */
  call(args: readonly Value[], returnType: Type, context: FunctionContext, functions?: FunctionSource): Value;
}

export interface FunctionSource {
  function(name: string): FunctionDefinition | undefined;
}

export interface FileStatus {
  readonly isFolder: boolean;
  /** Set for a regular file. */
  readonly size: number | undefined;
  /** Stays the same for as long as a file does, if that can be told. */
  readonly version: string | undefined;
}

/** The language's only way to the outside. Relative paths start at the working directory. */
export interface FileAccess {
  /** Undefined when nothing is there. Throws an Error with a readable message for any other failure. */
  read(path: string): Uint8Array | undefined;
  /** Like `read`, for a file of any size. A chunk is valid only until the next is asked for. */
  chunks(path: string): Iterable<Uint8Array> | undefined;
  /** Takes an absolute path, and reads once. Undefined unless that gives exactly `size` bytes. */
  readExactly(path: string, size: number): Uint8Array | undefined;
  /** Takes an absolute path and follows links. */
  status(path: string): FileStatus | undefined;
  /** The permission bits. Follows links. */
  mode(path: string): number | undefined;
  /** Tells which relative paths below a folder are Stemform's own files, such as the state. */
  ownFilesBelow(folder: string): (path: string) => boolean;
  /** Follows links. */
  kind(path: string): "file" | "directory" | "other" | undefined;
  /** The names in a folder; empty when there is no such folder. */
  list(path: string): readonly string[];
  readonly workingDirectory: string;
  readonly homeDirectory: string;
}

export const NO_FILES: FileAccess = {
  read: () => undefined,
  chunks: () => undefined,
  readExactly: () => undefined,
  status: () => undefined,
  mode: () => undefined,
  ownFilesBelow: () => () => false,
  kind: () => undefined,
  list: () => [],
  workingDirectory: "",
  homeDirectory: "",
};

export interface FunctionContext {
  readonly files: FileAccess;
  /** False while validating and planning, when impure functions give unknowns. */
  readonly applying: boolean;
  /** RFC 3339. Undefined while validating. */
  readonly planTimestamp: string | undefined;
  /** `try` gives a partly unknown result as it is, where Terraform makes all of it unknown. */
  readonly keepsKnownParts?: boolean | undefined;
  /** `x == null` is sensitive only if `x` is as a whole, and not for a secret inside it. */
  readonly plainNullTests?: boolean | undefined;
  /** Told of each secret that goes into a longer value, where it could no longer be found. */
  readonly noteSecret?: (value: Value) => void;
}

/**
 * A function's complaint about its input. Any other exception passes through the evaluator, `try` and `can`
 * untouched: that is how a provider function suspends an evaluation.
 */
export class FunctionError extends Error {
  readonly argument: number | undefined;

  constructor(message: string, argument?: number) {
    super(message);
    this.argument = argument;
  }
}
