import { compareText } from "../../addresses/text-order.ts";
import { readConfiguration } from "../../api/configuration.ts";
import { isLocalSource } from "../../config/load.ts";
import type { ModuleTree } from "../../config/model.ts";
import { type Diagnostics, throwIfErrors } from "../../diagnostics/diagnostic.ts";
import { type Manifest, readManifest } from "../../install/modules/manifest.ts";
import { treeLines } from "../../render/tree-lines.ts";
import { stringifyJson } from "../../values/json.ts";
import { defineCommand } from "../command.ts";
import { variableFlags } from "../operation.ts";
import { VARIABLE_FLAGS } from "../shared-flags.ts";

interface Called {
  readonly key: string;
  readonly source: string;
  /** The installed one. Empty unless it is from a registry. */
  readonly version: string;
  readonly constraint: string | undefined;
  readonly calls: readonly Called[];
}

export const command = defineCommand({
  description: "Shows the modules that the configuration calls, with their sources and installed versions.",
  flags: { json: { kind: "boolean", help: "Print a flat list as JSON." }, ...VARIABLE_FLAGS },
  examples: [["stemform modules -json", "For an audit of module versions"]],
  async run(invocation) {
    const { terminal } = invocation;
    const diagnostics: Diagnostics = [];
    const { root } = readConfiguration(invocation, diagnostics, { variableFlags: variableFlags(invocation) });
    throwIfErrors(diagnostics);
    const calls = callsIn(root, readManifest(invocation.dataDirectory));
    if (invocation.flags.json) terminal.print(stringifyJson({ format_version: "1.0", modules: flattened(calls) }));
    else if (calls.length === 0) terminal.print("No modules found in configuration.");
    else terminal.print(["", "Modules declared by configuration:", ".", ...branches(calls), ""].join("\n"));
    return 0;
  },
});

function callsIn({ children }: ModuleTree, manifest: Manifest): Called[] {
  return [...children]
    .sort(([left], [right]) => compareText(left, right))
    .map(([key, child]) => {
      const record = manifest.get(child.path.join("."));
      const { source = "", version: constraint } = child.call ?? {};
      const installed = isLocalSource(source) ? undefined : record;
      return {
        key,
        source,
        version: installed?.version ?? "",
        constraint,
        calls: callsIn(child, manifest),
      };
    });
}

function flattened(calls: readonly Called[]): object[] {
  return calls.flatMap(({ key, source, version, calls: inner }) => [{ key, source, version }, ...flattened(inner)]);
}

function branches(calls: readonly Called[]): string[] {
  return treeLines(
    calls.map(({ key, source, version, constraint, calls: inner }) => {
      const wanted = constraint === undefined || constraint === version ? "" : ` (${constraint})`;
      return [`"${key}"[${source}] ${version}${wanted}`.trim(), ...branches(inner)];
    }),
  );
}
