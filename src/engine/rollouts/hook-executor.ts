import { formatInstance } from "../../addresses/address.ts";
import type { RolloutHook } from "../../config/model.ts";
import { error, hasErrors, warning } from "../../diagnostics/diagnostic.ts";
import { hostAddress, type MemberHook, type RecordedHost } from "../../state/run-record.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import { rolledBy } from "../evaluate/rollout-sites.ts";
import { connectionFrom, hostId } from "../hosts/connection.ts";
import { type Executed, uninterrupted } from "../hosts/execute.ts";
import { executeHook } from "../hosts/hook.ts";
import { connectionAt, recordedConnection } from "../hosts/recorded-connection.ts";
import { problemOf } from "../hosts/retries.ts";
import type { Step } from "../model/events.ts";
import { memo } from "../model/maps.ts";
import { DONE, FAILED, type OperationContext, type Result, UNCHANGED } from "../model/operation-context.ts";
import { deletesLate } from "../model/plan.ts";
import type { Operation } from "../order/operations.ts";
import { ConnectError, type Host } from "../ports/transport.ts";
import type { RunApplying } from "../runs/applying.ts";
import type { HookStep } from "./hook-order.ts";
import { HookRecords } from "./hook-records.ts";
import { HookSource, type SeeNow } from "./hook-source.ts";
import { distinct, effectOf, isReplacedNow, withHook } from "./member-hooks.ts";
import type { RolloutMember } from "./model.ts";
import { isDeletion } from "./operation-kinds.ts";

/** How long a machine that is going away, or a member that is asked whether it goes last, gets to answer. */
const PATIENCE_MS = 15_000;

type Call = Pick<OperationContext, "step" | "localEnvironment">;

/** Executes the `last`, `before` and `after` of the rollouts in one apply. */
export class HookExecutor {
  private readonly source: HookSource;
  private readonly records: HookRecords;
  private readonly asTheyWere = new Map<RolloutMember, Promise<readonly MemberHook[]>>();
  /** The `before` of each member that this apply has put into service. */
  private readonly renewed = new Map<RolloutMember, readonly MemberHook[]>();
  /** What `before` has done for each member. */
  private readonly effects = new Map<RolloutMember, Set<string>>();

  constructor(private readonly applying: RunApplying) {
    this.source = new HookSource(applying);
    this.records = new HookRecords(applying);
  }

  async goesLast(member: RolloutMember, localEnvironment: Call["localEnvironment"]): Promise<boolean> {
    const { session } = this.applying;
    for (const hook of await this.source.asItWas(member, "last")) {
      const address = parseInstanceAddress(hook.instance);
      if (!address) continue;
      const step: Step = { id: undefined, kind: "verify", address, why: "asked whether it goes last", quiet: true };
      session.emit({ kind: "start", step });
      const limited = { ...hook, timeoutMs: hook.timeoutMs ?? 2 * PATIENCE_MS };
      const tried = await session.runSlots.hold(() =>
        this.execute(member, "last", limited, { step, localEnvironment }),
      );
      session.emit({ kind: "finish", step, result: problemOf(tried) === undefined ? "done" : "tolerated" });
      if (problemOf(tried) === undefined) return true;
    }
    return false;
  }

  perform({ member, what }: HookStep, context: OperationContext, seeNow: SeeNow): Promise<Result> {
    if (what === "after") return this.after(member, context, seeNow);
    return what === "before old" ? this.beforeOld(member, context, seeNow) : this.before(member, what, context, seeNow);
  }

  /** Records the hooks of a member that is as the configuration wants it. */
  async remember(member: RolloutMember, seeNow: SeeNow): Promise<readonly MemberHook[] | undefined> {
    const render = (name: RolloutHook): Promise<MemberHook[] | undefined> =>
      this.source.render(member, name, this.applying.evaluator, [], seeNow);
    const [before, last] = [await render("before"), await render("last")];
    if (before && last) await this.records.keep(member, { before, last });
    if (withHook(member, "after").length === 0) await this.records.mark(member, undefined);
    return before;
  }

  private async before(
    member: RolloutMember,
    what: HookStep["what"],
    context: OperationContext,
    seeNow: SeeNow,
  ): Promise<Result> {
    const own = this.renewed.get(member) ?? (await this.asItWas(member));
    const shared = what === "before shared" ? await this.successorsEffects(member, seeNow) : undefined;
    const old = member.role === "leaving" || member.paced.some(disturbsOld) ? member.kept.old : [];
    const hooks = [...own, ...old].filter((hook) => shared?.has(effectOf(hook)) ?? true);
    if (shared && hooks.length === 0) return UNCHANGED;
    const wasOut = this.records.owed(member) === "out" && !this.isSuccessorNew(member);
    const owes = member.rollout.hooks.has("after");
    if (owes && !wasOut) await this.records.mark(member, "unsure");
    const result = await this.takeOut(member, hooks, wasOut, context);
    if (owes && hooks.length > 0 && result.result === "done") await this.records.mark(member, "out");
    return result;
  }

  /** The mark on a successor says nothing of the old machine, which is the one that `before` is for. */
  private isSuccessorNew(member: RolloutMember): boolean {
    return member.late.size > 0 && member.kept.owed !== "out";
  }

  private async beforeOld(member: RolloutMember, context: OperationContext, seeNow: SeeNow): Promise<Result> {
    const isStillOld = isReplacedNow(member) || member.role === "leaving";
    const hooks = distinct([...(isStillOld ? await this.asItWas(member) : []), ...member.kept.old]);
    const spared = new Set([...(await this.successorsEffects(member, seeNow)), ...(this.effects.get(member) ?? [])]);
    const due = hooks.filter((hook) => !spared.has(effectOf(hook)));
    return due.length === 0 ? UNCHANGED : this.takeOut(member, due, false, context);
  }

  private async takeOut(
    member: RolloutMember,
    hooks: readonly MemberHook[],
    wasOut: boolean,
    context: OperationContext,
  ): Promise<Result> {
    let result = DONE;
    for (const hook of hooks) {
      context.start();
      const tried = await this.execute(member, "before", hook, context);
      const problem = problemOf(tried);
      memo(this.effects, member, () => new Set()).add(effectOf(hook));
      if (problem === undefined) continue;
      const isDead = tried instanceof ConnectError && !hook.on && goesAway(member) && isSilent(tried);
      if (!isDead && !wasOut) return this.fail(member, "before", problem, context);
      const why = isDead ? "Its machine is being deleted." : "It is out of service already.";
      const summary = `The before block of ${member.name} was skipped`;
      context.diagnostics.push(
        warning(summary, this.applying.session.secrets.mask(`${problem}\n${why}`), member.rollout.range),
      );
      result = { result: "tolerated", problem: this.applying.session.secrets.mask(problem) };
    }
    return result;
  }

  private async after(member: RolloutMember, context: OperationContext, seeNow: SeeNow): Promise<Result> {
    this.renewed.set(member, (await this.remember(member, seeNow)) ?? (await this.asItWas(member)));
    if (this.records.owed(member) === undefined) return UNCHANGED;
    const hooks = await this.source.render(member, "after", this.applying.evaluator, context.diagnostics, seeNow);
    if (!hooks && hasErrors(context.diagnostics)) return FAILED;
    if (!hooks) return this.fail(member, "after", "It uses a value that is still not known.", context);
    await this.records.mark(member, "unsure");
    for (const hook of hooks) {
      context.start();
      const problem = problemOf(await this.execute(member, "after", hook, context));
      if (problem !== undefined) return this.fail(member, "after", problem, context);
    }
    await this.records.mark(member, undefined);
    return DONE;
  }

  private fail(member: RolloutMember, name: RolloutHook, problem: string, context: OperationContext): Result {
    const masked = this.applying.session.secrets.mask(problem);
    const outcome =
      name === "before"
        ? "The member has not been changed."
        : "The next apply tries it again, once the member's gates pass.";
    const range = withHook(member, name)[0]?.site.config.hooks[name]?.range ?? member.rollout.range;
    const failure = error(`The ${name} block of ${member.name} failed`, `${masked}\n${outcome}`, range);
    context.diagnostics.push({ ...failure, address: formatInstance(context.step.address) });
    return { result: "failed", problem: masked };
  }

  private asItWas(member: RolloutMember): Promise<readonly MemberHook[]> {
    return memo(this.asTheyWere, member, () => this.source.asItWas(member, "before"));
  }

  private async successorsEffects(member: RolloutMember, seeNow: SeeNow): Promise<Set<string>> {
    return new Set((await this.source.render(member, "before", this.applying.evaluator, [], seeNow))?.map(effectOf));
  }

  private execute(
    member: RolloutMember,
    name: RolloutHook,
    hook: MemberHook,
    call: Call,
  ): Promise<Executed | ConnectError> {
    const { before, delegates, session } = this.applying;
    const { step, localEnvironment } = call;
    const { host, inCall } = hook;
    const address = parseInstanceAddress(hook.instance) ?? step.address;
    const block = before.blockAt(address);
    const rolled = block && rolledBy(block, address.key).find(({ site }) => "node" in site.owner !== inCall);
    const on = [rolled?.site.config.hooks[name]?.on];
    const delegation = {
      address,
      inCall,
      on,
      recorded: hook.on,
      own: host && hostAddress(host),
      once: name === "last",
    };
    return executeHook(session, hook, {
      step,
      showing: name === "last" ? "kept" : "shown",
      signal: name === "last" ? session.context.signal : uninterrupted(),
      choose: delegates.chooser(step, delegation),
      host: host && { kind: host.type, connect: () => this.connect(member, name, hook, host, step) },
      localEnvironment,
    });
  }

  private async connect(
    member: RolloutMember,
    name: RolloutHook,
    { instance }: MemberHook,
    host: RecordedHost,
    step: Step,
  ): Promise<Host | ConnectError> {
    const { before, evaluator, hosts, records, session } = this.applying;
    const isPresent = name === "after" || this.renewed.has(member);
    const values = isPresent && name !== "last" ? evaluator : before;
    const address = parseInstanceAddress(instance) ?? step.address;
    const own = isPresent
      ? member.runs.flatMap((run) => records.get(run) ?? [])
      : member.records.map((each) => each.record);
    const record = own.find((each) => each.host && hostId(each.host) === hostId(host));
    const connection =
      address.mode === "provisioner"
        ? await recordedConnection(values, session.secrets, address, record ?? { object: undefined }, host)
        : await values.attempt(() => connectionFrom(connectionAt(values, instance), session.secrets, host));
    const isBrief = name === "last" || (name === "before" && goesAway(member));
    const timeoutMs = Math.min(connection.timeoutMs, isBrief ? PATIENCE_MS : Number.POSITIVE_INFINITY);
    const machine = record ?? { object: instance, identity: undefined };
    const options = { machine, knownKey: record?.host?.key, once: name === "last" || (isBrief && member.lost) };
    return hosts.connect(step, { ...connection, timeoutMs }, options);
  }
}

/** A machine's own resources, such as its DNS record, are the old machine's until they change. */
function disturbsOld({ task }: Operation): boolean {
  return (
    (task.kind === "write" && task.change.action === "update") || (task.kind === "delete" && !deletesLate(task.change))
  );
}

function goesAway({ lost, paced }: RolloutMember): boolean {
  return (
    lost || paced.some((each) => isDeletion(each) || (each.task.kind === "undo" && each.task.change.undo?.hostLeaves))
  );
}

/** Nothing answers, or another machine has the address. */
function isSilent({ reason }: ConnectError): boolean {
  return reason === "unreachable" || reason === "changed-key";
}
