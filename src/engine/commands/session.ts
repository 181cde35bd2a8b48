import type { BlockNode, ReferenceGraph } from "../../config/graph/model.ts";
import { buildGraph } from "../../config/graph.ts";
import { isTunnel } from "../../config/tunnel.ts";
import { type Diagnostic, DiagnosticError, type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { impliedType } from "../../schema/implied-type.ts";
import { schemaForBody } from "../../schema/later-block.ts";
import type { ResourceSchema } from "../../schema/schema.ts";
import type { State, StoredInstance, StoredObject } from "../../state/model.ts";
import { decodeRun } from "../../state/run-codec.ts";
import { objectValue, UNKNOWN, unknownValue } from "../../values/construct.ts";
import { withMarks } from "../../values/marks.ts";
import { EPHEMERAL, SENSITIVE, type Value } from "../../values/value.ts";
import type { EvaluationSetting, Evaluator } from "../evaluate/evaluator.ts";
import { ProviderFunctions } from "../evaluate/provider-functions.ts";
import { TUNNEL_SCHEMA } from "../hosts/tunnel-spec.ts";
import type { EngineContext } from "../model/context.ts";
import type { EngineEvent, Step } from "../model/events.ts";
import type { ChangeServices } from "../model/services.ts";
import { ProviderPool } from "../providers/pool.ts";
import { readStored } from "../providers/stored.ts";
import { typeSchema } from "../providers/subjects.ts";
import { pendingRunValue, runValue } from "../runs/run-value.ts";
import { Slots } from "../schedule/slots.ts";
import { masked } from "../secrets/diagnostics.ts";
import { Secrets } from "../secrets/secrets.ts";

/** What one validate, plan or apply holds from start to end. */
export class Session implements EvaluationSetting, ChangeServices {
  readonly diagnostics: Diagnostics = [];
  readonly secrets = new Secrets();
  readonly graph: ReferenceGraph;
  readonly providers: ProviderPool;
  readonly providerFunctions: ProviderFunctions;
  readonly slots: Slots;
  readonly runSlots: Slots;
  /** Has the values that the plan or apply has come to. */
  evaluator: Evaluator | undefined;
  private unresolved: readonly Diagnostic[] = [];
  private readonly closers: (() => Promise<void>)[] = [];

  constructor(readonly context: EngineContext) {
    context.shareMask?.((text) => this.secrets.mask(text));
    this.graph = buildGraph(context.configuration, this.diagnostics);
    this.providers = new ProviderPool(context.providers, this.graph, this.diagnostics);
    this.providerFunctions = new ProviderFunctions(this.providers);
    this.slots = new Slots(context.parallelism);
    this.runSlots = new Slots(context.runParallelism);
  }

  schemaOf(node: BlockNode): ResourceSchema | undefined {
    if (isTunnel(node.config)) return TUNNEL_SCHEMA;
    const schema = node.provider && typeSchema(this.providers.schema(node.provider.node.address.source), node.config);
    return schemaForBody(schema, node.config.body);
  }

  placeholder(node: BlockNode): Value {
    const { mode } = node.config;
    if (mode === "provisioner") return pendingRunValue(false);
    if (mode === "verify") return objectValue([]);
    const schema = this.schemaOf(node);
    return withMarks(schema ? unknownValue(impliedType(schema.block)) : UNKNOWN, mode === "ephemeral" ? EPHEMERAL : 0);
  }

  storedValue(
    instance: StoredInstance | undefined,
    object: StoredObject | undefined = instance?.current,
  ): Value | undefined {
    if (!instance || !object) return undefined;
    if (instance.address.mode === "provisioner") return runValue(decodeRun(object, instance.address));
    return readStored(object, typeSchema(this.providers.schema(instance.provider.source), instance.address));
  }

  /** Makes the secrets among the root variables known, whether or not anything reads them. */
  noteVariables(): void {
    const { configuration, variables } = this.context;
    for (const config of configuration.root.module.variables.values()) {
      const value = variables.get(config.name)?.value ?? config.default;
      if (value && (config.sensitive || config.ephemeral)) this.secrets.collect(withMarks(value, SENSITIVE));
    }
  }

  /** A host may print what an earlier apply gave it, also when nothing that runs now refers to that. */
  noteStored({ instances, outputs }: State): void {
    for (const { value, sensitive } of outputs.values())
      if (sensitive) this.secrets.collect(withMarks(value, SENSITIVE));
    for (const instance of instances.values()) {
      const isRun = instance.address.mode === "provisioner";
      for (const object of [instance.current, ...instance.deposed.values()]) {
        if (!object) continue;
        const record = isRun ? decodeRun(object, instance.address) : undefined;
        for (const secret of record?.undo?.secrets ?? []) this.secrets.add(secret);
        const value =
          (record?.sensitive || (!isRun && object.sensitivePaths.length > 0)) && this.storedValue(instance, object);
        if (value) this.secrets.collect(value);
      }
    }
  }

  emit(event: EngineEvent): void {
    void this.context.listener(event);
  }

  async watch<T>(step: Step, work: () => Promise<T | undefined>, objectId?: string): Promise<T | undefined> {
    this.emit({ kind: "start", step, objectId });
    const result = await work();
    this.emit({ kind: "finish", step, result: result === undefined ? "failed" : "done", objectId });
    return result;
  }

  async guard(work: () => Promise<boolean>): Promise<boolean> {
    try {
      return await work();
    } catch (cause) {
      if (!(cause instanceof DiagnosticError)) throw cause;
      this.diagnostics.push(...cause.diagnostics);
      return false;
    }
  }

  onClose(close: () => Promise<void>): void {
    this.closers.push(close);
  }

  /**
   * Holds back the errors about references that lead nowhere, if they are the only ones, so that the rest can be
   * checked. Such a reference evaluates to an unknown that fails its readers, so no false error follows from it.
   */
  deferUnresolvedReferences(): void {
    const errors = this.diagnostics.filter(({ severity }) => severity === "error");
    if (errors.length === 0 || !errors.every(({ code }) => code === "unresolved-reference")) return;
    this.unresolved = this.diagnostics.splice(0);
  }

  hasUnresolvedReferences(): boolean {
    return this.unresolved.length > 0;
  }

  holdsUnresolvedReference(range: Range | undefined): boolean {
    return this.unresolved.some((found) => found.severity === "error" && overlap(found.range, range));
  }

  /** Loads the schemas. False if the configuration cannot be walked. */
  async open(state: State, startAhead = false): Promise<boolean> {
    const { signal, configuration } = this.context;
    const stop = (): void => void this.providers.stop();
    signal.addEventListener("abort", stop);
    this.onClose(async () => signal.removeEventListener("abort", stop));
    if (!hasErrors(this.diagnostics)) await this.providers.loadSchemas(configuration.root, state, startAhead);
    return !hasErrors(this.diagnostics);
  }

  async close(): Promise<void> {
    try {
      for (const close of this.closers.splice(0).reverse()) await close();
    } finally {
      await this.providers.close();
    }
  }

  /** The diagnostics so far, each once, with secrets masked. */
  report(): Diagnostic[] {
    const distinct = new Map<string, Diagnostic>();
    // The evaluation stumbles again over each reference that was reported already.
    const fresh = this.diagnostics.filter(
      ({ code, range }) => !(code === "unresolved-reference" && this.holdsUnresolvedReference(range)),
    );
    for (const found of [...this.unresolved, ...fresh]) {
      const { severity, summary, detail, range, address } = found;
      const key = JSON.stringify([severity, summary, detail, range?.file.name, range?.start, address]);
      if (!distinct.has(key)) distinct.set(key, masked(found, this.secrets));
    }
    return [...distinct.values()];
  }
}

function overlap(a: Range | undefined, b: Range | undefined): boolean {
  return a !== undefined && a.file === b?.file && a.start < b.end && b.start < a.end;
}

/** Looks at the values that a plan or apply ended with, while its providers can still answer function calls. */
export type Inspector = (evaluator: Evaluator, session: Session) => Promise<void>;

interface SessionOptions {
  readonly validating?: boolean;
  /** Starts the providers that the blocks use all at once, and not each when it is first needed. */
  readonly startAhead?: boolean;
  readonly inspect?: Inspector | undefined;
}

/** Runs `work` unless the configuration is broken, and cleans up whatever happens. */
export async function withSession<T>(
  context: EngineContext,
  state: State,
  work: (session: Session) => Promise<T>,
  { validating = false, startAhead = false, inspect }: SessionOptions = {},
): Promise<{ readonly result: T | undefined; readonly diagnostics: Diagnostic[] }> {
  const session = new Session(context);
  if (validating) session.deferUnresolvedReferences();
  let result: T | undefined;
  try {
    await session.guard(async () => {
      if (await session.open(state, startAhead)) result = await work(session);
      return true;
    });
    if (session.evaluator) await inspect?.(session.evaluator, session);
  } finally {
    await session.close();
  }
  return { result, diagnostics: session.report() };
}
