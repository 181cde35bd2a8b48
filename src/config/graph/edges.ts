import { formatName } from "../../addresses/address.ts";
import { type Diagnostics, error, warning } from "../../diagnostics/diagnostic.ts";
import { attributeIn } from "../../syntax/content.ts";
import type { Body, Expression } from "../../syntax/tree.ts";
import { expressionsInBody } from "../body-expressions.ts";
import { hooksOf } from "../hooks.ts";
import { importsInto } from "../imports.ts";
import type { Condition, HookConfig, ModuleTree, Reference, ResourceConfig, RolloutConfig } from "../model.ts";
import { referencesIn } from "../references.ts";
import { isTunnel } from "../tunnel.ts";
import { actionNamed, CALLER } from "./actions.ts";
import { attachedResources } from "./attachment.ts";
import {
  type ActionNode,
  type BlockNode,
  type EdgeRole,
  isNamed,
  isRunbook,
  modulePrefix,
  type Node,
} from "./model.ts";
import type { NodeTable } from "./nodes.ts";
import { bindProvider, localNames } from "./provider-binding.ts";
import { targetsOf } from "./reference-targets.ts";

interface Site {
  readonly role: EdgeRole;
  readonly from: ModuleTree;
  readonly owner?: ResourceConfig;
}

/** Gives one node its edges. */
export class EdgeCollector {
  private readonly value: Site;

  constructor(
    private readonly table: NodeTable,
    private readonly node: Node,
    private readonly diagnostics: Diagnostics,
  ) {
    this.value = { role: "value", from: node.tree };
  }

  collect(): void {
    const { node } = this;
    const { tree } = node;
    if (tree.parent && tree.call)
      this.link(this.table.find(tree.parent, `module.${tree.call.name} (expand)`), "structure");
    switch (node.kind) {
      case "variable":
        if (tree.parent) this.expression(tree.call?.inputs.get(node.config.name), { role: "value", from: tree.parent });
        this.conditions(node.config.validations);
        break;
      case "local":
        this.expression(node.config.expression);
        break;
      case "output":
        this.expression(node.config.expression);
        this.conditions(node.config.preconditions);
        this.dependsOn(node.config.dependsOn);
        break;
      case "expand":
        this.expression(node.call.repetition?.expression);
        for (const passed of node.call.providers?.values() ?? []) this.expression(passed.key);
        this.dependsOn(node.call.dependsOn);
        this.rollout(node.call.rollout);
        break;
      case "contents":
        this.contents();
        break;
      case "check":
        this.conditions(node.config.assertions);
        break;
      case "provider":
        this.expression(node.config?.forEach);
        this.body(node.config?.body);
        break;
      case "action":
        this.action(node);
        break;
      case "block":
        this.block(node);
    }
  }

  private action(node: ActionNode): void {
    const { body, provider, repetition } = node.config;
    node.provider = bindProvider(this.table, node.tree, provider, this.diagnostics);
    this.link(node.provider?.node, "structure");
    this.expression(provider.key);
    this.expression(repetition?.expression);
    for (const { expression, bound } of expressionsInBody(body))
      this.expression(expression, this.value, new Set([...bound, CALLER]));
  }

  private contents(): void {
    const { tree } = this.node;
    const { module } = tree;
    for (const name of module.blocks.keys()) this.link(this.table.blocks.get(modulePrefix(tree) + name), "structure");
    for (const name of module.variables.keys()) this.link(this.table.find(tree, `var.${name}`), "structure");
    for (const name of module.locals.keys()) this.link(this.table.find(tree, `local.${name}`), "structure");
    for (const name of module.outputs.keys()) this.link(this.table.find(tree, `output.${name}`), "structure");
    for (const name of module.calls.keys()) {
      this.link(this.table.find(tree, `module.${name} (expand)`), "structure");
      this.link(this.table.find(tree, `module.${name}`), "structure");
    }
  }

  private block(node: BlockNode): void {
    const { config, tree } = node;
    this.body(config.body);
    this.dependsOn(config.dependsOn);
    if (config.mode !== "provisioner" && config.mode !== "verify") {
      this.resource(node, config);
      return;
    }
    this.body(config.connection);
    for (const hook of hooksOf(config)) this.body(hook.body);
    for (const place of [config, ...hooksOf(config)]) this.on(place);
    if (config.mode === "provisioner") this.rollout(config.rollout);
    const { attachment } = node;
    if (!attachment) this.expression(config.repetition?.expression);
    else if (attachment.kind === "objects") {
      this.expression(attachment.expression, attachment.call ? { role: "object", from: tree } : this.value);
    }
    for (const part of attachedResources(attachment)) {
      this.link(this.table.blocks.get(modulePrefix(tree) + formatName(part.config)), "object");
      this.expression(part.key);
      this.body(part.config.connection, { role: "connection", from: tree, owner: part.config });
    }
  }

  private resource(node: BlockNode, config: ResourceConfig): void {
    const { tree } = node;
    node.provider = bindProvider(this.table, tree, config.provider, this.diagnostics);
    this.link(node.provider?.node, "structure");
    for (const name of node.provider ? localNames(tree, node.provider.node.address.source) : []) {
      this.body(tree.module.providerMeta.get(name));
    }
    this.expression(config.provider.key);
    this.expression(config.repetition?.expression);
    if (typeof config.preventDestroy === "object") this.expression(config.preventDestroy);
    for (const expression of config.replaceTriggeredBy) this.expression(expression);
    this.conditions([...config.preconditions, ...config.postconditions]);
    this.rollout(config.rollout);
    const provision: Site = { role: "provision", from: tree };
    this.body(config.connection, isTunnel(config) ? this.value : provision);
    for (const provisioner of config.provisioners) {
      if (provisioner.when === "destroy") continue;
      this.body(provisioner.body, provision);
      this.body(provisioner.connection, provision);
    }
    for (const { actions, condition } of config.actionTriggers) {
      this.expression(condition, provision);
      for (const action of actions) this.link(actionNamed(this.table, tree, action, this.diagnostics), "provision");
    }
    for (const {
      config: { to, id, identity, forEach },
      tree: from,
    } of importsInto(node)) {
      for (const expression of [id, identity, forEach, ...keysIn(to)])
        this.expression(expression, { role: "value", from });
    }
  }

  private on({ on, body }: Pick<HookConfig, "on" | "body">): void {
    if (!on) return;
    if (attributeIn(body, "command")) {
      const detail =
        'A "command" runs on this machine. To run it on another host, write it as "inline", in a remote-exec if this is a provisioner.';
      this.diagnostics.push(error("Invalid on argument", detail, on.range));
    }
    this.unawaited(on);
  }

  private unawaited(expression: Expression, bound?: ReadonlySet<string>): void {
    const { node } = this;
    node.unawaited ??= [];
    for (const reference of referencesIn(expression, this.diagnostics, bound)) {
      for (const to of targetsOf(this.table, node.tree, reference, true, this.diagnostics))
        node.unawaited.push({ to, reference, expression, ...this.value });
    }
  }

  private rollout(rollout: RolloutConfig | undefined): void {
    for (const expression of [rollout?.batch, rollout?.soak, rollout?.maxFailures, rollout?.paceNew])
      this.expression(expression);
    for (const hook of Object.values(rollout?.hooks ?? {})) {
      this.on(hook);
      for (const { expression, bound } of expressionsInBody(hook.body)) this.unawaited(expression, bound);
    }
  }

  private conditions(conditions: readonly Condition[]): void {
    for (const { condition, errorMessage } of conditions) {
      this.expression(condition);
      this.expression(errorMessage);
    }
  }

  private dependsOn(references: readonly Reference[]): void {
    for (const reference of references) this.reference(reference, undefined, { role: "order", from: this.node.tree });
  }

  private body(body: Body | undefined, site: Site = this.value): void {
    for (const { expression, bound } of body ? expressionsInBody(body) : []) this.expression(expression, site, bound);
  }

  private expression(expression: Expression | undefined, site: Site = this.value, bound?: ReadonlySet<string>): void {
    if (!expression) return;
    for (const reference of referencesIn(expression, this.diagnostics, bound))
      this.reference(reference, expression, site);
  }

  private reference(reference: Reference, expression: Expression | undefined, site: Site): void {
    const { node } = this;
    for (const to of targetsOf(this.table, site.from, reference, isNamed(node), this.diagnostics)) {
      // A validation reads its own variable, which is no cycle.
      if (to === node && node.kind === "variable") continue;
      if (to === node && node.kind === "block" && site.role !== "provision") {
        const detail = `${node.label} cannot be configured from itself. Use "self" where that is allowed.`;
        const problem = error("Self-referential block", detail, reference.range);
        if (mayGoUnevaluated(node, expression)) node.selfReference ??= problem;
        else this.diagnostics.push(problem);
      } else {
        if (to.kind === "block") this.checkScope(to, reference);
        node.edges.push({ to, reference, expression, ...site });
      }
    }
  }

  private checkScope({ config }: BlockNode, { range }: Reference): void {
    if (config.mode !== "data" || config.check === undefined) return;
    if (this.node.kind === "check" && this.node.config.name === config.check) return;
    const detail = `${formatName(config)} belongs to check "${config.check}", and Terraform and OpenTofu refuse a reference from outside it. Move the data block out of the check.`;
    this.diagnostics.push(warning("Reference to scoped resource", detail, range));
  }

  private link(to: Node | undefined, role: EdgeRole): void {
    if (to && !isRunbook(to)) this.node.edges.push({ to, role, from: this.node.tree });
  }
}

/** Whether it is an argument of a resource that can have no instances. */
function mayGoUnevaluated(node: BlockNode, expression: Expression | undefined): boolean {
  const { config } = node;
  if (isNamed(node) || !expressionsInBody(config.body).some((each) => each.expression === expression)) return false;
  let tree: ModuleTree | undefined = node.tree;
  while (tree && !tree.call?.repetition) tree = tree.parent;
  return config.repetition !== undefined || tree !== undefined;
}

function keysIn(address: Expression): Expression[] {
  if (address.kind === "index") return [...keysIn(address.source), address.key];
  return address.kind === "attribute" ? keysIn(address.source) : [];
}
