import { formatInstance } from "../../addresses/address.ts";
import type { NestedProvisioner, ResourceConfig } from "../../config/model.ts";
import { error, warning } from "../../diagnostics/diagnostic.ts";
import type { Scope } from "../../language/scope.ts";
import { withNotes } from "../../state/edit.ts";
import { UNKNOWN } from "../../values/construct.ts";
import { removalOf } from "../dependencies/removals.ts";
import type { Evaluator } from "../evaluate/evaluator.ts";
import type { Arguments } from "../hosts/arguments.ts";
import { environmentOf, interpreterOf, scriptPaths } from "../hosts/commands.ts";
import { connectionFrom } from "../hosts/connection.ts";
import { cleanScript } from "../hosts/local-files.ts";
import { Transcript, withLastLine } from "../hosts/transcript.ts";
import { resourceConfig } from "../model/block-config.ts";
import { DONE, FAILED, type OperationContext, type Result } from "../model/operation-context.ts";
import type { ResourceChange } from "../model/plan.ts";
import type { StateEdit } from "../ports/state-store.ts";
import { ConnectError, type Execution, type Host } from "../ports/transport.ts";
import { checkPostconditions } from "../providers/configuration.ts";
import { stripControls } from "../secrets/controls.ts";
import type { Wanted } from "./apply.ts";
import type { Applying } from "./applying.ts";
import { decodeNested, type NestedSpec } from "./nested-spec.ts";

/** Takes a created instance to ready, recording each provisioner that passes so that `-resume` can go on from there. */
export async function provision(
  applying: Applying,
  { block, config, change }: Wanted,
  context: OperationContext,
): Promise<Result> {
  const { evaluator, recorder } = applying;
  const { address, provider } = change;
  const provisioners = config.provisioners.filter(({ when }) => when === "create");
  const progress = (done: number | undefined): StateEdit[] => {
    const stored = recorder.object(address);
    if (!stored) return [];
    const notes = withNotes(stored.notes, { progress: done === undefined ? undefined : { done, started: true } });
    return [recorder.put(address, provider, { ...stored, tainted: done !== undefined, notes })];
  };
  const first = change.resumeFrom ?? 0;
  const end = await recorder.begin("provision", address, progress(first));
  context.start();
  for (const [index, provisioner] of provisioners.entries()) {
    if (index < first) continue;
    if (index > first) await recorder.record(progress(index));
    const scope = (): Scope => block.scope(block.member(address.key), block.value(address.key));
    const result = await runProvisioner(applying, evaluator, provisioner, config, scope, context);
    if (result.result !== "failed") continue;
    await recorder.record([end]);
    return result;
  }
  context.releaseSlot();
  await recorder.record([...progress(undefined), end]);
  return (await checkPostconditions(block, address.key, context.diagnostics)) ? DONE : FAILED;
}

/** Those of the resource, or, once its block is gone, those of the `removed` block. */
export async function runDestroyProvisioners(
  applying: Applying,
  { address, before: self }: ResourceChange,
  context: OperationContext,
): Promise<Result> {
  const { before, session } = applying;
  const block = before.blockAt(address);
  const owner = resourceConfig(block?.node) ?? removalOf(session.context.configuration.root, address)?.removed;
  const module = before.moduleAt(address.module) ?? before.root;
  const scope = (): Scope => module.scope({ member: { key: address.key, each: UNKNOWN }, self });
  for (const provisioner of owner?.provisioners ?? []) {
    if (!owner || provisioner.when !== "destroy") continue;
    const result = await runProvisioner(applying, before, provisioner, owner, scope, context);
    if (result.result === "failed") return result;
  }
  return DONE;
}

async function runProvisioner(
  applying: Applying,
  evaluator: Evaluator,
  provisioner: NestedProvisioner,
  owner: Pick<ResourceConfig, "connection" | "range">,
  scope: () => Scope,
  context: OperationContext,
): Promise<Result> {
  const { session } = applying;
  const { signal } = session.context;
  const spec = await evaluator.run(context.diagnostics, (own) => decodeNested(provisioner, owner, scope(), own));
  if (!spec) return FAILED;
  evaluator.noteSecrets(spec.given.value);
  const transcript = new Transcript(session, context.step, "shown");
  const message = signal.aborted
    ? "interrupted"
    : await execute(applying, provisioner, spec, { onOutput: transcript.sink, signal }, context);
  const lines = transcript.end();
  if (message === undefined) return DONE;
  const problem = session.secrets.mask(withLastLine(message, lines));
  const tolerated = provisioner.onFailure === "continue" && !signal.aborted;
  const found = (tolerated ? warning : error)(`${provisioner.type} provisioner error`, problem, provisioner.range);
  context.diagnostics.push({ ...found, address: formatInstance(context.step.address) });
  return tolerated ? DONE : { result: "failed", problem };
}

/** Gives what went wrong, if anything did. */
async function execute(
  { session, hosts, files }: Applying,
  { type }: NestedProvisioner,
  { given, connection }: NestedSpec,
  execution: Execution,
  context: OperationContext,
): Promise<string | undefined> {
  const { step } = context;
  if (!given.value.whollyKnown || (type !== "local-exec" && connection?.value.whollyKnown === false))
    return "it uses a value that is not known";
  if (type === "local-exec") {
    const command = given.text("command");
    if (!command) return "its command is empty";
    session.emit({ kind: "host", step, host: "local", provisioner: type });
    if (!given.flag("quiet"))
      session.emit({ kind: "status", step, text: `Executing: ${stripControls(session.secrets.mask(command))}` });
    const environment = new Map([...(await context.localEnvironment()), ...environmentOf(given)]);
    const local = {
      command,
      interpreter: interpreterOf(given),
      environment,
      workingDirectory: given.text("working_dir"),
      named: false,
    };
    return (await session.context.transport.runLocal({ ...execution, ...local })).failure?.message;
  }
  if (!connection) return "it has no connection block, so there is no host to run on";
  const scripts = type === "remote-exec" ? scriptsOf(given, files) : [];
  if (typeof scripts === "string") return scripts;
  const target = connectionFrom(connection, session.secrets);
  if (target.type === "local") await context.localEnvironment();
  const host = await hosts.connect(step, target, { machine: undefined, provisioner: type });
  if (host instanceof ConnectError) return host.message;
  return type === "file" ? upload(host, given, execution.signal) : runScripts(host, scripts, execution);
}

function scriptsOf(given: Arguments, files: Applying["files"]): Uint8Array[] | string {
  if (given.has("inline")) return [Buffer.from(`${given.texts("inline").join("\n")}\n`)];
  const scripts: Uint8Array[] = [];
  for (const path of scriptPaths(given)) {
    const found = files.read(path.kind === "string" ? path.value : "");
    if ("missing" in found) return found.missing;
    scripts.push(cleanScript(found.bytes));
  }
  return scripts;
}

async function runScripts(
  host: Host,
  scripts: readonly Uint8Array[],
  execution: Execution,
): Promise<string | undefined> {
  for (const script of scripts) {
    const failure = await host.runStock(script, execution);
    if (failure) return failure.message;
  }
  return undefined;
}

async function upload(host: Host, given: Arguments, signal: AbortSignal): Promise<string | undefined> {
  const localPath = given.text("source");
  const from = localPath === undefined ? { bytes: Buffer.from(given.text("content") ?? "") } : { localPath };
  return (await host.uploadStock(from, given.text("destination") ?? "", signal))?.message;
}
