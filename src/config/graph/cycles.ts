import { type Diagnostic, type Diagnostics, error } from "../../diagnostics/diagnostic.ts";
import { locationOf } from "../../diagnostics/range.ts";
import { components, shortestPath } from "./components.ts";
import type { Node } from "./model.ts";

function groupsOf(nodes: readonly Node[]): Node[][] {
  const component = components(nodes.length, (id) => nodes[id]?.edges.map((edge) => edge.to.id) ?? []);
  const groups: Node[][] = [];
  for (const node of nodes) {
    const number = component[node.id] ?? 0;
    const group = groups[number];
    if (group) group.push(node);
    else groups[number] = [node];
  }
  return groups;
}

function isCyclic(group: readonly Node[]): boolean {
  return group.length > 1 || group.some((node) => node.edges.some((edge) => edge.to === node));
}

/** The groups of nodes that wait for one another. */
export function cyclesAmong(nodes: readonly Node[]): Node[][] {
  return groupsOf(nodes.toSorted((left, right) => left.id - right.id)).filter(isCyclic);
}

/** Sets aside each provisioner's references that lead back to its own resource, where Terraform sees a cycle. */
export function lowerProvisionerLoops(nodes: readonly Node[]): void {
  for (const [loop, group] of groupsOf(nodes).entries()) {
    if (!isCyclic(group)) continue;
    for (const node of group) node.loop = loop;
    for (const node of group) {
      node.lowered = node.edges.filter((edge) => edge.role === "provision" && edge.to.loop === loop);
      node.edges = node.edges.filter((edge) => edge.role !== "provision" || edge.to.loop !== loop);
    }
  }
}

/** The nodes with each one after all that it waits for. Cycles are reported. */
export function dependencyOrder(nodes: readonly Node[], diagnostics: Diagnostics): Node[] {
  const groups = groupsOf(nodes);
  for (const [first] of groups.filter(isCyclic)) {
    const chain = first && shortestPath(first, first, (node) => node.edges.map((edge) => edge.to));
    if (chain) diagnostics.push(describeCycle(chain));
  }
  return groups.flat();
}

function describeCycle(chain: readonly Node[]): Diagnostic {
  const links = chain.slice(1).map((to, index) => {
    const from = chain[index] ?? to;
    const range = from.edges.find((edge) => edge.to === to)?.reference?.range ?? from.range;
    return { range, text: `  ${from.label} needs ${to.label}${range ? ` (${locationOf(range)})` : ""}` };
  });
  const labels = chain.slice(1).map((node) => node.label);
  const detail = `These wait for one another:\n${links.map((link) => link.text).join("\n")}\nRemove one of the references.`;
  return error(`Cycle: ${labels.join(", ")}`, detail, links[0]?.range);
}
