import {
  compareInstances,
  compareKeys,
  formatBlock,
  formatInstance,
  formatTarget,
  type InstanceAddress,
  type InstanceKey,
  type Target,
  targetContains,
} from "../addresses/address.ts";
import { type Diagnostic, DiagnosticError, error, hasErrors } from "../diagnostics/diagnostic.ts";
import { evaluate } from "../language/evaluate.ts";
import type { State } from "../state/model.ts";
import { decodeRun } from "../state/run-codec.ts";
import type { Expression } from "../syntax/tree.ts";
import { UNKNOWN } from "../values/construct.ts";
import type { Value } from "../values/value.ts";
import type { EngineContext, InventoryHost } from "./context.ts";
import { Evaluator } from "./evaluate/evaluator.ts";
import { append } from "./evaluate/memo.ts";
import type { Step } from "./events.ts";
import type { Connection } from "./ports/transport.ts";
import { Openings } from "./providers/ephemerals.ts";
import { Subjects } from "./providers/subjects.ts";
import { runCheck } from "./provision/check.ts";
import { connectionFrom, recordedHost } from "./provision/connection.ts";
import { Hosts } from "./provision/hosts.ts";
import { instanceConnection, inventoryOf } from "./provision/inventory.ts";
import { idOf } from "./provision/run-spec.ts";
import { Secrets } from "./secrets/secrets.ts";
import { Session, withSession } from "./session.ts";

/** Evaluates against a state as it stands: no refresh and no plan. */
export function stateEvaluator(session: Session, state: State, storedKeys = true): Evaluator {
  const keys = new Map<string, InstanceKey[]>();
  for (const { address, current } of state.instances.values())
    if (current) append(keys, formatBlock(address), address.key);
  session.noteVariables();
  return new Evaluator(session, {
    kind: "apply",
    timestamp: undefined,
    lenient: true,
    diagnostics: session.diagnostics,
    value: (block, key) => session.storedValue(state.instances.get(block.instanceId(key))),
    keys: (block) => (storedKeys ? keys.get(block.id)?.sort(compareKeys) : undefined),
  });
}

function openingsOf(session: Session, evaluator: Evaluator): Openings {
  return new Openings(session, evaluator, new Subjects(session.providers, evaluator, session.diagnostics));
}

/** Runs the checks alone, side by side. */
export async function verify(
  context: EngineContext,
  state: State,
  targets: readonly Target[],
): Promise<{ readonly diagnostics: Diagnostic[]; readonly failed: boolean }> {
  const { result, diagnostics } = await withSession(context, state, async (session) => {
    const evaluator = stateEvaluator(session, state);
    session.noteStored(state);
    const nodes = [...session.graph.blocks.values()].filter((node) => node.config.mode === "verify");
    await openingsOf(session, evaluator).openFor(nodes);
    const checks = await evaluator.run(session.diagnostics, (own) =>
      nodes
        .flatMap((node) => evaluator.instancesOf(node.tree).map((module) => module.blockOf(node)))
        .flatMap((block) => {
          const { shape, members } = block.expansion();
          if (shape === "unknown")
            own.push(
              error(
                `${block.id} cannot run`,
                "It is over something that does not exist yet. Apply first.",
                block.node.range,
              ),
            );
          return Array.from(members.values(), (member) => ({ block, member }));
        }),
    );
    const isNamedBy = (
      target: Target,
      { block, member: { key, source } }: NonNullable<typeof checks>[number],
    ): boolean =>
      targetContains(target, block.instance(key)) ||
      (source !== undefined && targetContains(target, source.block.instance(source.member.key)));
    for (const target of checks ? targets : []) {
      if (!checks?.some((check) => isNamedBy(target, check)))
        session.diagnostics.push(
          error("No check matches", `${formatTarget(target)} names no check, and no object of one.`),
        );
    }
    if (!checks || hasErrors(session.diagnostics)) return false;
    const chosen = checks.filter((check) => targets.length === 0 || targets.some((target) => isNamedBy(target, check)));
    const inventory = memoised(() => context.serveInventory?.(() => inventoryOf(evaluator, state, [])));
    const setting = {
      session,
      hosts: new Hosts(session, state),
      localEnvironment: async () => (await inventory()) ?? new Map(),
    };
    const steps = chosen.map(
      ({ block, member }, id): Step => ({ id, kind: "verify", address: block.instance(member.key) }),
    );
    session.emit({
      kind: "graph",
      rollouts: [],
      nodes: steps.map((step) => ({ label: `check ${formatInstance(step.address)}`, step, after: [] })),
    });
    const problems = chosen.map(async ({ block, member }, index) => {
      const step = steps[index];
      if (!step) return undefined;
      session.emit({ kind: "start", step });
      const problem = await runCheck(setting, step, block, member.key, session.diagnostics);
      session.emit({ kind: "finish", step, result: problem === undefined ? "done" : "failed", problem });
      return problem;
    });
    return (await Promise.all(problems)).every((problem) => problem === undefined);
  });
  return { diagnostics, failed: result !== true || hasErrors(diagnostics) };
}

function memoised<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}

export interface Console {
  evaluate(expression: Expression): Promise<{ readonly value: Value; readonly diagnostics: Diagnostic[] }>;
  close(): Promise<void>;
}

export async function openConsole(context: EngineContext, state: State): Promise<Console> {
  const session = new Session(context);
  if (!(await session.open(state))) {
    await session.close();
    throw new DiagnosticError(session.report());
  }
  const evaluator = stateEvaluator(session, state);
  return {
    async evaluate(expression) {
      session.diagnostics.length = 0;
      const value = await evaluator.run(session.diagnostics, (own) =>
        evaluate(expression, evaluator.root.scope(), own),
      );
      return { value: value ?? UNKNOWN, diagnostics: session.report() };
    },
    close: () => session.close(),
  };
}

export async function inventory(
  context: EngineContext,
  state: State,
): Promise<{ readonly hosts: InventoryHost[]; readonly diagnostics: Diagnostic[] }> {
  const { result, diagnostics } = await withSession(context, state, (session) =>
    inventoryOf(stateEvaluator(session, state), state, session.diagnostics),
  );
  return { hosts: result ?? [], diagnostics };
}

export interface ReachableHost {
  readonly address: InstanceAddress;
  readonly connection: Connection;
  readonly knownKey: string | undefined;
}

/** How to reach the instances, or the hosts of the runs, that a target names. */
export async function connections(
  context: EngineContext,
  state: State,
  target: Target,
): Promise<{ readonly hosts: ReachableHost[]; readonly secrets: Secrets; readonly diagnostics: Diagnostic[] }> {
  const { result, diagnostics } = await withSession(context, state, async (session) => {
    const evaluator = stateEvaluator(session, state);
    session.noteStored(state);
    const pins = new Hosts(session, state);
    const named = [...state.instances.values()]
      .filter(
        ({ address, current }) =>
          current && targetContains(target, address) && (address.mode === "managed" || target.kind === "block"),
      )
      .sort((left, right) => compareInstances(left.address, right.address));
    await openingsOf(session, evaluator).openFor(
      new Set(named.flatMap(({ address }) => evaluator.blockAt(address)?.node ?? [])),
    );
    const hosts: ReachableHost[] = [];
    for (const instance of named) {
      const { address, current } = instance;
      const given = await instanceConnection(evaluator, address, session.diagnostics);
      if (!given || !current || given.get("host").kind === "unknown") continue;
      const connection = connectionFrom(given, session.secrets);
      const id = idOf(session.storedValue(instance));
      const machine =
        address.mode === "provisioner"
          ? decodeRun(current, address)
          : { object: formatInstance(address), identity: typeof id === "string" ? id : undefined };
      hosts.push({ address, connection, knownKey: pins.keyOf(machine, recordedHost(connection, undefined)) });
    }
    return { hosts, secrets: session.secrets };
  });
  return { hosts: result?.hosts ?? [], secrets: result?.secrets ?? new Secrets(), diagnostics };
}
