import { formatInstance } from "../../addresses/address.ts";
import type { EngineEvent, GraphNode, Step } from "../../engine/model/events.ts";
import type { Log } from "../../log/log.ts";

const MOST_LISTED = 20;

function nameOf({ kind, address, deposed }: Step): string {
  return `${kind} ${formatInstance(address)}${deposed ? ` (deposed ${deposed})` : ""}`;
}

/** What commands print is left out: it is in `stemform logs`, under that command's own rules for secrets. */
export function logEvent(log: Log, event: EngineEvent): void {
  switch (event.kind) {
    case "graph":
      logGraph(log, event.nodes);
      break;
    case "start":
      log.write("INFO", "engine", `${nameOf(event.step)}: started${event.step.why ? ` (${event.step.why})` : ""}`);
      break;
    case "host":
      log.write("DEBUG", "engine", `${nameOf(event.step)}: on ${event.host}`);
      break;
    case "status":
      log.write("INFO", "engine", `${nameOf(event.step)}: ${event.text}`);
      break;
    case "finish": {
      const level = event.result === "failed" ? "ERROR" : event.result === "tolerated" ? "WARN" : "INFO";
      log.write(level, "engine", `${nameOf(event.step)}: ${event.result}`);
      break;
    }
    case "batch":
      log.write("INFO", "engine", `rollout of ${event.rollout}: batch ${event.index + 1} of ${event.count}`);
      break;
    case "notice":
      log.write("WARN", "engine", event.text);
      break;
  }
}

function logGraph(log: Log, nodes: readonly GraphNode[]): void {
  const name = (node: GraphNode | undefined): string => (node?.step ? nameOf(node.step) : `[${node?.label}]`);
  log.write("INFO", "engine", `steps in this apply: ${nodes.filter(({ step }) => step).length}`);
  for (const node of nodes) {
    const { after } = node;
    if (after.length === 0) continue;
    const listed = after.slice(0, MOST_LISTED).map((index) => name(nodes[index]));
    const more = after.length > MOST_LISTED ? ` and ${after.length - MOST_LISTED} more` : "";
    log.write("TRACE", "engine", `${name(node)} waits for ${listed.join(", ")}${more}`);
  }
}
