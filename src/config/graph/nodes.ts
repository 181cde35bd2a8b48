import { formatProviderConfig, type ProviderConfigAddress, providerId } from "../../addresses/provider.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { ModuleTree, ProviderConfig } from "../model.ts";
import { attachmentOf } from "./attachment.ts";
import { type ActionNode, type BlockNode, modulePrefix, type Node, type ProviderNode } from "./model.ts";

/** The same for both spellings of a public registry. */
export function providerKey({ module, source, alias }: ProviderConfigAddress): string {
  return `${module.join(".")} ${providerId(source)} ${alias ?? ""}`;
}

/** The nodes of a module tree, before they have edges. */
export class NodeTable {
  readonly all: Node[] = [];
  readonly blocks = new Map<string, BlockNode>();
  readonly actions = new Map<string, ActionNode>();
  readonly providers = new Map<string, ProviderNode>();
  private readonly byLabel = new Map<string, Node>();

  constructor(root: ModuleTree) {
    this.addModule(root);
  }

  /** By its name within the module, such as "var.size" or "module.net (expand)". */
  find(tree: ModuleTree, name: string): Node | undefined {
    return this.byLabel.get(modulePrefix(tree) + name);
  }

  provider(tree: ModuleTree, address: ProviderConfigAddress, config: ProviderConfig | undefined): ProviderNode {
    const key = providerKey(address);
    const existing = this.providers.get(key);
    if (existing) return existing;
    const label = formatProviderConfig(address);
    const node = this.add({ ...this.common(tree, "", config?.range), label, kind: "provider", address, config });
    this.providers.set(key, node);
    return node;
  }

  private common(tree: ModuleTree, name: string, range: Range | undefined): Omit<Node, "kind"> {
    return {
      id: this.all.length,
      label: modulePrefix(tree) + name,
      tree,
      range,
      edges: [],
      lowered: [],
      loop: undefined,
    };
  }

  private add<T extends Node>(node: T): T {
    this.all.push(node);
    this.byLabel.set(node.label, node);
    return node;
  }

  private addModule(tree: ModuleTree): void {
    const { module } = tree;
    for (const config of module.variables.values()) {
      this.add({ ...this.common(tree, `var.${config.name}`, config.range), kind: "variable", config });
    }
    for (const config of module.locals.values()) {
      this.add({ ...this.common(tree, `local.${config.name}`, config.range), kind: "local", config });
    }
    for (const [name, config] of module.blocks) {
      const attachment = attachmentOf(config, module);
      const common = this.common(tree, name, config.range);
      const node: BlockNode = { ...common, kind: "block", config, provider: undefined, attachment };
      this.all.push(node);
      this.blocks.set(node.label, node);
    }
    for (const [name, config] of module.actions) {
      const node: ActionNode = {
        ...this.common(tree, name, config.range),
        kind: "action",
        config,
        provider: undefined,
      };
      this.all.push(node);
      this.actions.set(node.label, node);
    }
    for (const config of module.outputs.values()) {
      this.add({ ...this.common(tree, `output.${config.name}`, config.range), kind: "output", config });
    }
    for (const config of module.checks.values()) {
      this.add({ ...this.common(tree, `check.${config.name}`, config.range), kind: "check", config });
    }
    for (const [name, child] of tree.children) {
      const { call } = child;
      if (!call) continue;
      this.add({ ...this.common(tree, `module.${name} (expand)`, call.range), kind: "expand", call });
      this.add({ ...this.common(tree, `module.${name}`, call.range), tree: child, kind: "contents" });
      this.addModule(child);
    }
  }
}
