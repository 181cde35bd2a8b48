import { normaliseBlocks } from "../../../schema/legacy-sdk.ts";
import { sensitivePaths } from "../../../schema/sensitivity.ts";
import { unmarkDeep } from "../../../values/marks.ts";
import { identityIn, received, unknownFaults } from "../../providers/received.ts";
import { type LiveObject, reportFaults, reportProblems, type Subject } from "../../providers/subject.ts";

/** The object as it is now. Its value is null when it is gone. */
export async function refreshObject(subject: Subject, live: LiveObject): Promise<LiveObject | undefined> {
  const { address, provider, schema, meta, diagnostics } = subject;
  const current = unmarkDeep(live.value);
  const reply = await provider.read(address.type, { ...live, value: current }, meta);
  if (reportProblems(reply.problems, subject, diagnostics, "provider-failure")) return undefined;
  if (reportFaults(subject, "Provider produced invalid object", "reading", unknownFaults(reply.value)))
    return undefined;
  if (reply.value.kind === "null") return { value: reply.value, private: undefined, identity: undefined };
  return {
    value: received(subject, normaliseBlocks(reply.value, schema.block), sensitivePaths(live.value)),
    private: reply.private,
    identity: identityIn(reply.identity) ?? live.identity,
  };
}
