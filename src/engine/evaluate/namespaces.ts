import { formatName } from "../../addresses/address.ts";
import { error, warning, withCode } from "../../diagnostics/diagnostic.ts";
import type { Namespace, Resolved } from "../../language/scope.ts";
import { legacyWarning } from "../../syntax/legacy.ts";
import { objectValue, UNKNOWN } from "../../values/construct.ts";
import { formatNumber, toSafeInteger } from "../../values/number.ts";
import type { Value } from "../../values/value.ts";
import type { BlockInstance } from "./block-instance.ts";
import type { Expansion, Member } from "./expansion.ts";
import type { ModuleCallInstance, ModuleInstance } from "./module-instance.ts";

/** A prefix such as `var` or `data.aws_ami`, which is no value until a name follows. */
export function names(prefix: string, find: (name: string) => Resolved | undefined): Namespace {
  const attribute: Namespace["attribute"] = (name, range, diagnostics) => {
    const found = find(name);
    if (found) return found;
    const detail = `${prefix}.${name} is not declared.`;
    diagnostics.push(withCode("unresolved-reference", error("Reference to undeclared object", detail, range)));
    return UNKNOWN;
  };
  return {
    kind: "namespace",
    attribute,
    index: (key, range, diagnostics) => (key.kind === "string" ? attribute(key.value, range, diagnostics) : undefined),
    whole(range, diagnostics) {
      const detail = `"${prefix}" must be followed by a name. If it is text, quote it.`;
      diagnostics.push(withCode("unresolved-reference", error("Invalid reference", detail, range)));
      return UNKNOWN;
    },
  };
}

/** An object such as `each`, which every instance reads a field of and hardly any reads whole. */
export function fields(values: Readonly<Record<string, Value>>): Namespace {
  return {
    kind: "namespace",
    attribute: (name) => (Object.hasOwn(values, name) ? values[name] : undefined),
    index: () => undefined,
    whole: () => objectValue(Object.entries(values)),
  };
}

export function memberAt(expansion: Expansion, key: Value): Member | undefined {
  if (expansion.shape === "map" && key.kind === "string") return expansion.members.get(key.value);
  if (expansion.shape === "map" && key.kind === "number") return expansion.members.get(formatNumber(key.value));
  if (expansion.shape === "list" && key.kind === "number") return expansion.members.get(toSafeInteger(key.value) ?? -1);
  return undefined;
}

export function blockNamespace(block: BlockInstance): Resolved {
  const { config } = block.node;
  const { validating } = block.module.evaluator;
  const kind = config.repetition?.kind;
  if (!kind) return block.value(undefined);
  return {
    kind: "namespace",
    attribute(name, range, diagnostics) {
      const expansion = block.expansion();
      if (expansion.shape === "map" && !validating && expansion.members.has(name)) return block.value(name);
      if (expansion.shape !== "list") return undefined;
      const first = expansion.members.size === 1 ? block.value(0) : undefined;
      if (first?.type.kind === "object" && first.type.attributes.has(name)) {
        diagnostics.push(legacyWarning("an attribute of a counted resource without an index", range));
        return (first.kind === "object" && first.entries.get(name)) || UNKNOWN;
      }
      const label = formatName(config);
      const detail =
        name === "count"
          ? `Since Terraform 0.12, the number of instances is length(${label}).`
          : `${label} has a count, so name one instance, as in ${label}[0].${name}, or all with ${label}[*].${name}.`;
      diagnostics.push(error("Missing resource instance key", detail, range));
      return UNKNOWN;
    },
    index(key) {
      if (key.marks) return undefined;
      if (validating) return kind === "count" || kind === "for_each" ? block.value(undefined) : undefined;
      const member = memberAt(block.expansion(), key);
      return member && block.value(member.key);
    },
    whole: () => (validating ? UNKNOWN : block.whole()),
  };
}

export function callNamespace(call: ModuleCallInstance): Resolved {
  if (!call.tree.call?.repetition) return outputsNamespace(call.child(undefined));
  const { validating } = call.parent.evaluator;
  return {
    kind: "namespace",
    attribute(name, range, diagnostics) {
      if (validating) return undefined;
      const { shape, members } = call.expansion();
      if (shape === "map" && members.has(name)) return outputsNamespace(call.child(name));
      if (shape !== "optional" || members.size === 0) return undefined;
      return outputsNamespace(call.child(undefined)).attribute(name, range, diagnostics);
    },
    index(key) {
      const member = key.marks || validating ? undefined : memberAt(call.expansion(), key);
      return member && outputsNamespace(call.child(member.key));
    },
    whole: () => (validating ? UNKNOWN : call.whole()),
  };
}

function outputsNamespace(module: ModuleInstance): Namespace {
  const attribute: Namespace["attribute"] = (name, range, diagnostics) => {
    const config = module.tree.module.outputs.get(name);
    if (config?.deprecated && module.caller?.parent.warnsOfDeprecations())
      diagnostics.push(warning("Deprecated value used", config.deprecated, range));
    return config && module.output(config);
  };
  return {
    kind: "namespace",
    attribute,
    index: (key, range, diagnostics) =>
      key.kind === "string" && !key.marks ? attribute(key.value, range, diagnostics) : undefined,
    whole: () => module.outputs(),
  };
}
