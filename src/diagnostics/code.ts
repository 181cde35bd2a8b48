/**
 * Names a diagnostic that other code has to recognise. Wording is for people and may change, so nothing compares it.
 * A diagnostic that is only shown needs no code.
 */
export type DiagnosticCode =
  /** A reference that is malformed, or names something that is not declared. */
  | "unresolved-reference"
  /** A block lacks an argument that the language requires. */
  | "missing-argument"
  /** One use of a Terraform 0.11 form. */
  | "legacy-syntax"
  /** Evaluating an expression exhausted the stack or the largest size of a value. */
  | "expression-too-complex"
  /** A variable's `validation` is false. */
  | "failed-validation"
  /** An `assert` in a `check` block is false. */
  | "failed-assertion"
  /** An `assert` in a test's `run` block is false. */
  | "failed-test-assertion"
  /** The data source of a `check` block could not be read. The error has been lowered to a warning. */
  | "failed-check-read"
  /** The root module has an ephemeral output, which only a test can read. */
  | "ephemeral-root-output"
  /** A refused block that says where or how the state is kept. Going on would use the wrong state, or expose it. */
  | "unsupported-state-storage"
  /** A provider gave no answer to a create, so the object may exist without being in the state. */
  | "create-in-doubt"
  /** A provider could not be configured, or could not read, import or open something. */
  | "provider-failure"
  /** A provider could not decode a stored object, or plan a change whose configuration it had found valid. */
  | "unplannable"
  /** The stored state cannot be parsed. */
  | "damaged-state"
  /** There is no state, but a backup or a journal shows that there was one. */
  | "missing-state"
  /** The state is no longer the one that an interrupted apply's journal started from. */
  | "changed-state";
