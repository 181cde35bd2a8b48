import { sensitivePaths } from "../../schema/sensitivity.ts";
import { unmarkDeep, withMarks } from "../../values/marks.ts";
import { EPHEMERAL, type Value } from "../../values/value.ts";
import type { Lease } from "../ports/provider.ts";
import { deferredData } from "./data.ts";
import { received, unknownFaults } from "./received.ts";
import { reportFaults, reportProblems, type Subject } from "./subject.ts";
import { validateConfig } from "./validate.ts";

export interface OpenEphemeral {
  /** Marked as ephemeral. */
  readonly value: Value;
  /** Problems of renewing and closing go to the subject's diagnostics. */
  close(): Promise<void>;
}

/** Node fires a timer at once if its delay does not fit in 31 bits. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;

/** With unknowns in the configuration nothing is opened, and the computed attributes are unknown. */
export async function openEphemeral(subject: Subject, config: Value): Promise<OpenEphemeral | undefined> {
  const { address, provider, schema, diagnostics } = subject;
  if (!(await validateConfig(subject, config))) return undefined;
  if (!config.whollyKnown) return { value: withMarks(deferredData(schema, config), EPHEMERAL), close: async () => {} };
  const reply = await provider.openEphemeral(address.type, unmarkDeep(config));
  if (reportProblems(reply.problems, subject, diagnostics, "provider-failure")) return undefined;
  const close = keepAlive(subject, reply);
  const value = received(subject, reply.value, sensitivePaths(config));
  const faults = value.kind === "null" ? ["the result is null"] : unknownFaults(value);
  if (!reportFaults(subject, "Provider produced invalid object", "opening", faults)) {
    return { value: withMarks(value, EPHEMERAL), close };
  }
  await close();
  return undefined;
}

function keepAlive(subject: Subject, opened: Lease): () => Promise<void> {
  const { address, provider, diagnostics } = subject;
  let lease: Lease = { private: opened.private, renewAt: opened.renewAt };
  let timer: NodeJS.Timeout | undefined;
  let renewing: Promise<void> | undefined;
  let closing: Promise<void> | undefined;

  function schedule(): void {
    if (!lease.renewAt || closing) return;
    const delay = Math.min(Math.max(lease.renewAt.getTime() - Date.now(), 0), LONGEST_DELAY_MS);
    timer = setTimeout(() => {
      renewing = renew();
    }, delay).unref();
  }

  async function renew(): Promise<void> {
    const reply = await provider.renewEphemeral(address.type, lease);
    if (reportProblems(reply.problems, subject, diagnostics)) return;
    lease = { private: reply.private ?? lease.private, renewAt: reply.renewAt };
    schedule();
  }

  async function close(): Promise<void> {
    clearTimeout(timer);
    await renewing;
    reportProblems((await provider.closeEphemeral(address.type, lease)).problems, subject, diagnostics);
  }

  schedule();
  return () => {
    closing ??= close();
    return closing;
  };
}
