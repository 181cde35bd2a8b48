import { error, warning } from "../../diagnostics/diagnostic.ts";
import { failedCommand } from "../../engine/hosts/failed-command.ts";
import { executeHook } from "../../engine/hosts/hook.ts";
import { problemOf } from "../../engine/hosts/retries.ts";
import { ConnectError } from "../../engine/ports/transport.ts";
import { DYING_HOST_TIMEOUT_MS } from "../../engine/runs/undo.ts";
import type { Value } from "../../values/value.ts";
import { NO_SOURCE } from "../arguments.ts";
import type { Change } from "../block-types.ts";
import { HostConnector } from "../connector.ts";
import { type Session, STEP } from "../session.ts";
import { describeCommandFailure, onHost } from "./failure.ts";
import { MACHINE_LEAVES } from "./plan.ts";
import { storedIn, withStored } from "./state.ts";

const WAY_OUT = 'To drop it without undoing it, remove it from the state with "state rm".';

/** A delete. The undo comes from the record, since its script may be gone with its block. */
export async function undoMutation({ prior, planned, note }: Change, session: Session): Promise<Value> {
  const { run } = storedIn(prior, session);
  const { undo, sensitive } = run;
  if (!undo) return planned;
  for (const secret of undo.secrets) session.secrets.add(secret);
  const given = session.arguments(prior);
  const address = given.text("host");
  const leaves = note === MACHINE_LEAVES;
  const connection = session.connection(address);
  const timeoutMs = Math.min(connection.timeoutMs, leaves ? DYING_HOST_TIMEOUT_MS : Infinity);
  const connector = new HostConnector(session, { knownKey: run.host?.key, machine: run.identity });
  const { signal } = session.context;
  const last = await executeHook(
    session,
    { ...undo, sudo: undo.sudo ?? run.sudo },
    {
      step: STEP,
      run: { id: run.salt, triedBefore: true },
      showing: sensitive ? "hidden" : "kept",
      signal,
      host: { kind: connection.type, connect: () => connector.reach({ ...connection, timeoutMs }) },
      localEnvironment: session.localEnvironment,
    },
  );
  let detail = problemOf(last);
  if (detail === undefined) return planned;
  if (!(last instanceof ConnectError) && last.failure) {
    const commands = { config: NO_SOURCE, given: given.block("destroy") ?? given, uploads: [], sensitive };
    detail = describeCommandFailure(detail, last.lines, failedCommand(commands, last.failure).name, sensitive);
  }
  detail = session.secrets.mask(detail);
  const isDead = leaves && last instanceof ConnectError && ["unreachable", "changed-key"].includes(last.reason);
  if (!signal.aborted && (isDead || undo.continueOnFailure)) {
    session.diagnostics.push(warning(`Undo was skipped${onHost(address)}`, detail));
    return planned;
  }
  session.diagnostics.push(error(`Undo failed${onHost(address)}`, `${detail}\n\n${WAY_OUT}`));
  // An undo that has begun leaves the mutation no longer whole, so if it stays after all, it must run again.
  return last instanceof ConnectError ? prior : withStored(prior, { run: { ...run, status: "failed" }, drift: {} });
}
