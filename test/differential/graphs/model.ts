export type Repetition =
  | { kind: "single" }
  | { kind: "count"; count: number }
  | { kind: "for_each"; keys: string[] }
  /** As many instances as another block has, while that block is there and repeats. */
  | { kind: "like"; id: number };

/** A reference counts only while it leads to an earlier block, so no edit can make a cycle of references. */
export interface Reference {
  id: number;
  /** For a module, "input" and "trigger" are its two variables. */
  use: "input" | "trigger" | "depends_on" | "replace_triggered_by";
  /** Chooses among the ways to write it. */
  form: number;
}

export interface Block {
  id: number;
  kind: "variable" | "resource" | "data" | "local" | "module" | "output";
  name: string;
  repetition: Repetition;
  references: Reference[];
  value: number;
  trigger: number;
  sensitive?: boolean;
  createBeforeDestroy?: boolean;
  ignoreChanges?: string;
  provisioned?: boolean;
  /** Has a postcondition, which holds. */
  checked?: boolean;
  /** Which provisioners fail, in this step only. */
  fails?: { when: "create" | "destroy"; firstOnly: boolean; tolerated: boolean };
  body?: Body;
}

export interface Body {
  blocks: Block[];
  /** `moved` and `removed` blocks, in this step only. */
  statements: string[];
}

export interface Step {
  files: Record<string, string>;
  /** The folder of each module call, by its dotted path. */
  modules: Record<string, string>;
  edits: string[];
  destroy: boolean;
  refresh?: "never" | "only";
  targets: string[];
  excludes: string[];
  replace: string[];
  taint: string[];
}

/** Every name in its root module, and every file, starts with `name` and an underscore. */
export interface History {
  name: string;
  steps: Step[];
}

export function earlier(body: Body, block: Block, id: number) {
  return body.blocks.slice(0, body.blocks.indexOf(block)).find((other) => other.id === id);
}

/** Undefined for a block that does not repeat. */
export function keysOf(body: Body, block: Block): { counted: boolean; keys: (number | string)[] } | undefined {
  const { repetition } = block;
  if (repetition.kind === "count") return { counted: true, keys: [...Array(repetition.count).keys()] };
  if (repetition.kind === "for_each") return { counted: false, keys: repetition.keys };
  const model = repetition.kind === "like" && earlier(body, block, repetition.id);
  return model ? keysOf(body, model) : undefined;
}

const PREFIXES = { variable: "var", resource: "terraform_data", data: "data.terraform_remote_state" };

export function nameOf({ kind, name }: Block) {
  return `${PREFIXES[kind] ?? kind}.${name}`;
}

export function instancesOf(body: Body, block: Block) {
  return keysOf(body, block)?.keys.map((key) => `${nameOf(block)}[${JSON.stringify(key)}]`) ?? [nameOf(block)];
}
