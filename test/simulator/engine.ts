// The only file of the simulator that knows the engine. It gives the engine fake ports, and gives the simulator
// what a user could see: the plan's JSON, events and diagnostics.
import { formatInstance } from "../../src/addresses/address.ts";
import type { ProviderSource } from "../../src/addresses/provider.ts";
import { planJsonText } from "../../src/api/plan-json.ts";
import { planOptionsFrom } from "../../src/api/plan-options.ts";
import { loadConfiguration } from "../../src/config/load.ts";
import { snapshotReader } from "../../src/config/reader.ts";
import type { Diagnostic } from "../../src/diagnostics/diagnostic.ts";
import { apply } from "../../src/engine/commands/apply.ts";
import { plan } from "../../src/engine/commands/plan.ts";
import type { Provider, ProviderCatalog } from "../../src/engine/ports/provider.ts";
import type { StateWriter } from "../../src/engine/ports/state-store.ts";
import { ConnectError, type Host, type Outcome, type Transport } from "../../src/engine/ports/transport.ts";
import { NO_FILES } from "../../src/language/function.ts";
import { attribute, withAttributes } from "../../src/providers/builtin/attributes.ts";
import { builtinProvider } from "../../src/providers/builtin/catalog.ts";
import { assembleProvider, type BuiltinResource } from "../../src/providers/builtin/provider.ts";
import { blockSchema } from "../../src/schema/build.ts";
import { applyEdit, draftOf } from "../../src/state/edit.ts";
import { parseState, serialiseState } from "../../src/state/format.ts";
import { EMPTY_STATE } from "../../src/state/model.ts";
import { nullValue, stringValue, unknownValue } from "../../src/values/construct.ts";
import { identical } from "../../src/values/equality.ts";
import { attributeStep } from "../../src/values/path.ts";
import { STRING } from "../../src/values/type.ts";
import { isMapping, type Value } from "../../src/values/value.ts";
import { type Attributes, type FakeProvider, RESOURCE_TYPES, type ResourceType } from "./provider.ts";
import { type FakeTransport, hostKey } from "./transport.ts";
import type { Box } from "./world.ts";

export interface RunJson {
  address: string;
  previous_address?: string;
  name: string;
  deposed?: string;
  action: string;
  host?: string;
  undoes?: boolean;
  may_undo?: boolean;
  undo_host?: string;
  before?: { id: string } | null;
  kept_files?: string[];
  pruned_files?: string[];
}

export interface ResourceJson {
  address: string;
  previous_address?: string;
  type: string;
  name: string;
  deposed?: string;
  change: { actions: string[]; before: Attributes | null };
}

export interface PlanJson {
  applyable?: boolean;
  resource_changes?: ResourceJson[];
  run_changes?: RunJson[];
  rollouts?: { batches: string[][]; unpaced?: string[]; repeated?: string[] }[];
}

export interface Message {
  severity: string;
  summary: string;
  detail: string;
}

export type Progress = { kind: "start"; step: string; address: string } | { kind: "batch"; members: string[] };

export interface Flags {
  targets?: string[];
  excludes?: string[];
  replace?: string[];
}

export interface Planned {
  json: PlanJson;
  messages: Message[];
  /** Undefined if the plan was refused. After `kill`, nothing more is recorded. */
  apply?(listen: (progress: Progress) => void): {
    result: Promise<{ failed: boolean; messages: Message[] }>;
    kill(): void;
  };
}

function unused(): never {
  throw new Error("No simulated configuration asks for this.");
}

export class Engine {
  private stateText = serialiseState({ ...EMPTY_STATE, lineage: "simulated" });
  private readonly providers: ProviderCatalog;
  private readonly transport: Transport;

  constructor(provider: FakeProvider, transport: FakeTransport) {
    this.providers = catalogOf(provider);
    this.transport = transportOf(transport);
  }

  async plan(texts: Record<string, string>, flags: Flags): Promise<Planned> {
    const { providers, transport } = this;
    const files = new Map(Object.entries(texts).map(([name, text]) => [name, { name, text }]));
    const problems: Diagnostic[] = [];
    const configuration = loadConfiguration({ reader: snapshotReader(files), locate: () => undefined }, problems);
    if (problems.some(({ severity }) => severity === "error")) return { json: {}, messages: messagesOf(problems) };
    const controller = new AbortController();
    const context = {
      ...{ configuration, providers, transport, variables: new Map(), workspace: "default", originalDirectory: "/" },
      ...{ signal: controller.signal, parallelism: 10, runParallelism: 64, showSensitive: false },
      files: NO_FILES,
      listener: () => undefined,
    };
    const state = parseState(this.stateText, "the simulated state");
    const made = await plan(context, state, planOptionsFrom(flags));
    const messages = messagesOf(made.diagnostics);
    if (made.plan.errored) return { json: {}, messages };
    return {
      json: JSON.parse(await planJsonText(made.plan, configuration, providers)),
      messages,
      apply: (listen) => {
        const writer = writerOf(state);
        const save = (): void => {
          if (!controller.signal.aborted) this.stateText = serialiseState(writer.state);
        };
        const listener: Parameters<typeof apply>[0]["listener"] = (event) => {
          if (controller.signal.aborted) return;
          if (event.kind === "batch") listen({ kind: "batch", members: [...event.members] });
          if (event.kind === "start") {
            listen({ kind: "start", step: event.step.kind, address: formatInstance(event.step.address) });
          }
        };
        const result = apply({ ...context, listener }, made.plan, writer).then(({ failed, diagnostics }) => {
          save();
          return { failed, messages: messagesOf(diagnostics) };
        });
        const kill = (): void => {
          save();
          controller.abort();
        };
        return { result, kill };
      },
    };
  }
}

export function messagesOf(diagnostics: readonly Diagnostic[]): Message[] {
  return diagnostics.map(({ severity, summary, detail }) => ({ severity, summary, detail: detail ?? "" }));
}

export function writerOf(start: StateWriter["state"]): StateWriter {
  const writer = {
    state: draftOf(start),
    inDoubt: [],
    position: 0,
    async record(edits: Parameters<StateWriter["record"]>[0]) {
      writer.position++;
      for (const edit of edits) applyEdit(writer.state, edit);
    },
    publish: async () => "/terraform.tfstate",
    close: async () => {},
  };
  return writer;
}

function plain(value: Value): Attributes | undefined {
  if (!isMapping(value)) return undefined;
  return Object.fromEntries([...value.entries].flatMap(([name, v]) => (v.kind === "string" ? [[name, v.value]] : [])));
}

function resourceOf({ arguments: names, computed, recomputes, replacedBy }: ResourceType): BuiltinResource {
  const attributes = Object.fromEntries(names.map((name) => [name, { type: STRING, optional: true }]));
  const results = computed ? ["id", computed] : ["id"];
  for (const name of results) Object.assign(attributes, { [name]: { type: STRING, optional: true, computed: true } });
  return {
    schema: { version: 0, block: blockSchema(attributes) },
    apply: (planned) => planned,
    plan(prior, proposed) {
      const creates = prior.kind === "null";
      const changed = creates
        ? []
        : names.filter((name) => !identical(attribute(prior, name), attribute(proposed, name)));
      const unset = results.filter((name) => creates && attribute(proposed, name).kind === "null");
      const unknown = computed && recomputes && changed.length > 0 ? [computed] : unset;
      return {
        value: withAttributes(proposed, Object.fromEntries(unknown.map((name) => [name, unknownValue(STRING)]))),
        requiresReplace: changed.filter((name) => replacedBy.includes(name)).map((name) => [attributeStep(name)]),
      };
    },
  };
}

const SIM_PROVIDER = assembleProvider({
  resources: new Map(Object.entries(RESOURCE_TYPES).map(([name, type]) => [name, resourceOf(type)])),
  data: new Map(),
});

export function catalogOf(fake: FakeProvider): ProviderCatalog {
  const bare = { problems: [], private: undefined, identity: undefined, legacy: false };
  const failure = (summary: string, value: Value) => ({
    ...bare,
    value,
    problems: [{ severity: "error" as const, summary, detail: "" }],
  });
  const simulated: Provider = {
    ...SIM_PROVIDER,
    read: async (type, { value }) => ({
      ...bare,
      value: fake.exists(type, plain(value) ?? {}) ? value : nullValue(value.type),
    }),
    async apply({ type, prior, planned: { value } }) {
      const result = await fake.apply(type, plain(prior), plain(value));
      if (result instanceof Error) return failure(result.message, prior);
      if (!result || !isMapping(value)) return { ...bare, value };
      const unknown = [...value.entries].filter(([, each]) => each.kind === "unknown");
      const filled = Object.fromEntries(unknown.map(([name]) => [name, stringValue(result[name] ?? "")]));
      return { ...bare, value: withAttributes(value, filled) };
    },
  };
  const start = (source: ProviderSource): Provider => {
    const builtin = builtinProvider(source);
    if (!builtin) return simulated;
    return {
      ...builtin,
      apply: async (request) =>
        (await fake.applyData(plain(request.prior), plain(request.planned.value)))
          ? builtin.apply(request)
          : failure("killed", request.prior),
    };
  };
  return { locked: () => undefined, schema: async (source) => start(source).schema, start: async (s) => start(s) };
}

export function transportOf(fake: FakeTransport): Transport {
  const outcome = (passed: boolean, files: Outcome["files"] = []): Outcome => ({
    failure: passed ? undefined : { kind: "exit", message: "exit status 1" },
    output: new Map(),
    files,
  });
  const hostOf = (box: Box, address: string): Host => ({
    key: hostKey(box),
    async run({ removals = [], uploads, commands }) {
      for (const path of removals) fake.remove(box, path);
      const files = uploads.map(({ destination, content }) => ({
        path: destination,
        content: "bytes" in content ? Buffer.from(content.bytes).toString() : unused(),
        existed: box.files.has(destination),
      }));
      const command = commands && (commands.kind === "inline" ? commands.commands.join("\n") : unused());
      const passed = await fake.execute(box, address, files, command);
      return outcome(
        passed,
        files.map(({ path, existed }) => ({ ...fake.inspect(box, path), existed })),
      );
    },
    inspect: async (files) => files.map(({ path }) => fake.inspect(box, path)),
    read: async () => undefined,
    async remove(paths) {
      for (const path of paths) fake.remove(box, path);
    },
    runStock: unused,
    uploadStock: unused,
  });
  return {
    async connect({ host }, { knownKey }) {
      const reached = await fake.connect(host, knownKey);
      if (typeof reached === "string") throw new ConnectError(reached, `${host}: ${reached}`);
      return hostOf(reached, host);
    },
    runLocal: async ({ command }) => outcome(await fake.execute(undefined, "local", [], command)),
    probe: unused,
    close: async () => {},
  };
}
