import { onOf } from "../../config/hooks.ts";
import { error, warning } from "../../diagnostics/diagnostic.ts";
import { addressOf, known } from "../hosts/addresses.ts";
import { connectionFrom, hostLabel } from "../hosts/connection.ts";
import type { Delegates } from "../hosts/delegates.ts";
import { diagnose } from "../hosts/diagnose.ts";
import type { ChooseHost, Chosen } from "../hosts/execute.ts";
import type { LocalFiles } from "../hosts/local-files.ts";
import type { Step } from "../model/events.ts";
import { DONE, type Result } from "../model/operation-context.ts";
import { ConnectError } from "../ports/transport.ts";
import { renderExpect } from "../runs/expect-spec.ts";
import { describeRunFailure } from "../runs/run-failure.ts";
import { executeRun } from "../runs/run-job.ts";
import type { CheckSetting } from "../verify/check.ts";
import type { ManualRun } from "./choose.ts";

export interface RunbookSetting extends CheckSetting {
  readonly delegates: Delegates;
  readonly files: LocalFiles;
  /** Tells this state's runbooks from another's on the same host. */
  readonly stateId: string;
}

export interface ManualResult extends Result {
  /** The host that its `on` chose. */
  readonly delegate?: string | undefined;
  /** What it left in `$STEMFORM_OUTPUT`. */
  readonly output?: ReadonlyMap<string, string>;
}

/** Executes one instance of a runbook, and reports its failure. Nothing is recorded. */
export async function executeManual(
  setting: RunbookSetting,
  step: Step,
  { block, key, on, spec }: ManualRun,
): Promise<ManualResult> {
  const { session, hosts, delegates, files, localEnvironment } = setting;
  const id = block.instanceId(key);
  const expect = renderExpect(spec, files, session.secrets);
  if (expect && "missing" in expect) {
    session.diagnostics.push(error("Invalid script argument", expect.missing, spec.expect?.range("script")));
    return { result: "failed", problem: expect.missing };
  }
  const connection = spec.connection && connectionFrom(spec.connection, session.secrets);
  const machine = { object: spec.object, identity: typeof spec.identity === "string" ? spec.identity : undefined };
  // With no record, nobody knows whether a killed `stemform run` has left its commands executing.
  const tries = { id: `${setting.stateId} ${id}`, triedBefore: true };
  const { config } = spec;
  const delegation = { address: step.address, own: known(addressOf(spec.connection)), unrecorded: true };
  const chooseHost = delegates.chooser(step, { ...delegation, on: [config.on] });
  const used: { chosen?: Chosen } = {};
  const choose: ChooseHost | undefined =
    chooseHost &&
    (async () => {
      const chosen = await chooseHost();
      if (chosen && !(chosen instanceof ConnectError)) used.chosen = chosen;
      return chosen;
    });
  const chooseForExpect = config.expect?.on
    ? delegates.chooser(step, { ...delegation, on: onOf(config, config.expect) })
    : async () => used.chosen;
  const job = await executeRun(
    session,
    hosts,
    { spec, connection, machine, choose, tries, pruned: [], expect, chooseForExpect },
    { step, localEnvironment },
  );
  const delegate = used.chosen && session.secrets.mask(hostLabel(used.chosen.connection));
  if (!job.failure) return { ...DONE, delegate, output: job.output };
  const failed = config.onFailure === "fail" || session.context.signal.aborted;
  const diagnosis = await diagnose(setting, step, {
    ...spec,
    connection,
    machine,
    delegation: { ...delegation, on: [config.diagnose?.on] },
  });
  const host = on ? used.chosen?.connection : connection;
  const { summary, detail, range } = describeRunFailure(session, { id, spec, host, diagnosis }, job, job.failure);
  session.diagnostics.push({ ...(failed ? error : warning)(summary, detail, range), address: id });
  return { result: failed ? "failed" : "tolerated", problem: job.problem, delegate };
}
