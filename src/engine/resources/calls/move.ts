import type { ProviderSource } from "../../../addresses/provider.ts";
import type { StoredObject } from "../../../state/model.ts";
import { identityIn, received, unknownFaults } from "../../providers/received.ts";
import { type LiveObject, reportFaults, reportProblems, type Subject } from "../../providers/subject.ts";

/** Has the subject's provider turn an object of another type into one of its own. */
export async function moveObject(
  subject: Subject,
  sourceProvider: ProviderSource,
  sourceType: string,
  stored: StoredObject,
): Promise<LiveObject | undefined> {
  const reply = await subject.provider.move({
    source: sourceProvider,
    sourceType,
    targetType: subject.address.type,
    raw: { version: stored.schemaVersion, json: stored.attributes, flat: stored.flatAttributes },
    private: stored.private,
    identity: stored.identity,
  });
  if (reportProblems(reply.problems, subject, subject.diagnostics, "provider-failure")) return undefined;
  const faults = reply.value.kind === "null" ? ["the moved object is null"] : unknownFaults(reply.value);
  if (reportFaults(subject, "Provider produced invalid object", "moving an object to", faults)) return undefined;
  const value = received(subject, reply.value, stored.sensitivePaths);
  return { value, private: reply.private, identity: identityIn(reply.identity) };
}
