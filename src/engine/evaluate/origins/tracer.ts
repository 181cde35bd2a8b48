import type { InstanceKey } from "../../../addresses/address.ts";
import { formatName } from "../../../addresses/address.ts";
import { type BlockIterator, expressionsInBody } from "../../../config/body-expressions.ts";
import { CALLER } from "../../../config/graph/actions.ts";
import type { LocalConfig, OutputConfig, Reference, Repetition } from "../../../config/model.ts";
import { evaluate } from "../../../language/evaluate.ts";
import type { Scope } from "../../../language/scope.ts";
import type { Body, Expression, Variable } from "../../../syntax/tree.ts";
import { NULL, numberValue, stringValue, UNKNOWN } from "../../../values/construct.ts";
import type { Value } from "../../../values/value.ts";
import { memo } from "../../model/maps.ts";
import { type ActionInstance, withCaller } from "../action.ts";
import type { BlockInstance } from "../block-instance.ts";
import type { Expansion } from "../expansion.ts";
import { earlierLocals } from "../local-chains.ts";
import type { ModuleCallInstance, ModuleInstance } from "../module-instance.ts";
import { elementsOf, record, type TraceScope, traceOf, withNames } from "./expressions.ts";
import { FunctionTracer } from "./functions.ts";
import { NO_ORIGINS, type Origins, only, union } from "./origins.ts";
import { alsoFrom, collection, constant, converted, deferred, readFrom, type Step, type Trace } from "./trace.ts";

const UNTRACED = constant(() => UNKNOWN);

/** What `count`, `each` and `self` stand for. */
type InstanceNames = Readonly<Partial<Record<string, Trace>>>;

/**
 * Finds the origins of values, through locals, variables and outputs. It remembers what it has found, so ask it
 * about a value only once all that the value reads has been planned.
 */
export class Tracer {
  private readonly functions = new FunctionTracer();
  private readonly shared = new Map<ModuleInstance, Map<Expression, Trace>>();
  private readonly named = new Map<object, Map<object, Trace>>();
  private readonly positions = new WeakMap<Trace, Map<string, number>>();

  /** The scope of one instance's arguments. */
  scopeOf(block: BlockInstance, key: InstanceKey): TraceScope {
    const member = block.member(key);
    const isRun = block.address.mode === "provisioner" || block.address.mode === "verify";
    const self = isRun ? this.objectOf(block, key) : constant(() => block.value(key));
    const element = deferred(() => this.elementOf(block, key) ?? UNTRACED);
    const names = { ...keyNames(key, element), self };
    return this.scopeIn(block.module, block.scope(member, isRun ? undefined : block.value(key)), names);
  }

  /** The scope of an action's `config`. Its caller counts as a constant, like `self`. */
  actionScope({ node, module, member }: ActionInstance, caller: Value): TraceScope {
    const element = deferred(() => this.each(module, node.config.repetition, member.key) ?? UNTRACED);
    const names = { ...keyNames(member.key, element), [CALLER]: constant(() => caller) };
    // What is shared within a module is taken to be the same for every instance, and `caller` is not.
    return { ...this.scopeIn(module, withCaller(module.scope({ member }), caller), names), shared: new Map() };
  }

  /** For a rollout in the call of this module instance, where `self` is its outputs. */
  scopeOfCall(module: ModuleInstance): TraceScope | undefined {
    const { caller, key, tree } = module;
    if (!caller) return undefined;
    const each = deferred(() => this.each(caller.parent, tree.call?.repetition, key) ?? UNTRACED);
    const self = key === undefined ? this.call(caller) : this.call(caller).at(key);
    return this.scopeIn(caller.parent, caller.scope(key, module.outputs()), { ...keyNames(key, each), self });
  }

  /** The `self` of a run or a check. */
  objectOf(block: BlockInstance, key: InstanceKey): Trace | undefined {
    const { attachment } = block.node;
    const { source } = block.member(key);
    if (source) return this.instance(source.block, source.member.key);
    if (!attachment || !block.node.config.repetition) return undefined;
    const whole = this.repetitionOf(block.module, block.node.config.repetition);
    // With several resources the key is an address, and says nothing of a position in the list.
    return key === undefined || attachment.kind === "resources" ? whole : whole.at(key);
  }

  /** The element that a run or a check is for: its `self`, or else its `each.value`. */
  memberOf(block: BlockInstance, key: InstanceKey): Trace | undefined {
    return this.objectOf(block, key) ?? this.elementOf(block, key);
  }

  /** The `each.value` of an instance. */
  elementOf(block: BlockInstance, key: InstanceKey): Trace | undefined {
    const { attachment, config } = block.node;
    const { source, each } = block.member(key);
    if (source && each && source.member.each) return this.elementOf(source.block, source.member.key);
    return attachment ? this.objectOf(block, key) : this.each(block.module, config.repetition, key);
  }

  repetitionOf(module: ModuleInstance, repetition: Repetition): Trace {
    return this.once(module, repetition, () => traceOf(repetition.expression, this.scopeIn(module)));
  }

  /** The origins of every argument in a body and its blocks. */
  bodyOrigins(body: Body | undefined, at: TraceScope): Origins {
    const scopes = new Map<BlockIterator | undefined, TraceScope[]>([[undefined, [at]]]);
    const within = (iterator: BlockIterator | undefined): TraceScope[] =>
      memo(scopes, iterator, () =>
        within(iterator?.outer).flatMap((outer) =>
          elementsOf(iterator?.forEach ? traceOf(iterator.forEach, outer) : UNTRACED).map(([key, value]) =>
            withNames(outer, [[iterator?.name, record(new Map(Object.entries({ key, value })))]]),
          ),
        ),
      );
    const origins = (body ? expressionsInBody(body) : []).flatMap(({ expression, iterator }) =>
      expression.kind === "literal" ? [] : within(iterator).map((inner) => traceOf(expression, inner).origins()),
    );
    return union(origins);
  }

  /** The instances that a `depends_on` list names. `key` is that of the instance which has the list. */
  listed(references: readonly Reference[], module: ModuleInstance, key: InstanceKey): Origins {
    return union(
      references.map((reference) => {
        const target =
          reference.kind === "block"
            ? module.block(formatName(reference.block))
            : reference.kind === "module"
              ? module.call(reference.name)
              : undefined;
        if (!target || !("key" in reference)) return NO_ORIGINS;
        const whole = "node" in target ? this.block(target) : this.call(target);
        const step = reference.key?.kind === "literal" ? reference.key.key : reference.key && key;
        return (step === undefined ? whole : whole.at(step)).origins();
      }),
    );
  }

  private scopeIn(module: ModuleInstance, scope: Scope = module.scope(), names: InstanceNames = {}): TraceScope {
    const shared = memo(this.shared, module, () => new Map());
    const root = (expression: Variable): Trace =>
      (Object.hasOwn(names, expression.name) && names[expression.name]) || this.root(module, expression);
    return { scope, root, shared, functions: this.functions, bound: new Map() };
  }

  private once(owner: object, what: object, make: () => Trace): Trace {
    return memo(
      memo(this.named, owner, () => new Map()),
      what,
      () => deferred(make),
    );
  }

  private root(module: ModuleInstance, expression: Variable): Trace {
    const root = expression.name;
    const blocks = (prefix: string): Trace =>
      prefixed((name) => {
        const block = module.block(`${prefix}.${name}`);
        return block && this.block(block);
      });
    switch (root) {
      case "var":
        return prefixed((name) => this.variable(module, name));
      case "local":
        return prefixed((name) => {
          const config = module.tree.module.locals.get(name);
          return config && this.local(module, config);
        });
      case "module":
        return prefixed((name) => {
          const call = module.call(name);
          return call && this.call(call);
        });
      case "data":
      case "ephemeral":
        return prefixed((type) => blocks(`${root}.${type}`));
      case "resource":
        return prefixed(blocks);
      case "path":
      case "terraform":
      case "tofu":
        return constant(() => evaluate(expression, module.scope(), []));
      default:
        return blocks(root);
    }
  }

  private local(module: ModuleInstance, config: LocalConfig): Trace {
    return this.once(module, config, () => {
      for (const earlier of earlierLocals(module.evaluator.graph, config)) this.local(module, earlier).origins();
      return traceOf(config.expression, this.scopeIn(module));
    });
  }

  private variable(module: ModuleInstance, name: string): Trace | undefined {
    const { caller, key, tree } = module;
    const config = tree.module.variables.get(name);
    const expression = tree.call?.inputs.get(name);
    if (!config) return undefined;
    const value = (): Value => module.variable(config);
    if (!caller || !expression) return this.once(module, config, () => constant(value));
    return this.once(module, config, () => {
      const each = deferred(() => this.each(caller.parent, tree.call?.repetition, key) ?? UNTRACED);
      return converted(traceOf(expression, this.scopeIn(caller.parent, caller.scope(key), keyNames(key, each))), value);
    });
  }

  private each(module: ModuleInstance, repetition: Repetition | undefined, key: InstanceKey): Trace | undefined {
    if (repetition?.kind !== "for_each" || typeof key !== "string") return undefined;
    const whole = this.repetitionOf(module, repetition);
    const value = whole.value();
    if (value.kind !== "set") return whole.at(key);
    const positions = memo(
      this.positions,
      whole,
      () => new Map(value.items.map((item, index) => [item.kind === "string" ? item.value : "", index])),
    );
    return whole.at(positions.get(key) ?? -1);
  }

  private instance(block: BlockInstance, key: InstanceKey): Trace {
    return readFrom({ kind: "instance", block, key }, () => block.value(key));
  }

  private block(block: BlockInstance): Trace {
    return this.once(block, block, () =>
      repeated(block, block.node.config.repetition, (key) => this.instance(block, key)),
    );
  }

  private call(call: ModuleCallInstance): Trace {
    return this.once(call, call, () =>
      repeated(call, call.tree.call?.repetition, (key) => this.module(call.child(key))),
    );
  }

  private module(module: ModuleInstance): Trace {
    const output = (step: Step): Trace => {
      const config = module.tree.module.outputs.get(String(step));
      return config ? this.output(module, config) : constant(() => NULL);
    };
    const outputs = collection(
      () => module.outputs(),
      output,
      () => NO_ORIGINS,
    );
    const whole = only({ kind: "module", module }, true);
    return { ...outputs, origins: alsoFrom(outputs, whole).origins };
  }

  private output(module: ModuleInstance, config: OutputConfig): Trace {
    return this.once(module, config, () => {
      if (module.givenOutputs) return constant(() => module.output(config));
      const written = traceOf(config.expression, this.scopeIn(module));
      const trace = config.constraint ? converted(written, () => module.output(config)) : written;
      const matters = module.key !== undefined || config.dependsOn.length > 0;
      return matters ? alsoFrom(trace, only({ kind: "module", module, output: config }, true)) : trace;
    });
  }
}

/** A prefix such as `var`, which is no value until a name follows. */
function prefixed(find: (name: string) => Trace | undefined): Trace {
  return { ...UNTRACED, at: (step) => find(String(step)) ?? UNTRACED };
}

function keyNames(key: InstanceKey, element: Trace): InstanceNames {
  if (typeof key === "number") return { count: record(new Map([["index", constant(() => numberValue(key))]])) };
  if (key === undefined) return {};
  return { each: record(new Map(Object.entries({ key: constant(() => stringValue(key)), value: element }))) };
}

/** A block or a module call as a whole. One instance can be picked even while it is unknown which there are. */
function repeated(
  owner: BlockInstance | ModuleCallInstance,
  repetition: Repetition | undefined,
  instance: (key: InstanceKey) => Trace,
): Trace {
  if (!repetition) return instance(undefined);
  const { shape, members }: Expansion = owner.expansion();
  if (shape === "single" || shape === "optional") return members.size > 0 ? instance(undefined) : constant(() => NULL);
  const element = (step: Step): Trace => {
    const key = shape === "list" || repetition.kind === "count" ? Number(step) : shape === "map" ? String(step) : step;
    // Terraform 0.11 let `a.x.id` stand for `a.x[0].id`.
    if (Number.isNaN(key)) return instance(0).at(step);
    return shape === "unknown" || members.has(key) ? instance(key) : constant(() => NULL);
  };
  return collection(
    () => owner.whole(),
    element,
    () => only({ kind: "unexpanded", owner }, false),
  );
}
