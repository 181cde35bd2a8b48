/** Each node is its label, followed by the lines of all that is below it. */
export function treeLines(nodes: readonly (readonly string[])[]): string[] {
  return nodes.flatMap(([label, ...inner], index) => {
    const last = index === nodes.length - 1;
    return [`${last ? "└──" : "├──"} ${label}`, ...inner.map((line) => `${last ? "    " : "│   "}${line}`)];
  });
}
