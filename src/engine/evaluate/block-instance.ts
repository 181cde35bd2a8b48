import {
  type BlockAddress,
  formatBlock,
  formatInstance,
  type InstanceAddress,
  type InstanceKey,
  instanceOf,
} from "../../addresses/address.ts";
import type { BlockNode } from "../../config/graph/model.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Scope } from "../../language/scope.ts";
import { UNKNOWN } from "../../values/construct.ts";
import type { Value } from "../../values/value.ts";
import { memo } from "../model/maps.ts";
import { expandAttachment } from "./attachment.ts";
import { Cell, Source } from "./cell.ts";
import { assemble, type Expansion, expand, expansionOf, type Member, objectValueOf } from "./expansion.ts";
import type { ModuleInstance } from "./module-instance.ts";

/** A resource, data source, named provisioner or check within one instance of its module. */
export class BlockInstance {
  readonly address: BlockAddress;
  readonly id: string;
  private readonly values = new Map<InstanceKey, Value>();
  private readonly addresses = new Map<InstanceKey, InstanceAddress>();
  private readonly source: Source;
  private readonly expansionCell: Cell<Expansion>;
  private readonly wholeCell: Cell<Value>;
  private configured: Expansion | undefined;

  constructor(
    readonly module: ModuleInstance,
    readonly node: BlockNode,
  ) {
    const { mode, type, name } = node.config;
    const { evaluator } = module;
    this.address = { module: module.path, mode, type, name };
    this.id = formatBlock(this.address);
    this.source = new Source(evaluator);
    this.expansionCell = evaluator.cell((diagnostics) =>
      evaluator.tally.admit(node, module, diagnostics, () => this.expand(diagnostics)),
    );
    this.wholeCell = new Cell(evaluator, () => assemble(this.expansion(), (key) => this.value(key)));
  }

  expansion(): Expansion {
    return this.expansionCell.get();
  }

  /** For when the phase would now give other instances. */
  expandAgain(): void {
    this.expansionCell.forget();
    this.expansionCell.changed();
  }

  /** The instances in the configuration, whatever the phase has made of them. */
  declared(): Expansion["members"] {
    const { members } = this.expansion();
    return this.configured?.members ?? members;
  }

  /** An instance that is going away is no longer a member, but still has its key. */
  member(key: InstanceKey): Member {
    return this.expansion().members.get(key) ?? { key, each: UNKNOWN };
  }

  instance(key: InstanceKey): InstanceAddress {
    return memo(this.addresses, key, () => instanceOf(this.address, key));
  }

  instanceId(key: InstanceKey): string {
    return formatInstance(this.instance(key));
  }

  value(key: InstanceKey): Value {
    this.source.noteRead();
    const known = this.values.get(key);
    if (known) return known;
    const { evaluator } = this.module;
    const value = evaluator.phase.value(this, key) ?? evaluator.placeholder(this.node);
    evaluator.noteSecrets(value);
    this.values.set(key, value);
    return value;
  }

  whole(): Value {
    return this.wholeCell.get();
  }

  set(key: InstanceKey, value: Value): void {
    this.module.evaluator.noteSecrets(value);
    this.values.set(key, value);
    this.source.changed();
  }

  /** The scope of one instance's arguments. A run's `self` is its object unless another is given. */
  scope(member: Member, self?: Value): Scope {
    return this.module.scope({ member, self: self ?? objectValueOf(member) });
  }

  private expand(diagnostics: Diagnostics): Expansion {
    const { node, module } = this;
    if (node.attachment) return expandAttachment(node.attachment, module, diagnostics);
    const configured = expand(node.config.repetition, module.scope(), diagnostics);
    this.configured = configured;
    const { phase } = module.evaluator;
    const stored = phase.keys?.(this);
    if (!stored || configured.shape === "single") {
      const narrowed = phase.narrow?.(this, configured) ?? configured;
      return phase.regroup?.(this.id, narrowed) ?? narrowed;
    }
    const shape = typeof stored[0] === "number" ? "list" : typeof stored[0] === "string" ? "map" : configured.shape;
    return expansionOf(
      shape,
      stored.map((key) => configured.members.get(key) ?? { key, each: UNKNOWN }),
    );
  }
}
