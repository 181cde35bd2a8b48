import type { Diagnostics } from "../../src/diagnostics/diagnostic.ts";
import type { Provider } from "../../src/engine/ports/provider.ts";
import type { Subject } from "../../src/engine/providers/subject.ts";
import { constantScope, withVariables } from "../../src/language/scopes.ts";
import { assembleProvider } from "../../src/providers/builtin/provider.ts";
import { knownJson } from "../../src/render/json/values.ts";
import { blockSchema } from "../../src/schema/build.ts";
import { decodeBody } from "../../src/schema/decode.ts";
import { parseFile } from "../../src/syntax/parse.ts";
import { numberValue, stringValue, tupleValue, UNKNOWN, unknownValue } from "../../src/values/construct.ts";
import { stringifyJson } from "../../src/values/json.ts";
import { withMarks } from "../../src/values/marks.ts";
import { listType, mapType, NUMBER, objectType, STRING } from "../../src/values/type.ts";
import { EPHEMERAL, SENSITIVE, type Value } from "../../src/values/value.ts";

const text = { type: STRING, optional: true };
const port = blockSchema({ number: { type: NUMBER, required: true } });

/** One of each shape that a provider's schema can have. */
export const SERVER = blockSchema(
  {
    id: { type: STRING, computed: true },
    name: text,
    zone: { ...text, computed: true },
    key: { ...text, computed: true, sensitive: true },
    password: { ...text, writeOnly: true },
    tags: { type: mapType(STRING), optional: true },
    groups: { type: listType(STRING), optional: true },
    routes: { type: listType(objectType(Object.entries({ to: STRING, via: STRING }))), optional: true },
  },
  {
    boot: { nesting: "single", block: blockSchema({ image: text, kernel: text }) },
    rule: {
      nesting: "list",
      maxItems: 3,
      block: blockSchema({ name: text }, { port: { nesting: "list", block: port } }),
    },
    disk: { nesting: "set", block: blockSchema({ device: text, volume: { type: STRING, computed: true } }) },
    role: { nesting: "map", block: blockSchema({ name: text }) },
  },
);

const VARIABLES = new Map([
  ["unknown", UNKNOWN],
  ["unknown_list", unknownValue(listType(STRING))],
  ["secret", withMarks(stringValue("hunter2"), SENSITIVE)],
  ["secret_list", withMarks(tupleValue([numberValue(1)]), SENSITIVE)],
  ["token", withMarks(stringValue("t0ken"), EPHEMERAL)],
]);

export function decode(source: string, name = "main.tf") {
  const diagnostics: Diagnostics = [];
  const body = parseFile({ name, text: source }, diagnostics);
  const value = decodeBody(body, SERVER, withVariables(constantScope(), VARIABLES), diagnostics);
  return { body, value, diagnostics, summaries: diagnostics.map(({ summary }) => summary) };
}

/** The known parts of a value, as plain data. */
export function plain(value: Value | undefined) {
  return value && JSON.parse(stringifyJson(knownJson(value)));
}

/** A provider that does as it is told, but for the calls in `faults`. */
export function subjectWith(faults: Partial<Provider> = {}, source = ""): Subject {
  const schema = { version: 1, block: SERVER };
  const server = { schema, plan: (_: Value, value: Value) => ({ value, requiresReplace: [] }), apply: (v: Value) => v };
  const provider = assembleProvider({ resources: new Map([["server", server]]), data: new Map() });
  const { body } = decode(source);
  return {
    address: { module: [], mode: "managed", type: "server", name: "a", key: undefined },
    provider: { ...provider, ...faults },
    providerAddress: { module: [], alias: undefined, source: { host: "example.test", namespace: "test", type: "t" } },
    schema,
    meta: undefined,
    body,
    range: body.range,
    diagnostics: [],
  };
}
