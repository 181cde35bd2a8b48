import { formatModule, type ModulePath } from "../../addresses/address.ts";
import { listOrNothing, sortedBy } from "./collections.ts";

/** Named runs have a list of their own, so that tools which walk `resources` meet only real ones. */
export interface ModuleEntry {
  readonly module: ModulePath;
  readonly list: "resources" | "runs";
  readonly json: object;
}

interface ModuleNode {
  readonly address: string;
  readonly resources: object[];
  readonly runs: object[];
  readonly children: ModuleNode[];
}

/** The `root_module` of a values representation. Entries keep their order. */
export function moduleTreeJson(entries: Iterable<ModuleEntry>): object {
  const nodes = new Map<string, ModuleNode>();
  function nodeAt(path: ModulePath): ModuleNode {
    const address = formatModule(path);
    let node = nodes.get(address);
    if (!node) {
      node = { address, resources: [], runs: [], children: [] };
      nodes.set(address, node);
      if (path.length > 0) nodeAt(path.slice(0, -1)).children.push(node);
    }
    return node;
  }
  for (const { module, list, json } of entries) nodeAt(module)[list].push(json);
  return nodeJson(nodeAt([]));
}

function nodeJson({ address, resources, runs, children }: ModuleNode): object {
  return {
    resources: listOrNothing(resources),
    address: address || undefined,
    child_modules: listOrNothing(sortedBy(children, (child) => child.address).map(nodeJson)),
    runs: listOrNothing(runs),
  };
}
