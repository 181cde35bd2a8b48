import type { BlockName } from "../addresses/address.ts";
import { type Diagnostics, error, withCode } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { literalKey, nameOf, type Step, type Traversal } from "../syntax/traversal.ts";
import type { Expression } from "../syntax/tree.ts";
import type { Reference, ReferenceKey } from "./model.ts";

export interface ReadReference {
  readonly reference: Reference;
  /** The steps that lead into the thing referred to. */
  readonly rest: readonly Step[];
}

/** Tells what a traversal names, by its first steps. */
export function readReference(
  traversal: Traversal,
  bound: ReadonlySet<string>,
  diagnostics: Diagnostics,
): ReadReference | undefined {
  const { root, steps } = traversal;
  const name = nameOf(steps[0]);
  const range = (steps[0] ?? root).range;
  const invalid = (detail: string): undefined =>
    void diagnostics.push(withCode("unresolved-reference", error("Invalid reference", detail, range)));
  const simple = (reference: Reference): ReadReference => ({ reference, rest: steps.slice(1) });
  const mode = root.name;
  if (mode === "self") return simple({ kind: "self", name, range });
  if (name === undefined) return invalid(incomplete(mode) + shellHint(root.name, root.range));
  switch (mode) {
    case "var":
      return simple({ kind: "variable", name, range });
    case "local":
    case "count":
    case "each":
    case "path":
    case "terraform":
      return simple({ kind: mode, name, range });
    case "tofu":
      return simple({ kind: "terraform", name, range });
    case "module":
      return readModule(name, range, steps.slice(1), bound);
    case "data":
    case "ephemeral":
    case "resource": {
      const second = steps[1];
      if (second?.kind !== "attribute") return invalid(incomplete(mode));
      const block: BlockName = { mode: mode === "resource" ? "managed" : mode, type: name, name: second.name };
      return readBlock(block, second.range, steps.slice(2), bound);
    }
    case "provisioner":
    case "verify":
      return readBlock({ mode, type: mode, name }, range, steps.slice(1), bound);
    case "action":
      return invalid(
        `An action has no value, and is named only in an action_trigger. For a resource of the type "action", write resource.action.${name}.`,
      );
    case "template":
    case "lazy":
    case "arg":
      return invalid(`"${mode}" is a reserved word. For a resource of that type, write resource.${mode}.${name}.`);
    default:
      return readBlock({ mode: "managed", type: mode, name }, range, steps.slice(1), bound);
  }
}

const FORMS = new Map([
  ["var", "var.NAME"],
  ["local", "local.NAME"],
  ["module", "module.NAME"],
  ["count", "count.index"],
  ["each", "each.key or each.value"],
  ["path", "path.module, path.root or path.cwd"],
  ["terraform", "terraform.workspace"],
  ["tofu", "tofu.workspace"],
  ["data", "data.TYPE.NAME"],
  ["ephemeral", "ephemeral.TYPE.NAME"],
  ["resource", "resource.TYPE.NAME"],
  ["provisioner", "provisioner.NAME"],
  ["verify", "verify.NAME"],
]);

function incomplete(root: string): string {
  const form = FORMS.get(root);
  if (form) return `"${root}" cannot be used whole or indexed. Write ${form}.`;
  return `"${root}" alone names nothing. Write "${root}" in quotes for text, var.${root} for a variable, or ${root}.NAME for a resource.`;
}

function shellHint(name: string, { file, start }: Range): string {
  if (FORMS.has(name) || !file.text.endsWith("${", start)) return "";
  return ` To leave \${${name}} for a shell, write $\${${name}}.`;
}

function readBlock(block: BlockName, range: Range, steps: readonly Step[], bound: ReadonlySet<string>): ReadReference {
  const [first] = steps;
  const key = keyOf(first, bound);
  const rest = key ? steps.slice(1) : steps;
  const attribute = nameOf(rest[0]);
  return { reference: { kind: "block", block, key, attribute, range: key && first ? first.range : range }, rest };
}

function readModule(name: string, range: Range, steps: readonly Step[], bound: ReadonlySet<string>): ReadReference {
  const key = keyOf(steps[0], bound);
  const output = nameOf(steps[key ? 1 : 0]);
  const used = (key ? 1 : 0) + (output === undefined ? 0 : 1);
  const reference: Reference = { kind: "module", name, key, output, range: steps[used - 1]?.range ?? range };
  return { reference, rest: steps.slice(used) };
}

function keyOf(step: Step | undefined, bound: ReadonlySet<string>): ReferenceKey | undefined {
  if (step?.kind !== "index") return undefined;
  const key = literalKey(step.key);
  if (key !== undefined) return { kind: "literal", key };
  return isOwnKey(step.key, bound) ? { kind: "own" } : undefined;
}

function isOwnKey(key: Expression, bound: ReadonlySet<string>): boolean {
  if (key.kind === "templateWrap" || key.kind === "parentheses") return isOwnKey(key.inner, bound);
  if (key.kind !== "attribute" || key.source.kind !== "variable" || bound.has(key.source.name)) return false;
  return (key.source.name === "count" && key.name === "index") || (key.source.name === "each" && key.name === "key");
}

/** `count.index` or `each.key`. */
export function isInstanceKey(reference: Reference): boolean {
  return (
    (reference.kind === "count" && reference.name === "index") ||
    (reference.kind === "each" && reference.name === "key")
  );
}
