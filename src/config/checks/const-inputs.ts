import { type Diagnostics, warning } from "../../diagnostics/diagnostic.ts";
import type { Expression } from "../../syntax/tree.ts";
import type { Module, ModuleCall } from "../model.ts";
import { referencesIn } from "../references.ts";

/** Terraform needs the value of a `const` variable while it loads the modules. */
export function checkConstInputs(call: ModuleCall, caller: Module, called: Module, diagnostics: Diagnostics): void {
  for (const [name, expression] of call.inputs) {
    if (!called.variables.get(name)?.const || !readsObjects(expression, caller)) continue;
    const detail = `var.${name} has const = true, but this value comes from a resource or a module, which Terraform refuses. Give it a constant, or remove const = true.`;
    diagnostics.push(warning("Const variable is not given a constant", detail, expression.range));
  }
}

function readsObjects(expression: Expression, { locals }: Module): boolean {
  const reached = new Set([expression]);
  for (const each of reached) {
    for (const reference of referencesIn(each)) {
      if (reference.kind === "block" || reference.kind === "module") return true;
      const local = reference.kind === "local" && locals.get(reference.name);
      if (local) reached.add(local.expression);
    }
  }
  return false;
}
