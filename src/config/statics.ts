import { type Diagnostics, error } from "../diagnostics/diagnostic.ts";
import { MAX_NESTING } from "../diagnostics/limits.ts";
import type { Range } from "../diagnostics/range.ts";
import { evaluate, evaluateAs } from "../language/evaluate.ts";
import type { FunctionContext } from "../language/function.ts";
import { builtinFunction } from "../language/functions.ts";
import type { Namespace, Scope } from "../language/scope.ts";
import { constantScope } from "../language/scopes.ts";
import { applyConstraint } from "../language/type-constraint.ts";
import type { Body, Expression } from "../syntax/tree.ts";
import { objectValue, stringValue, UNKNOWN } from "../values/construct.ts";
import { describeFailure } from "../values/convert.ts";
import { unmarkDeep, withMarks } from "../values/marks.ts";
import { STRING } from "../values/type.ts";
import { EPHEMERAL, SENSITIVE, type Value } from "../values/value.ts";
import { decodeSource } from "./decode/requirements.ts";
import { checkConstraint } from "./decode/version-constraint.ts";
import type { Module, ModuleCall, ProviderRequirement } from "./model.ts";
import { isConstant } from "./references.ts";

/** What is known before anything is planned. Each part is asked for only if a source, version or backend needs it. */
export interface StaticInputs {
  /** The values given for the root module's variables. */
  variables(root: Module, diagnostics: Diagnostics): ReadonlyMap<string, { readonly value: Value }>;
  workspace(): string;
  context(): FunctionContext;
}

export const NO_STATIC_INPUTS: StaticInputs = {
  variables: () => new Map(),
  workspace: () => "default",
  // A copy, because the constant scope's own context is what rules out function calls.
  context: () => ({ ...constantScope().context }),
};

type Lookup = (name: string, range: Range, diagnostics: Diagnostics) => Value;

/** Evaluates the variables and locals of one module call while loading, as OpenTofu does. */
export class Statics {
  private readonly locals = new Map<string, Value>();
  private readonly pending = new Set<string>();
  private given: ReadonlyMap<string, { readonly value: Value }> | undefined;

  constructor(
    private readonly module: Module,
    private readonly inputs: StaticInputs,
    private readonly caller?: { readonly statics: Statics; readonly call: ModuleCall },
  ) {}

  enter(call: ModuleCall, child: Module): Statics {
    return new Statics(child, this.inputs, { statics: this, call });
  }

  /** The module with its sources, versions and backend settings worked out. A source that fails stays empty. */
  resolve(diagnostics: Diagnostics): Module {
    const requirements = new Map(
      Array.from(this.module.requirements, ([name, each]) => [name, this.resolveRequirement(each, diagnostics)]),
    );
    const module = { ...this.module, requirements };
    const calls = new Map([...module.calls].map(([name, call]) => [name, this.resolveCall(call, diagnostics)]));
    if (this.caller || !module.backend) return { ...module, calls };
    return {
      ...module,
      calls,
      backend: { ...module.backend, body: this.resolveBody(module.backend.body, diagnostics) },
    };
  }

  private resolveRequirement(requirement: ProviderRequirement, diagnostics: Diagnostics): ProviderRequirement {
    if (!requirement.unresolved) return requirement;
    const { source, version } = requirement.unresolved;
    const constraint =
      version && checkConstraint(this.text("provider", version, diagnostics, true), version.range, diagnostics);
    return {
      ...requirement,
      ...(source && decodeSource(this.text("provider", source, diagnostics), source.range, diagnostics)),
      constraints: [...(constraint === undefined ? [] : [constraint]), ...requirement.constraints],
      unresolved: undefined,
    };
  }

  private resolveCall(call: ModuleCall, diagnostics: Diagnostics): ModuleCall {
    if (!call.unresolved) return call;
    const { source, version } = call.unresolved;
    return {
      ...call,
      source: this.text("module", source, diagnostics) ?? "",
      version: version && checkConstraint(this.text("module", version, diagnostics, true), version.range, diagnostics),
      unresolved: undefined,
    };
  }

  private resolveBody(body: Body, diagnostics: Diagnostics): Body {
    const attributes = body.attributes.map((attribute) => {
      const { expression } = attribute;
      if (isConstant(expression)) return attribute;
      const value = unmarkDeep(evaluate(expression, this.scope(), diagnostics));
      return { ...attribute, expression: { kind: "literal", value, range: expression.range } satisfies Expression };
    });
    const blocks = body.blocks.map((block) => ({ ...block, body: this.resolveBody(block.body, diagnostics) }));
    return { ...body, attributes, blocks };
  }

  private text(
    owner: "module" | "provider",
    expression: Expression,
    diagnostics: Diagnostics,
    optional = false,
  ): string | undefined {
    const before = diagnostics.length;
    const value = evaluateAs(expression, STRING, this.scope(), diagnostics);
    if (value.kind === "string" && value.marks === 0) return value.value;
    if (diagnostics.length === before && !(optional && value.kind === "null")) {
      const detail = `A ${owner}'s source and version must be known before planning, and not null, sensitive or ephemeral.`;
      diagnostics.push(error(`Invalid ${owner} source`, detail, expression.range));
    }
    return undefined;
  }

  private scope(): Scope {
    return {
      context: this.inputs.context(),
      function: builtinFunction,
      variable: (name, range, diagnostics) => {
        if (name === "var") return namespace((...args) => this.variable(...args));
        if (name === "local") return namespace((...args) => this.local(...args));
        if (name === "terraform" || name === "tofu") return strings({ workspace: this.inputs.workspace() });
        if (name !== "path") return unavailable(`"${name}" has no value yet.`, range, diagnostics);
        return strings({ module: this.module.directory, root: ".", cwd: this.inputs.context().files.workingDirectory });
      },
    };
  }

  private variable(name: string, range: Range, diagnostics: Diagnostics): Value {
    const config = this.module.variables.get(name);
    if (!config) return unavailable(`There is no variable "${name}".`, range, diagnostics);
    const given = this.givenValue(name, diagnostics);
    const value = !given || (given.kind === "null" && !config.nullable) ? config.default : given;
    if (!value)
      return unavailable(`var.${name} has no value: set it with -var or in a tfvars file.`, range, diagnostics);
    const converted = applyConstraint(value, config.constraint);
    if (!("value" in converted)) return unavailable(`var.${name}: ${describeFailure(converted)}.`, range, diagnostics);
    return withMarks(converted.value, (config.sensitive ? SENSITIVE : 0) | (config.ephemeral ? EPHEMERAL : 0));
  }

  private givenValue(name: string, diagnostics: Diagnostics): Value | undefined {
    if (this.caller) {
      const input = this.caller.call.inputs.get(name);
      return input && evaluate(input, this.caller.statics.scope(), diagnostics);
    }
    this.given ??= this.inputs.variables(this.module, diagnostics);
    return this.given.get(name)?.value;
  }

  private local(name: string, range: Range, diagnostics: Diagnostics): Value {
    const known = this.locals.get(name);
    if (known) return known;
    const config = this.module.locals.get(name);
    if (!config) return unavailable(`There is no local value "${name}".`, range, diagnostics);
    if (this.pending.has(name)) return unavailable(`local.${name} depends on itself.`, range, diagnostics);
    if (this.pending.size >= MAX_NESTING)
      return unavailable("The chain of local values is too long.", range, diagnostics);
    this.pending.add(name);
    const value = evaluate(config.expression, this.scope(), diagnostics);
    this.pending.delete(name);
    this.locals.set(name, value);
    return value;
  }
}

function namespace(lookup: Lookup): Namespace {
  const whole: Namespace["whole"] = (range, diagnostics) => unavailable("Name one value.", range, diagnostics);
  return { kind: "namespace", attribute: lookup, index: () => undefined, whole };
}

function strings(attributes: Readonly<Record<string, string>>): Value {
  return objectValue(Object.entries(attributes).map(([name, text]) => [name, stringValue(text)]));
}

function unavailable(reason: string, range: Range, diagnostics: Diagnostics): Value {
  const rule = "Sources and versions, and a backend's settings, are read first, from variables and locals alone.";
  diagnostics.push(error("Value not available while loading", `${reason} ${rule}`, range));
  return UNKNOWN;
}
