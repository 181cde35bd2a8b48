import { formatStatic } from "../../addresses/address.ts";
import { readConfiguration } from "../../api/configuration.ts";
import { loadPlan, readGivenFile } from "../../api/saved-plan.ts";
import { cyclesAmong } from "../../config/graph/cycles.ts";
import { buildGraph } from "../../config/graph.ts";
import { type Diagnostics, fail, throwIfErrors } from "../../diagnostics/diagnostic.ts";
import type { Plan } from "../../engine/model/plan.ts";
import { outlineBlocks } from "../../render/graph/blocks.ts";
import { dotCycles, dotGraph, mermaidGraph } from "../../render/graph/notation.ts";
import { defineCommand } from "../command.ts";
import { variableFlags } from "../operation.ts";
import { VARIABLE_FLAGS } from "../shared-flags.ts";

const TYPES = ["plan", "plan-refresh-only", "plan-destroy", "apply"];

export const command = defineCommand({
  description:
    'Prints the order of the configuration\'s resources, named provisioners and checks. An arrow points at what is waited for; one marked "all" is a barrier.',
  flags: {
    format: { kind: "string", value: "dot|mermaid", help: "dot, for Graphviz, is the default." },
    type: { kind: "string", value: "plan", help: "plan-destroy turns the arrows round; apply is for -plan." },
    plan: { kind: "string", value: "FILE", help: "Draw the blocks that this saved plan changes." },
    "draw-cycles": { kind: "boolean", help: "If there are cycles, draw those, as DOT." },
    ...VARIABLE_FLAGS,
    // It has no effect in the stock tools either.
    "module-depth": { kind: "string", value: "N" },
  },
  examples: [
    ["stemform graph | dot -Tsvg > graph.svg", "Draw it with Graphviz"],
    ["stemform graph -format=mermaid", "For a Markdown page"],
  ],
  async run(invocation): Promise<number> {
    const { format = "dot" } = invocation.flags;
    if (format !== "dot" && format !== "mermaid")
      fail("Invalid option value", `-format takes dot or mermaid, not "${format}".`);
    const { plan: path, type = path === undefined ? "plan" : "apply" } = invocation.flags;
    if (!TYPES.includes(type)) fail("Invalid option value", `-type takes one of ${TYPES.join(", ")}, not "${type}".`);
    const diagnostics: Diagnostics = [];
    const loaded =
      path === undefined ? undefined : loadPlan(readGivenFile(invocation, path), path, invocation, diagnostics);
    const configuration =
      loaded?.configuration ?? readConfiguration(invocation, diagnostics, { variableFlags: variableFlags(invocation) });
    throwIfErrors(diagnostics);
    const graph = buildGraph(configuration, diagnostics);
    const cycles = invocation.flags["draw-cycles"] ? cyclesAmong(graph.nodes) : [];
    if (cycles.length > 0) {
      invocation.terminal.write(dotCycles(cycles));
      return 0;
    }
    throwIfErrors(diagnostics);
    invocation.terminal.diagnostics(diagnostics, "data");
    const plan = type === "apply" ? loaded?.saved.plan : undefined;
    const outline = outlineBlocks(graph, plan && changedIn(plan));
    const destroys = type === "plan-destroy" || plan?.options.mode === "destroy";
    const edges = destroys ? outline.edges.map((edge) => ({ ...edge, from: edge.to, to: edge.from })) : outline.edges;
    invocation.terminal.write((format === "dot" ? dotGraph : mermaidGraph)({ ...outline, edges }));
    return 0;
  },
});

function changedIn({ resources, runs, verifications }: Plan): Set<string> {
  const changes = [...resources, ...runs].filter(({ action }) => action !== "no-op");
  return new Set([...changes.map(({ address }) => address), ...verifications].map(formatStatic));
}
