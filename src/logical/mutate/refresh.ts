import { messageOf, warning } from "../../diagnostics/diagnostic.ts";
import { withLastLine } from "../../engine/hosts/transcript.ts";
import { ConnectError, type Host } from "../../engine/ports/transport.ts";
import { difference, saltedFacts } from "../../engine/runs/drift.ts";
import { tryExpect, withProbed } from "../../engine/runs/expect.ts";
import { compareInputs } from "../../engine/runs/inputs.ts";
import type { RunRecord } from "../../state/run-record.ts";
import type { Value } from "../../values/value.ts";
import { HostConnector } from "../connector.ts";
import { type Session, STEP } from "../session.ts";
import { type Mutation, readMutation } from "./mutation.ts";
import { type Stored, storedIn, withStored } from "./state.ts";

const MOST_NAMED = 5;

/** Puts what differs into `status`, which is all that the plan can show of why a mutation runs again. */
export async function refreshMutation(state: Value, session: Session): Promise<Value> {
  const stored = storedIn(state, session);
  const mutation = readMutation(state, session);
  const edits = mutation.missing.length > 0 ? [] : compareInputs(stored.run, mutation.inputs).changes;
  const found = await inspect(stored, mutation, session).catch((cause) => {
    const detail = `${mutation.given.text("host") ?? "This machine"}: ${messageOf(cause)}\nThe plan assumes that nothing on it has changed.`;
    session.diagnostics.push(warning("The host could not be checked for drift", session.secrets.mask(detail)));
    return stored;
  });
  return withStored(state, found, firstFew(edits.map(({ name }) => name)));
}

/** Rejects if the host does not tell. */
async function inspect(stored: Stored, { given, expect }: Mutation, session: Session): Promise<Stored> {
  const { run } = stored;
  if (run.status !== "done") return stored;
  const address = given.text("host");
  const connection = session.connection(address);
  const connector = new HostConnector(session, { knownKey: run.host?.key, once: true });
  const connect = async (): Promise<Host> => {
    if (!session.canReach(address)) throw new Error("the provider's arguments are not known until apply");
    const host = await connector.reach(connection);
    if (host instanceof ConnectError) throw host;
    return host;
  };
  const call = { step: STEP, localEnvironment: session.localEnvironment, sensitive: run.sensitive };
  const [files, tried] = await Promise.all([
    driftedFiles(run, connect),
    expect && tryExpect(session, expect, { ...call, host: { kind: connection.type, connect } }),
  ]);
  if (!tried) return { run, drift: { files } };
  if (tried.kind === "holds")
    return { run: { ...run, output: withProbed(run.output, tried.output) }, drift: { files } };
  const problem = withLastLine(tried.failure.message, tried.lines);
  if (tried.kind === "unmet") return { run, drift: { files, expect: `expect failed: ${problem}` } };
  // Drift in a file is certain all the same, and may be why the probe cannot start.
  if (files !== undefined) return { run, drift: { files } };
  throw new Error(problem);
}

async function driftedFiles(
  { files, salt, sudo }: RunRecord,
  connect: () => Promise<Host>,
): Promise<string | undefined> {
  const tracked = files.filter((file) => file.tracked);
  const found = tracked.length > 0 ? await (await connect()).inspect(tracked.map(({ path }) => ({ path, sudo }))) : [];
  const lines = tracked.flatMap((file, index) => {
    const differs = found[index] && difference(file, saltedFacts(found[index], salt));
    return differs ? `${file.path} (${differs})` : [];
  });
  return lines.length > 0 ? `drifted: ${firstFew(lines).join(", ")}` : undefined;
}

function firstFew(names: readonly string[]): readonly string[] {
  return names.length > MOST_NAMED ? [...names.slice(0, MOST_NAMED), `and ${names.length - MOST_NAMED} more`] : names;
}
