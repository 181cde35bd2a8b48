import { formatInstance } from "../../../addresses/address.ts";
import { formatSource } from "../../../addresses/provider.ts";
import { impliedType } from "../../../schema/implied-type.ts";
import type { StoredObject } from "../../../state/model.ts";
import type { Value } from "../../../values/value.ts";
import { identityIn, received, unknownFaults } from "../../providers/received.ts";
import { withoutRemovedAttributes } from "../../providers/removed-attributes.ts";
import { readIdentity } from "../../providers/stored.ts";
import { type LiveObject, reportError, reportFaults, reportProblems, type Subject } from "../../providers/subject.ts";

/** The provider is asked even at an equal version, because that is where it mends small things. */
export async function upgradeObject(subject: Subject, stored: StoredObject): Promise<LiveObject | undefined> {
  const { address, provider, schema, diagnostics } = subject;
  const { schemaVersion: version, flatAttributes: flat } = stored;
  if (version > schema.version) return refuseDowngrade(subject, "instance", version, schema.version);
  const json =
    version === schema.version && !flat
      ? withoutRemovedAttributes(stored.attributes, impliedType(schema.block))
      : stored.attributes;
  const reply = await provider.upgrade(address.type, { version, json, flat });
  if (reportProblems(reply.problems, subject, diagnostics, "unplannable")) return undefined;
  if (reportFaults(subject, "Invalid resource state upgrade", "upgrading", unknownFaults(reply.value)))
    return undefined;
  const upgraded = stored.identity ? await upgradeIdentity(subject, stored) : { identity: undefined };
  if (!upgraded) return undefined;
  const value = received(subject, reply.value, stored.sensitivePaths);
  return { value, private: stored.private, identity: upgraded.identity };
}

async function upgradeIdentity(
  subject: Subject,
  stored: StoredObject,
): Promise<{ readonly identity: Value | undefined } | undefined> {
  const { address, provider, diagnostics } = subject;
  const schema = provider.schema.identity(address.type);
  if (!schema || !stored.identity) return { identity: undefined };
  const { version } = stored.identity;
  if (version > schema.version) return refuseDowngrade(subject, "identity", version, schema.version);
  if (version === schema.version) return { identity: identityIn(readIdentity(stored, schema)) };
  const reply = await provider.upgradeIdentity(address.type, stored.identity);
  return reportProblems(reply.problems, subject, diagnostics, "provider-failure")
    ? undefined
    : { identity: identityIn(reply.identity) };
}

function refuseDowngrade(subject: Subject, what: string, stored: number, supported: number): undefined {
  return reportError(
    subject,
    `Resource ${what} managed by newer provider version`,
    `${formatInstance(subject.address)} is stored in format ${stored}, and the installed ${formatSource(subject.providerAddress.source)} reads formats up to ${supported}. Select a newer version of the provider, then run "stemform init -upgrade".`,
  );
}
