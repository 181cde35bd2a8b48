import { readConfiguration } from "../../api/configuration.ts";
import { buildGraph } from "../../config/graph.ts";
import { type Diagnostics, fail, throwIfErrors } from "../../diagnostics/diagnostic.ts";
import { outlineBlocks } from "../../render/graph/blocks.ts";
import { dotGraph, mermaidGraph } from "../../render/graph/notation.ts";
import { defineCommand } from "../command.ts";
import { variableFlags } from "../operation.ts";
import { VARIABLE_FLAGS } from "../shared-flags.ts";

const CONFIGURATION_ONLY = 'It draws the configuration. "stemform report" draws the operations of an apply.';

export const command = defineCommand({
  description:
    'Prints the order of the configuration\'s resources, named provisioners and checks. An arrow points at what is waited for; one marked "all" is a barrier.',
  flags: {
    format: { kind: "string", value: "dot|mermaid", help: "dot, for Graphviz, is the default." },
    type: { kind: "refused", reason: CONFIGURATION_ONLY },
    plan: { kind: "refused", reason: CONFIGURATION_ONLY },
    "draw-cycles": { kind: "refused", reason: "A cycle is an error, which prints the chain with its locations." },
    ...VARIABLE_FLAGS,
    "module-depth": { kind: "refused", reason: "Every module is drawn." },
  },
  examples: [
    ["stemform graph | dot -Tsvg > graph.svg", "Draw it with Graphviz"],
    ["stemform graph -format=mermaid", "For a Markdown page"],
  ],
  async run(invocation): Promise<number> {
    const { format = "dot" } = invocation.flags;
    if (format !== "dot" && format !== "mermaid")
      fail("Invalid option value", `-format takes dot or mermaid, not "${format}".`);
    const diagnostics: Diagnostics = [];
    const configuration = readConfiguration(invocation, diagnostics, { variableFlags: variableFlags(invocation) });
    throwIfErrors(diagnostics);
    const graph = buildGraph(configuration, diagnostics);
    throwIfErrors(diagnostics);
    invocation.terminal.diagnostics(diagnostics, "data");
    invocation.terminal.write((format === "dot" ? dotGraph : mermaidGraph)(outlineBlocks(graph)));
    return 0;
  },
});
