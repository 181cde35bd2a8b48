import { isNamed } from "../../config/graph/model.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { type EvaluationSetting, Evaluator } from "../evaluate/evaluator.ts";
import type { ModuleInstance } from "../evaluate/module-instance.ts";
import { NO_ORIGINS, type Origin, type Origins, only, originsIn, union } from "../evaluate/origins/origins.ts";
import { memo } from "../model/maps.ts";
import { type Instance, InstanceOrigins } from "./instance-origins.ts";

/**
 * What each instance needs, for a partial plan to choose by. It knows the configuration and the variables, and takes
 * every resource for unknown, so its answers hold whatever the plan finds.
 */
export class Prerequisites {
  readonly evaluator: Evaluator;
  readonly origins = new InstanceOrigins();
  private readonly ofCalls = new Map<ModuleInstance, Origins>();

  constructor(setting: EvaluationSetting) {
    const { context, graph, secrets } = setting;
    const placeholder: EvaluationSetting["placeholder"] = (node) => setting.placeholder(node);
    this.evaluator = new Evaluator(
      { context, graph, secrets, placeholder, providerFunctions: { find: () => undefined } },
      { kind: "plan", timestamp: undefined, lenient: true, diagnostics: [], value: () => undefined },
    );
  }

  /** Apart from its provider. */
  of(instance: Instance): Origins {
    const { origins } = this;
    const { block } = instance;
    const own = [origins.values(instance), origins.provisioners(instance), origins.listed(instance)];
    return union([...own, this.keysOf(block), this.callsAround(block.module), this.memberOf(instance)]);
  }

  /** What a value needs besides its own origins, because it came through this one. */
  behind(origin: Origin): Origins {
    if (origin.kind !== "module") return NO_ORIGINS;
    const listed = this.origins.tracer.listed(origin.output?.dependsOn ?? [], origin.module, undefined);
    return union([listed, this.callsAround(origin.module)]);
  }

  /** A run takes along the whole instance of the repeated module that its member's `id` or host comes out of. */
  private memberOf(instance: Instance): Origins {
    if (!isNamed(instance.block.node)) return NO_ORIGINS;
    const member = this.origins.member(instance);
    const modules = [...originsIn(member ? this.origins.identity(instance) : NO_ORIGINS)].flatMap((origin) =>
      origin.kind === "module" && origin.module.key !== undefined
        ? only({ kind: "module", module: origin.module }, true)
        : [],
    );
    return union([member?.origins() ?? NO_ORIGINS, ...modules]);
  }

  /** What it takes to know the block's keys. The resource that a run is over answers for its own. */
  private keysOf(block: BlockInstance): Origins {
    const { attachment, config } = block.node;
    const isOwnQuestion = !attachment || (attachment.kind === "objects" && !attachment.call);
    if (!config.repetition || !isOwnQuestion || block.expansion().shape !== "unknown") return NO_ORIGINS;
    return this.origins.tracer.repetitionOf(block.module, config.repetition).origins();
  }

  private callsAround(module: ModuleInstance): Origins {
    const { caller, tree } = module;
    if (!caller || !tree.call) return NO_ORIGINS;
    const { dependsOn, repetition } = tree.call;
    const { tracer } = this.origins;
    return memo(this.ofCalls, module, () =>
      union([
        tracer.listed(dependsOn, caller.parent, undefined),
        repetition && caller.expansion().shape === "unknown"
          ? tracer.repetitionOf(caller.parent, repetition).origins()
          : NO_ORIGINS,
        this.callsAround(caller.parent),
      ]),
    );
  }
}
