import { type BlockAddress, formatName, type InstanceKey, type ModulePath } from "../../addresses/address.ts";
import type { BlockNode, ReferenceGraph } from "../../config/graph/model.ts";
import type { ModuleTree } from "../../config/model.ts";
import { type Diagnostic, type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import type { FunctionContext } from "../../language/function.ts";
import type { Value } from "../../values/value.ts";
import type { EngineContext } from "../model/context.ts";
import type { Secrets } from "../secrets/secrets.ts";
import type { BlockInstance } from "./block-instance.ts";
import { Cell, type Reader, type Tracker } from "./cell.ts";
import { CheckResults } from "./check-results.ts";
import type { Expansion } from "./expansion.ts";
import { ModuleInstance } from "./module-instance.ts";
import { type ProviderFunctions, Suspension } from "./provider-functions.ts";
import { Tally } from "./tally.ts";

/** All that differs between validating, planning, applying and reading a state. */
export interface Phase {
  readonly kind: "validate" | "plan" | "apply";
  readonly timestamp: string | undefined;
  readonly destroying?: boolean;
  /** Failed conditions only warn: the point is to record what is there. */
  readonly lenient?: boolean;
  /** In a rollout, a value is read while its neighbours in a collection are still unknown. */
  readonly paced?: boolean;
  /** Where mistakes in variables, locals, outputs and expansions are reported. */
  readonly diagnostics: Diagnostics;
  /** An instance's value until `set` gives it another. Undefined means unknown. */
  value(block: BlockInstance, key: InstanceKey): Value | undefined;
  /** The keys that a block has, where the state and not the configuration should say. */
  keys?(block: BlockInstance): readonly InstanceKey[] | undefined;
  /** What a partial plan leaves of a block's instances. */
  readonly narrow?: ((block: BlockInstance, configured: Expansion) => Expansion) | undefined;
  /** The instances that a block or a module call has halfway through a rollout, by its address. */
  regroup?(address: string, configured: Expansion): Expansion;
}

export interface EvaluationSetting {
  readonly context: EngineContext;
  readonly graph: ReferenceGraph;
  readonly secrets: Secrets;
  readonly providerFunctions: Pick<ProviderFunctions, "find">;
  /** An unknown value of the block's type. */
  placeholder(node: BlockNode): Value;
}

export class Evaluator implements Tracker {
  reader: Reader | undefined;
  readonly root: ModuleInstance;
  readonly checks = new CheckResults();
  readonly tally = new Tally();
  readonly context: EngineContext;
  readonly graph: ReferenceGraph;
  readonly providerFunctions: EvaluationSetting["providerFunctions"];
  readonly functionContext: FunctionContext;
  readonly validating: boolean;
  readonly conditionSeverity: Diagnostic["severity"];

  constructor(
    private readonly setting: EvaluationSetting,
    readonly phase: Phase,
  ) {
    this.context = setting.context;
    this.graph = setting.graph;
    this.providerFunctions = setting.providerFunctions;
    this.validating = phase.kind === "validate";
    this.conditionSeverity = phase.lenient ? "warning" : "error";
    this.functionContext = {
      files: this.context.files,
      applying: phase.kind === "apply",
      planTimestamp: phase.timestamp,
      keepsKnownParts: phase.paced,
      noteSecret: (value) => this.noteSecrets(value),
    };
    this.root = new ModuleInstance(this, this.context.configuration.root, undefined, undefined);
  }

  /**
   * Evaluates, as often as provider functions require, so `work` must have no other effect. The result is undefined
   * if it reported an error, or read something that had one.
   */
  async run<T>(diagnostics: Diagnostics, work: (diagnostics: Diagnostics) => T): Promise<T | undefined> {
    for (;;) {
      const own: Diagnostics = [];
      const reader: Reader = { failed: false };
      this.reader = reader;
      let suspension: Suspension;
      try {
        const result = work(own);
        diagnostics.push(...own);
        return reader.failed || hasErrors(own) ? undefined : result;
      } catch (thrown) {
        if (!(thrown instanceof Suspension)) throw thrown;
        suspension = thrown;
      } finally {
        this.reader = undefined;
      }
      await suspension.ready;
    }
  }

  /** Like `run`, for work that can use whatever is known and has nobody to tell about the rest. */
  async attempt<T>(work: () => T): Promise<T> {
    for (;;) {
      try {
        return work();
      } catch (thrown) {
        if (!(thrown instanceof Suspension)) throw thrown;
        await thrown.ready;
      }
    }
  }

  /** Another evaluator of this phase, which reports nothing and takes its instances' values from `value`. */
  quietCopy(value: Phase["value"], changes: Pick<Phase, "narrow" | "regroup" | "lenient"> = {}): Evaluator {
    return new Evaluator(this.setting, { ...this.phase, diagnostics: [], narrow: undefined, ...changes, value });
  }

  /** A named value reports its own mistakes once, whoever reads it. */
  cell<T>(compute: (diagnostics: Diagnostics) => T): Cell<T> {
    return new Cell(this, (self) => {
      const own: Diagnostics = [];
      const value = compute(own);
      this.phase.diagnostics.push(...own);
      if (hasErrors(own)) self.failed = true;
      return value;
    });
  }

  instancesOf(tree: ModuleTree): ModuleInstance[] {
    if (!tree.parent) return [this.root];
    const name = tree.path.at(-1) ?? "";
    const instances = this.instancesOf(tree.parent).flatMap((parent) => parent.call(name)?.instances() ?? []);
    return this.tally.exceeded(tree) ? [] : instances;
  }

  /** The block in each instance of its module. */
  blocksOf(node: BlockNode): BlockInstance[] {
    return this.instancesOf(node.tree).map((module) => module.blockOf(node));
  }

  /** Also finds an instance that is going away, as long as its module is still called. */
  moduleAt(path: ModulePath): ModuleInstance | undefined {
    let module: ModuleInstance | undefined = this.root;
    for (const { name, key } of path) module = module?.call(name)?.child(key);
    return module;
  }

  blockAt(address: BlockAddress): BlockInstance | undefined {
    return this.moduleAt(address.module)?.block(formatName(address));
  }

  placeholder(node: BlockNode): Value {
    return this.setting.placeholder(node);
  }

  mask(text: string): string {
    return this.setting.secrets.mask(text);
  }

  noteSecrets(value: Value): void {
    if (value.deepMarks !== 0) this.setting.secrets.collect(value);
  }
}
