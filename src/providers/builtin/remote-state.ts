import { blockSchema } from "../../schema/build.ts";
import type { ResourceSchema } from "../../schema/schema.ts";
import type { State } from "../../state/model.ts";
import { objectValue } from "../../values/construct.ts";
import { DYNAMIC, STRING } from "../../values/type.ts";
import { isMapping, type Value } from "../../values/value.ts";
import { attribute, withAttributes } from "./attributes.ts";
import { type BuiltinData, problemAt, unsupported } from "./provider.ts";

/** Rejects with a DiagnosticError, also when there is no such state. */
export type ReadRemoteState = (request: {
  readonly backend: string;
  readonly config: Value;
  readonly workspace: string;
}) => Promise<State>;

const schema: ResourceSchema = {
  version: 0,
  block: blockSchema({
    backend: { type: STRING, required: true, description: "The type of the backend that holds the state." },
    config: { type: DYNAMIC, optional: true, description: "That backend's settings, as an object." },
    defaults: { type: DYNAMIC, optional: true, description: "Values for outputs that the state lacks." },
    outputs: { type: DYNAMIC, computed: true, description: "The outputs of the state's root module." },
    workspace: { type: STRING, optional: true, description: "The workspace to read." },
  }),
};

const OBJECT_ARGUMENTS = [
  ["config", "Invalid backend configuration"],
  ["defaults", "Invalid default values"],
] as const;

export function remoteState(readState: ReadRemoteState | undefined): BuiltinData {
  return {
    schema,
    validate: (config) =>
      OBJECT_ARGUMENTS.flatMap(([name, summary]) =>
        ["dynamic", "object", "map"].includes(attribute(config, name).type.kind)
          ? []
          : [problemAt(name, summary, `"${name}" must be an object, such as { key = "value" }.`)],
      ),
    async read(config) {
      if (!readState) unsupported("Other states cannot be read here.");
      const state = await readState({
        backend: textOf(attribute(config, "backend")) ?? "",
        config: attribute(config, "config"),
        workspace: textOf(attribute(config, "workspace")) || "default",
      });
      const defaults = attribute(config, "defaults");
      const outputs = new Map(isMapping(defaults) ? defaults.entries : []);
      for (const [name, { value }] of state.outputs) outputs.set(name, value);
      return withAttributes(config, { outputs: objectValue(outputs) });
    },
  };
}

function textOf(value: Value): string | undefined {
  return value.kind === "string" ? value.value : undefined;
}
