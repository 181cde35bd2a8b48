import { formatModule, type InstanceKey, type ModulePath } from "../../addresses/address.ts";
import { type BlockNode, modulePrefix } from "../../config/graph/model.ts";
import { isLocalSource } from "../../config/load.ts";
import type { LocalConfig, ModuleTree, OutputConfig, VariableConfig } from "../../config/model.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import { evaluate } from "../../language/evaluate.ts";
import type { Scope } from "../../language/scope.ts";
import type { Expression } from "../../syntax/tree.ts";
import { objectValue, UNKNOWN } from "../../values/construct.ts";
import type { Value } from "../../values/value.ts";
import { memo } from "../model/maps.ts";
import { BlockInstance } from "./block-instance.ts";
import { Cell } from "./cell.ts";
import type { Evaluator } from "./evaluator.ts";
import { assemble, type Expansion, expand, type Member } from "./expansion.ts";
import { earlierLocals } from "./local-chains.ts";
import { type Bindings, ModuleScope } from "./module-scope.ts";
import { outputValue } from "./output.ts";
import { variableValue } from "./variable.ts";

/** The named values of one instance of a module, each worked out when first read. */
export class ModuleInstance {
  readonly path: ModulePath;
  /** Empty for the root. */
  readonly id: string;
  /** Set where a test's `override_module` stands for all that is in it. */
  readonly givenOutputs: ReadonlyMap<string, Value> | undefined;
  private readonly cells = new Map<object, Cell<Value>>();
  private readonly blocks = new Map<string, BlockInstance>();
  private readonly calls = new Map<string, ModuleCallInstance>();
  private readonly sharedCells = new Map<Expression, Cell<{ value: Value; diagnostics: Diagnostics }>>();

  constructor(
    readonly evaluator: Evaluator,
    readonly tree: ModuleTree,
    readonly caller: ModuleCallInstance | undefined,
    readonly key: InstanceKey,
  ) {
    this.path = caller ? [...caller.parent.path, { name: tree.path.at(-1) ?? "", key }] : [];
    this.id = formatModule(this.path);
    this.givenOutputs = evaluator.validating ? undefined : evaluator.context.substitutes?.moduleOutputs(this.path);
  }

  scope(bindings: Bindings = {}): Scope {
    return new ModuleScope(this, bindings);
  }

  /** The full address of something in this module, such as "var.size". */
  qualify(name: string): string {
    return this.id === "" ? name : `${this.id}.${name}`;
  }

  /** This instance, or the one around it, that belongs to a module of the tree. */
  enclosing(tree: ModuleTree): ModuleInstance | undefined {
    return this.tree === tree ? this : this.caller?.parent.enclosing(tree);
  }

  /** False for an instance that only the state still has. */
  isCalled(): boolean {
    return !this.caller || (this.caller.parent.isCalled() && this.caller.expansion().members.has(this.key));
  }

  /** Whether deprecated variables and outputs that this module uses get a warning. */
  warnsOfDeprecations(): boolean {
    const { call } = this.tree;
    const { deprecations } = this.evaluator.context;
    if (deprecations === "none" || (deprecations === "local" && call && !isLocalSource(call.source))) return false;
    return !call?.ignoreNestedDeprecations && (this.caller?.parent.warnsOfDeprecations() ?? true);
  }

  variable(config: VariableConfig): Value {
    return this.named(config, (diagnostics) => variableValue(this, config, diagnostics));
  }

  local(config: LocalConfig): Value {
    return this.named(config, (diagnostics) => {
      for (const earlier of earlierLocals(this.evaluator.graph, config)) this.local(earlier);
      return evaluate(config.expression, this.scope(), diagnostics);
    });
  }

  output(config: OutputConfig): Value {
    return this.named(config, (diagnostics) => outputValue(this, config, diagnostics));
  }

  outputs(): Value {
    const { outputs } = this.tree.module;
    return this.named(outputs, () => objectValue(Array.from(outputs, ([name, config]) => [name, this.output(config)])));
  }

  block(name: string): BlockInstance | undefined {
    const existing = this.blocks.get(name);
    if (existing) return existing;
    const { blocks, runbooks } = this.evaluator.graph;
    const label = modulePrefix(this.tree) + name;
    const node = blocks.get(label) ?? runbooks.get(label);
    return node && memo(this.blocks, name, () => new BlockInstance(this, node));
  }

  blockOf(node: BlockNode): BlockInstance {
    return memo(this.blocks, node.label.slice(modulePrefix(this.tree).length), () => new BlockInstance(this, node));
  }

  call(name: string): ModuleCallInstance | undefined {
    const tree = this.tree.children.get(name);
    return tree && memo(this.calls, name, () => new ModuleCallInstance(this, tree));
  }

  /** A part of an expression that is the same for all instances of a block. Each reader gets its diagnostics. */
  shared(expression: Expression, diagnostics: Diagnostics, compute: (diagnostics: Diagnostics) => Value): Value {
    const make = (): Cell<{ value: Value; diagnostics: Diagnostics }> =>
      new Cell(this.evaluator, () => {
        const own: Diagnostics = [];
        return { value: compute(own), diagnostics: own };
      });
    const result = memo(this.sharedCells, expression, make).get();
    diagnostics.push(...result.diagnostics);
    return result.value;
  }

  private named(key: object, compute: (diagnostics: Diagnostics) => Value): Value {
    const make = (): Cell<Value> =>
      this.evaluator.cell((diagnostics) => {
        const value = compute(diagnostics);
        this.evaluator.noteSecrets(value);
        return value;
      });
    const cell = memo(this.cells, key, make);
    const value = cell.get();
    return cell.failed ? UNKNOWN : value;
  }
}

/** A `module` block within one instance of the calling module. */
export class ModuleCallInstance {
  private readonly children = new Map<InstanceKey, ModuleInstance>();
  private readonly expansionCell: Cell<Expansion>;
  private readonly wholeCell: Cell<Value>;

  constructor(
    readonly parent: ModuleInstance,
    readonly tree: ModuleTree,
  ) {
    const { evaluator } = parent;
    this.expansionCell = evaluator.cell((diagnostics) =>
      evaluator.tally.admit(tree, parent, diagnostics, () => {
        const configured = expand(tree.call?.repetition, parent.scope(), diagnostics);
        return evaluator.phase.regroup?.(parent.qualify(`module.${tree.path.at(-1)}`), configured) ?? configured;
      }),
    );
    this.wholeCell = new Cell(evaluator, () => assemble(this.expansion(), (key) => this.child(key).outputs()));
  }

  expansion(): Expansion {
    return this.expansionCell.get();
  }

  /** Also for an instance that is going away. */
  child(key: InstanceKey): ModuleInstance {
    return memo(this.children, key, () => new ModuleInstance(this.parent.evaluator, this.tree, this, key));
  }

  instances(): ModuleInstance[] {
    if (this.parent.evaluator.validating) return [this.child(undefined)];
    const children = Array.from(this.expansion().members.keys(), (key) => this.child(key));
    return children.filter(({ givenOutputs }) => !givenOutputs);
  }

  /** The scope of the arguments that one instance is called with. */
  scope(key: InstanceKey, self?: Value): Scope {
    const { parent } = this;
    if (parent.evaluator.validating) return parent.scope({ anyInstance: this.tree.call?.repetition?.kind });
    const member: Member = this.expansion().members.get(key) ?? { key, each: UNKNOWN };
    return parent.scope({ member, self });
  }

  whole(): Value {
    return this.wholeCell.get();
  }
}
