import { pendingObject } from "../../schema/proposed.ts";
import type { ResourceSchema } from "../../schema/schema.ts";
import { sensitivePaths } from "../../schema/sensitivity.ts";
import { unmarkDeep } from "../../values/marks.ts";
import type { Value } from "../../values/value.ts";
import { received, unknownFaults } from "./received.ts";
import { reportFaults, reportProblems, type Subject } from "./subject.ts";
import { validateConfig } from "./validate.ts";

/** Reads a data source whose configuration is wholly known. */
export async function readData(subject: Subject, config: Value): Promise<Value | undefined> {
  const { address, provider, meta, diagnostics } = subject;
  if (!(await validateConfig(subject, config))) return undefined;
  const reply = await provider.readData(address.type, unmarkDeep(config), meta);
  if (reportProblems(reply.problems, subject, diagnostics, "provider-failure")) return undefined;
  const value = received(subject, reply.value, sensitivePaths(config));
  const faults = value.kind === "null" ? ["the result is null"] : unknownFaults(value);
  return reportFaults(subject, "Provider produced invalid object", "reading", faults) ? undefined : value;
}

/** What a plan knows of a data source that is read during apply. */
export function deferredData(schema: ResourceSchema, config: Value): Value {
  return received({ schema }, pendingObject(schema.block, unmarkDeep(config)), sensitivePaths(config));
}
