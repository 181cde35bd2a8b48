import type { BlockNode, Node } from "../../config/graph/model.ts";
import type { BlockOutline } from "./blocks.ts";

function caption({ label, config }: BlockNode): string[] {
  const rollout = config.mode === "verify" ? undefined : config.rollout;
  return rollout ? [label, ["rollout", ...rollout.gates.map(({ name }) => `gate verify.${name}`)].join(", ")] : [label];
}

function escaped(text: string): string {
  return text.replace(/["\\]/g, "\\$&");
}

/** Locals, variables and outputs are drawn too, since a cycle may have nothing else. */
export function dotCycles(cycles: readonly (readonly Node[])[]): string {
  const arrows = cycles.flatMap((cycle) =>
    cycle.flatMap(({ label, edges }) =>
      edges
        .filter(({ to }) => cycle.includes(to))
        .map(({ to }) => `  "${escaped(label)}" -> "${escaped(to.label)}" [color = "red"];\n`),
    ),
  );
  return `digraph G {\n${[...new Set(arrows)].join("")}}\n`;
}

/** As in Terraform, an arrow points at what is waited for. */
export function dotGraph({ blocks, edges }: BlockOutline): string {
  const name = (index: number): string => `"${escaped(blocks[index]?.label ?? "")}"`;
  const shapes: Readonly<Record<string, string>> = { provisioner: ", style = rounded", verify: ", shape = hexagon" };
  const lines = [
    'rankdir = "RL"',
    'node [shape = rect, fontname = "sans-serif"]',
    ...blocks.map(
      (block, index) =>
        `${name(index)} [label="${caption(block).map(escaped).join("\\n")}"${shapes[block.config.mode] ?? ""}]`,
    ),
    ...edges.map(
      ({ from, to, barrier }) => `${name(to)} -> ${name(from)}${barrier ? ' [label="all", penwidth = 2.5]' : ""}`,
    ),
  ];
  return `digraph G {\n${lines.map((line) => `  ${line};\n`).join("")}}\n`;
}

export function mermaidGraph({ blocks, edges }: BlockOutline): string {
  const brackets: Readonly<Record<string, readonly [string, string]>> = {
    provisioner: ["(", ")"],
    verify: ["{{", "}}"],
  };
  const nodes = blocks.map((block, index) => {
    const [open, close] = brackets[block.config.mode] ?? ["[", "]"];
    const text = caption(block).map((line) => line.replace(/["#<>&`]/g, (found) => `#${found.charCodeAt(0)};`));
    return `n${index}${open}"${text.join("<br>")}"${close}`;
  });
  const arrows = edges.map(({ from, to, barrier }) => `n${to} ${barrier ? "==>|all|" : "-->"} n${from}`);
  return `flowchart RL\n${[...nodes, ...arrows].map((line) => `  ${line}\n`).join("")}`;
}
