import { compareInstances, formatInstance } from "../addresses/address.ts";
import { readStored } from "../engine/providers/stored.ts";
import type { State, StoredInstance, StoredObject } from "../state/model.ts";
import { decodeRun } from "../state/run-codec.ts";
import { objectValue, stringValue, tupleValue } from "../values/construct.ts";
import { withMarks } from "../values/marks.ts";
import { sortedMap } from "../values/type.ts";
import { SENSITIVE, type Value } from "../values/value.ts";
import { printDiff } from "./diff/print.ts";
import { blockHeader, diffObject, type SchemaLookup, schemaFor } from "./object-diff.ts";
import type { Style } from "./style.ts";

export function renderState(state: State, schemas: SchemaLookup, style: Style, showSensitive = false): string {
  if (state.instances.size === 0 && state.outputs.size === 0) return "The state is empty: it holds no resources.\n";
  const instances = [...state.instances.values()].sort((left, right) => compareInstances(left.address, right.address));
  const parts = instances.map((instance) => renderInstance(instance, schemas, style, showSensitive));
  if (state.outputs.size > 0) parts.push(`\nOutputs:\n\n${renderOutputValues(state, style, showSensitive)}`);
  return parts.join("\n");
}

/** As `state show` prints it, with a final line end. */
export function renderInstance(
  instance: StoredInstance,
  schemas: SchemaLookup,
  style: Style,
  showSensitive = false,
): string {
  const { address, current, deposed } = instance;
  const schema = schemaFor(schemas, instance.provider.source, address);
  const render = (object: StoredObject, note: string): string => {
    const run = address.mode === "provisioner" ? describeRun(object, instance) : undefined;
    const value = run?.value ?? readStored(object, schema);
    const diff = diffObject({ before: value, after: value }, schema, showSensitive);
    const body = printDiff(diff, 0, { style, symbols: false, showUnchanged: true });
    return `# ${formatInstance(address)}:${note}\n${run?.header ?? blockHeader(address)} ${body}\n`;
  };
  const parts = [...deposed].map(([key, object]) => render(object, ` (deposed object ${key})`));
  return [...(current ? [render(current, current.tainted ? " (tainted)" : "")] : []), ...parts].join("\n");
}

function describeRun(object: StoredObject, { address }: StoredInstance): { header: string; value: Value } {
  const record = decodeRun(object, address);
  const texts = (entries: Iterable<readonly [string, string | undefined]>): [string, Value][] =>
    [...entries].flatMap(([name, text]): [string, Value][] => (text === undefined ? [] : [[name, stringValue(text)]]));
  const { id, status, host, files } = record;
  const inputs = [...record.inputs].map(([name, input]) => [name, "text" in input ? input.text : "(hashed)"] as const);
  const entries = texts(Object.entries({ id, status, resource: record.object, host: host?.host, host_key: host?.key }));
  entries.push(["inputs", objectValue(texts(inputs))]);
  entries.push(["output", withMarks(objectValue(texts(record.output)), record.sensitive ? SENSITIVE : 0)]);
  if (files.length > 0) entries.push(["files", tupleValue(files.map(({ path }) => stringValue(path)))]);
  return { header: `provisioner "${record.type}" "${address.name}"`, value: objectValue(entries) };
}

function renderOutputValues({ outputs }: State, style: Style, showSensitive: boolean): string {
  const lines = [...sortedMap(outputs)].map(([name, output]) => {
    const value = withMarks(output.value, output.sensitive ? SENSITIVE : 0);
    const diff = diffObject({ before: value, after: value }, undefined, showSensitive);
    return `${name} = ${printDiff(diff, 0, { style, symbols: false, showUnchanged: true })}\n`;
  });
  return lines.join("");
}
