import { setMaxListeners } from "node:events";
import type { Backend, OpenState } from "../backends/backend.ts";
import { inDoubtWarning } from "../backends/in-doubt.ts";
import { currentWorkspace, selectBackend } from "../backends/select.ts";
import type { Configuration } from "../config/model.ts";
import { DiagnosticError, type Diagnostics, fail, throwIfErrors } from "../diagnostics/diagnostic.ts";
import type { EngineContext, GivenVariable } from "../engine/model/context.ts";
import type { Listener } from "../engine/model/events.ts";
import type { Transport } from "../engine/ports/transport.ts";
import { checkLockedVersions } from "../install/installed.ts";
import type { FileAccess } from "../language/function.ts";
import { type Log, maskInLog, openLog } from "../log/log.ts";
import { waitingForLock } from "../render/progress/lines.ts";
import type { State } from "../state/model.ts";
import { createTransport } from "../transports/transport.ts";
import { readConfiguration } from "./configuration.ts";
import { diskAccess } from "./file-access.ts";
import { logEvent } from "./logging/events.ts";
import { loggedTransport } from "./logging/transport.ts";
import type { Options } from "./options.ts";
import { type Place, placeOf } from "./place.ts";
import { openProviders } from "./providers.ts";
import { asShellNames } from "./shell-directory.ts";
import { gatherVariables } from "./variables.ts";

/** One configuration wired to its state, providers and transport, for the length of one operation. */
export class Project {
  readonly place: Place;
  readonly configuration: Configuration;
  readonly workspace: string;
  readonly providers: ReturnType<typeof openProviders>;
  readonly transport: Transport;
  readonly signal: AbortSignal;
  readonly diagnostics: Diagnostics;
  private readonly options: Options;
  private readonly closers: (() => Promise<void>)[] = [];
  private readonly log: Log | undefined;
  private readonly notice = (text: string): void => {
    this.log?.write("WARN", "state", text);
    void this.options.onEvent?.({ kind: "notice", text });
  };
  private readonly statePaths: string[] = [];
  private readonly files: FileAccess;
  private selected: Promise<Backend> | undefined;

  constructor(options: Options, diagnostics: Diagnostics, configuration?: Configuration) {
    checkLimits(options);
    this.options = options;
    this.diagnostics = diagnostics;
    this.place = placeOf(options);
    this.files = diskAccess(this.place, this.statePaths);
    this.configuration = configuration ?? readConfiguration(this.place, diagnostics, options);
    throwIfErrors(diagnostics);
    checkLockedVersions(this.place, this.configuration.root);
    this.workspace = currentWorkspace(this.place.dataDirectory, this.place.environment);
    this.signal = options.signal ?? new AbortController().signal;
    // Every step in flight listens to it.
    setMaxListeners(Number.MAX_SAFE_INTEGER, this.signal);
    this.providers = openProviders(this.place, this.notice);
    this.log = openLog(this.place.environment, this.place.workingDirectory);
    const transport = createTransport(this.place);
    this.transport = this.log ? loggedTransport(transport, this.log) : transport;
    this.closers.push(
      () => this.providers.close(),
      () => this.transport.close(),
    );
  }

  variables(): Promise<ReadonlyMap<string, GivenVariable>> {
    return gatherVariables(this.configuration.root.module, this.place, this.options, this.diagnostics);
  }

  /** Takes no lock. */
  async readState(): Promise<State> {
    const backend = await this.backend();
    return this.logged(`read ${backend.placeOf(this.workspace)}`, () => backend.read(this.workspace));
  }

  /** It stays locked until the project is closed. */
  async openState(operation: string): Promise<OpenState> {
    const { lock = true, lockTimeoutMs = 0 } = this.options;
    const onWait = (holder: string): void => this.notice(waitingForLock(holder));
    const backend = await this.backend();
    const place = backend.placeOf(this.workspace);
    const writer = await this.logged(`open ${place} for ${operation}`, () =>
      backend.open(this.workspace, { lock, lockTimeoutMs, operation, signal: this.signal, onWait }),
    );
    this.closers.unshift(() => this.logged(`close ${place}`, () => writer.close()));
    const { stateOutPath, backupPath } = this.options;
    const local = backend.type === "local" ? [backend.placeOf(this.workspace), stateOutPath, backupPath] : [];
    this.statePaths.push(...local.flatMap((path) => path || []));
    if (writer.inDoubt.length > 0) this.diagnostics.push(inDoubtWarning(writer.inDoubt));
    return writer;
  }

  context(variables: ReadonlyMap<string, GivenVariable>, observer?: Listener): EngineContext {
    const { originalDirectory, parallelism = 10, runParallelism = 64, showSensitive = false, onEvent } = this.options;
    return {
      configuration: this.configuration,
      variables,
      workspace: this.workspace,
      originalDirectory: asShellNames(originalDirectory ?? process.cwd(), this.place.environment),
      files: this.files,
      providers: this.providers,
      transport: this.transport,
      listener: (event) => {
        if (this.log) logEvent(this.log, event);
        observer?.(event);
        const answer = onEvent?.(event);
        return answer instanceof Promise ? answer : undefined;
      },
      signal: this.signal,
      parallelism,
      runParallelism,
      showSensitive,
      acceptHostKeys: this.options.acceptHostKeys,
      deprecations: this.options.deprecations,
      shareMask: (mask) => {
        const release = maskInLog(mask);
        this.closers.push(async () => release());
      },
      serveInventory: async (hosts) => {
        const { serveInventory } = await import("./inventory-socket.ts");
        const server = await serveInventory(hosts, this.place.workingDirectory);
        this.closers.push(server.close);
        return server.environment;
      },
    };
  }

  /** The state goes first, and one failure does not keep the rest open. */
  async close(): Promise<void> {
    const failures: unknown[] = [];
    for (const close of this.closers.splice(0)) await close().catch((cause: unknown) => failures.push(cause));
    for (const cause of failures) collect(cause, this.diagnostics);
  }

  /** Where the state is, without credentials. */
  async stateLocation(): Promise<string> {
    return (await this.backend()).placeOf(this.workspace);
  }

  private logged<T>(what: string, work: () => Promise<T>): Promise<T> {
    return this.log ? this.log.timed("state", what, work) : work();
  }

  private backend(): Promise<Backend> {
    const { statePath, stateOutPath, backupPath } = this.options;
    const { module } = this.configuration.root;
    this.selected ??= selectBackend({
      module,
      ...this.place,
      notice: this.notice,
      statePath,
      stateOutPath,
      backupPath,
    });
    return this.selected;
  }
}

/** With no slot to work in, a plan would come out empty and a run would never start. */
function checkLimits(options: Options): void {
  for (const name of ["parallelism", "runParallelism"] as const) {
    const limit = options[name];
    if (limit === undefined || limit >= 1) continue;
    fail("Invalid option value", `${name} must be 1 or more, not ${limit}. Leave it out for the default.`);
  }
}

function collect(cause: unknown, diagnostics: Diagnostics): void {
  if (!(cause instanceof DiagnosticError)) throw cause;
  const known = new Set(diagnostics);
  for (const diagnostic of cause.diagnostics) if (!known.has(diagnostic)) diagnostics.push(diagnostic);
}

/** A DiagnosticError ends up in `diagnostics`, and the result is then undefined. */
export async function collecting<T>(diagnostics: Diagnostics, work: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (cause) {
    collect(cause, diagnostics);
    return undefined;
  }
}

/** Like `collecting`, and closes the project whatever happens. */
export async function withProject<T>(
  options: Options & { readonly configuration?: Configuration },
  diagnostics: Diagnostics,
  work: (project: Project) => Promise<T>,
): Promise<T | undefined> {
  const project = await collecting(diagnostics, () => new Project(options, diagnostics, options.configuration));
  try {
    return project && (await collecting(diagnostics, () => work(project)));
  } finally {
    await project?.close();
  }
}
