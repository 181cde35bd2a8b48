import { error, hasErrors, warning } from "../../diagnostics/diagnostic.ts";
import { failedCommand } from "../../engine/hosts/failed-command.ts";
import { sudoOf } from "../../engine/hosts/sudo.ts";
import { quoteLines } from "../../engine/hosts/transcript.ts";
import { newSalt, randomId } from "../../engine/model/hashing.ts";
import { tryAdoption } from "../../engine/runs/adopt.ts";
import { saltedFacts } from "../../engine/runs/drift.ts";
import { fingerprints } from "../../engine/runs/inputs.ts";
import { executeRun, type JobResult, type RunJob } from "../../engine/runs/run-job.ts";
import type { FileFacts, RunRecord } from "../../state/run-record.ts";
import type { Value } from "../../values/value.ts";
import { NO_SOURCE } from "../arguments.ts";
import type { Change } from "../block-types.ts";
import { HostConnector } from "../connector.ts";
import { type Session, STEP } from "../session.ts";
import { describeCommandFailure, onHost } from "./failure.ts";
import { checkMutation, type Mutation, readMutation } from "./mutation.ts";
import { isDue } from "./plan.ts";
import { kept, noteSensitive, storedIn, withStored } from "./state.ts";

/** A create or an update. A failed create leaves nothing in state, since a run that never succeeded has no undo. */
export async function applyMutation({ prior, planned }: Change, session: Session): Promise<Value> {
  const stored = prior.kind === "null" ? undefined : storedIn(prior, session);
  const given = session.arguments(planned);
  checkMutation(given);
  const mutation = readMutation(planned, session);
  session.diagnostics.push(...mutation.missing);
  if (hasErrors(session.diagnostics)) return prior;
  const isPlannedToRun = given.get("id").kind === "unknown";
  if (stored && !(isPlannedToRun && isDue(stored, prior, mutation)))
    return withStored(planned, kept(stored.run, mutation));
  const run = await execute(mutation, stored?.run, session);
  if (run) return withStored(planned, kept(run, mutation));
  // The old arguments stay, so that the next plan shows the same edit, and the status repeats it even if that is taken back.
  return stored ? withStored(prior, { run: { ...stored.run, status: "failed" }, drift: {} }) : prior;
}

/** What a run or an adoption leaves on record. */
type Effect = Pick<JobResult, "output"> & { readonly files: readonly FileFacts[] };

/** Gives undefined for a failure, which it has reported. */
async function execute(
  mutation: Mutation,
  earlier: RunRecord | undefined,
  session: Session,
): Promise<RunRecord | undefined> {
  const { given, inputs, sensitive, undo, expect } = mutation;
  const identity = given.text("machine_id");
  const connection = session.connection(given.text("host"));
  const connector = new HostConnector(session, { knownKey: earlier?.host?.key, machine: identity, isNew: !earlier });
  const salt = earlier?.salt ?? newSalt();
  const job: RunJob = {
    spec: { ...mutation, config: { provisionerType: "remote-exec" } },
    connection,
    machine: { object: undefined, identity },
    tries: { id: salt, triedBefore: earlier !== undefined },
    pruned: [],
    expect,
    signal: session.context.signal,
  };
  const adopted = earlier ? "unmet" : await adopt(job, connector, session);
  const effect = adopted === "unmet" ? await runJob(job, connector, session) : adopted;
  if (!effect) return undefined;
  const run: RunRecord = {
    id: randomId(),
    type: "remote-exec",
    status: "done",
    object: undefined,
    identity,
    // The way to the host is always the provider's present one, so only the key matters here.
    host: { type: connection.type, host: connection.host, key: connector.key },
    sudo: sudoOf(given),
    salt,
    inputs: fingerprints(inputs, salt),
    output: effect.output,
    sensitive,
    files: effect.files.map((file) => ({ ...saltedFacts(file, salt), created: false, tracked: false })),
    undo,
    afterInstances: [],
    afterBlocks: [],
  };
  noteSensitive(run, session);
  return run;
}

async function runJob(job: RunJob, connector: HostConnector, session: Session): Promise<Effect | undefined> {
  const result = await executeRun(session, connector, job, { step: STEP, localEnvironment: session.localEnvironment });
  const { failure, failedExpect, lines, problem = "" } = result;
  if (!failure) return result;
  const { given, uploads, sensitive } = job.spec;
  const failed = (failedExpect && given.block("expect")) || given;
  const { name, range } = failedCommand({ config: NO_SOURCE, given: failed, uploads, sensitive }, failure);
  const detail = session.secrets.mask(describeCommandFailure(problem, lines, name, sensitive));
  session.diagnostics.push(error(`Mutation failed${onHost(given.text("host"))}`, detail, range));
  return undefined;
}

/** "unmet" if the mutation has to run. An adoption is told, since the plan could not show it. */
async function adopt(job: RunJob, connector: HostConnector, session: Session): Promise<Effect | "unmet" | undefined> {
  const { given } = job.spec;
  if (!job.expect || !given.block("expect")?.flag("adopt")) return "unmet";
  const context = { step: STEP, localEnvironment: session.localEnvironment };
  const tried = await tryAdoption(session, connector, job, job.expect, context);
  const where = onHost(given.text("host"));
  if (tried.kind === "adopted") {
    const unlike = quoteLines("These files differ, and are left as they are on the host:", tried.unlike);
    session.diagnostics.push(warning(`Adopted without running${where}`, `Its expect block holds already.${unlike}`));
    return tried;
  }
  if (tried.kind === "unmet") return "unmet";
  const detail = `Its expect block could not be tried: ${tried.problem}\nNothing was run.`;
  session.diagnostics.push(error(`Mutation cannot be adopted${where}`, detail));
  return undefined;
}
