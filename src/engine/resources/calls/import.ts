import { formatInstance, quote } from "../../../addresses/address.ts";
import { attributesType } from "../../../schema/implied-type.ts";
import { convert } from "../../../values/convert.ts";
import { unmarkDeep } from "../../../values/marks.ts";
import type { Value } from "../../../values/value.ts";
import { unknownAsNull } from "../../../values/walk.ts";
import { identityIn, received } from "../../providers/received.ts";
import { type LiveObject, reportError, reportProblems, type Subject } from "../../providers/subject.ts";
import { refreshObject } from "./refresh.ts";

export type ImportTarget = { readonly id: string } | { readonly identity: Value };

/** An existing object, freshly read. */
export async function importObject(subject: Subject, by: ImportTarget): Promise<LiveObject | undefined> {
  const { address, provider, diagnostics } = subject;
  const target = "id" in by ? by : identityTarget(subject, by.identity);
  if (!target) return undefined;
  const reply = await provider.import(address.type, target);
  if (reportProblems(reply.problems, subject, diagnostics, "provider-failure")) return undefined;
  const name = "id" in by ? `the id ${quote(by.id)}` : "that identity";
  const found = reply.objects.find(({ type, value }) => type === address.type && value.kind !== "null");
  if (!found) {
    return reportError(subject, "Import returned no resources", `The provider found no ${address.type} with ${name}.`);
  }
  if (reply.objects.length > 1) {
    const detail = `The provider gave ${reply.objects.length} objects for ${name}. Only the first ${address.type} is imported; import the others by their own ids.`;
    reportProblems([{ severity: "warning", summary: "Import returned several objects", detail }], subject, diagnostics);
  }
  const value = received(subject, unknownAsNull(found.value), []);
  const live = await refreshObject(subject, { value, private: found.private, identity: identityIn(found.identity) });
  if (live?.value.kind !== "null") return live;
  return reportError(
    subject,
    "Cannot import non-existent remote object",
    `Nothing with ${name} exists to import as ${formatInstance(address)}. Check it, and that the provider looks at the right account and region.`,
  );
}

function identityTarget(subject: Subject, given: Value): ImportTarget | undefined {
  const { type } = subject.address;
  const schema = subject.provider.schema.identity(type);
  if (!schema) return reportError(subject, "Invalid import identity", `${type} has no identity. Import it by "id".`);
  const optional = new Set([...schema.attributes].flatMap(([name, { required }]) => (required ? [] : [name])));
  const result = convert(unmarkDeep(given), { ...attributesType(schema.attributes), optional });
  if ("value" in result) return { identity: result.value };
  return reportError(subject, "Invalid import identity", `This is not an identity of ${type}: ${result.error}.`);
}
