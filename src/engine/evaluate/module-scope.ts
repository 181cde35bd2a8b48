import type { Repetition } from "../../config/model.ts";
import { type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { FunctionContext, FunctionDefinition } from "../../language/function.ts";
import { builtinFunction, builtinFunctionNames } from "../../language/functions.ts";
import type { Resolved, Scope } from "../../language/scope.ts";
import type { Expression } from "../../syntax/tree.ts";
import { boolValue, numberValue, objectValue, stringValue, UNKNOWN, unknownValue } from "../../values/construct.ts";
import { withMarks } from "../../values/marks.ts";
import { NUMBER, STRING } from "../../values/type.ts";
import { EPHEMERAL, type Value } from "../../values/value.ts";
import type { Member } from "./expansion.ts";
import type { ModuleInstance } from "./module-instance.ts";
import { blockNamespace, callNamespace, fields, names } from "./namespaces.ts";

/** What an expression sees besides its module. */
export interface Bindings {
  readonly member?: Member | undefined;
  /** While validating, when one evaluation stands for every instance. */
  readonly anyInstance?: Repetition["kind"] | undefined;
  readonly self?: Value | undefined;
  /** The variable whose validation this is. */
  readonly variable?: { readonly name: string; readonly value: Value } | undefined;
}

export class ModuleScope implements Scope {
  readonly context: FunctionContext;

  constructor(
    private readonly module: ModuleInstance,
    private readonly bindings: Bindings,
  ) {
    this.context = module.evaluator.functionContext;
  }

  variable(name: string, range: Range, diagnostics: Diagnostics): Resolved | undefined {
    const { module, bindings } = this;
    const declared = module.tree.module;
    const missing = (summary: string, detail: string): Value => {
      diagnostics.push(error(summary, detail, range));
      return UNKNOWN;
    };
    switch (name) {
      case "var":
        return names(name, (wanted) => {
          if (bindings.variable?.name === wanted) return bindings.variable.value;
          const config = declared.variables.get(wanted);
          return config && module.variable(config);
        });
      case "local":
        return names(name, (wanted) => {
          const config = declared.locals.get(wanted);
          return config && module.local(config);
        });
      case "module":
        return names(name, (wanted) => {
          const call = module.call(wanted);
          return call && callNamespace(call);
        });
      case "data":
      case "ephemeral":
        return names(name, (type) => this.blocks(`${name}.${type}`));
      case "resource":
        return names(name, (type) => this.blocks(type));
      case "count":
        return (
          this.count() ??
          missing(
            'Reference to "count" in non-counted context',
            "count.index exists only in a block that has a numbered instance.",
          )
        );
      case "each":
        return (
          this.each() ??
          missing(
            'Reference to "each" in context without for_each',
            "each.key and each.value exist only in a block that has keyed instances.",
          )
        );
      case "self":
        return (
          bindings.self ??
          missing(
            'Invalid "self" reference',
            'self exists only in provisioners, connections and postconditions of a resource, and in blocks that have a "resource" argument.',
          )
        );
      case "path":
        return objectValue([
          ["cwd", stringValue(module.evaluator.context.originalDirectory)],
          ["module", stringValue(declared.directory)],
          ["root", stringValue(module.evaluator.root.tree.module.directory)],
        ]);
      case "terraform":
      case "tofu":
        return this.settings();
      default:
        return this.blocks(name);
    }
  }

  function(name: string): FunctionDefinition | undefined {
    if (!name.startsWith("provider::")) return builtinFunction(name);
    const [, provider = "", ...rest] = name.split("::");
    const source = this.module.tree.module.requirements.get(provider)?.source;
    return source && this.module.evaluator.providerFunctions.find(source, rest.at(-1) ?? "");
  }

  functionNames(): Iterable<string> {
    return builtinFunctionNames();
  }

  shared(expression: Expression, diagnostics: Diagnostics, compute: (diagnostics: Diagnostics) => Value): Value {
    const repeated = this.bindings.member?.key !== undefined;
    return repeated ? this.module.shared(expression, diagnostics, compute) : compute(diagnostics);
  }

  private blocks(prefix: string): Resolved {
    return names(prefix, (name) => {
      const block = this.module.block(`${prefix}.${name}`);
      return block && blockNamespace(block);
    });
  }

  private count(): Resolved | undefined {
    const { member, anyInstance } = this.bindings;
    if (anyInstance === "count" || anyInstance === "resource") return fields({ index: unknownValue(NUMBER) });
    return typeof member?.key === "number" ? fields({ index: numberValue(member.key) }) : undefined;
  }

  private each(): Resolved | undefined {
    const { member, anyInstance, self } = this.bindings;
    if (anyInstance === "for_each" || anyInstance === "resource")
      return fields({ key: unknownValue(STRING), value: UNKNOWN });
    if (typeof member?.key !== "string") return undefined;
    return fields({ key: stringValue(member.key), value: member.each ?? self ?? UNKNOWN });
  }

  private settings(): Value {
    const { context, functionContext, validating } = this.module.evaluator;
    return objectValue([
      ["applying", withMarks(boolValue(functionContext.applying), EPHEMERAL)],
      ["workspace", validating ? unknownValue(STRING) : stringValue(context.workspace)],
    ]);
  }
}
