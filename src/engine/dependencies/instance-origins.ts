import type { InstanceKey } from "../../addresses/address.ts";
import { CONNECTION_VALUE } from "../../config/decode/connection.ts";
import type { ActionNode } from "../../config/graph/model.ts";
import { hooksOf } from "../../config/hooks.ts";
import { freeNames } from "../../language/invariance.ts";
import { attributeIn } from "../../syntax/content.ts";
import type { Attribute, Body } from "../../syntax/tree.ts";
import { triggeredAction } from "../evaluate/action.ts";
import type { BlockInstance } from "../evaluate/block-instance.ts";
import { type TraceScope, traceOf } from "../evaluate/origins/expressions.ts";
import { NO_ORIGINS, type Origins, union } from "../evaluate/origins/origins.ts";
import type { Trace } from "../evaluate/origins/trace.ts";
import { Tracer } from "../evaluate/origins/tracer.ts";
import { resourceConfig } from "../model/block-config.ts";
import { memo } from "../model/maps.ts";
import { broughtConnection } from "./brought-connection.ts";
import { idOrigins } from "./machines.ts";

export interface Instance {
  readonly block: BlockInstance;
  readonly key: InstanceKey;
}

/** Where the address in a run's connection comes from. */
export interface HostOrigins {
  readonly origins: Origins;
  /** It is written in terms of `self`, `each` or `count`. */
  readonly byMember: boolean;
  /** It stands in the connection of the run's resource, and not in the run's own. */
  readonly inherited: boolean;
}

/** The origins of the parts of an instance's block. Ask inside `Evaluator.attempt`, once all that it reads is planned. */
export class InstanceOrigins {
  readonly tracer = new Tracer();
  private readonly ofValues = new Map<string, Origins>();

  /** Of its arguments and conditions. For a run or a check, also of its connection and its member's `id`. */
  values(instance: Instance): Origins {
    const { block, key } = instance;
    return memo(this.ofValues, block.instanceId(key), () => {
      const { tracer } = this;
      const { config } = block.node;
      const at = tracer.scopeOf(block, key);
      const resource = resourceConfig(block.node);
      if (resource) {
        const conditions = [...resource.preconditions, ...resource.postconditions].map(({ condition }) => condition);
        const others = [...conditions, ...resource.replaceTriggeredBy, resource.provider.key ?? []].flat();
        const actions = this.actions(instance, (node) => node.loop === undefined || node.loop !== block.node.loop);
        return union([
          tracer.bodyOrigins(config.body, at),
          ...others.map((each) => traceOf(each, at).origins()),
          actions,
        ]);
      }
      const hooks = hooksOf(config).map(({ body }) => body);
      const inherited = this.inheritedConnection(instance);
      return union([
        ...[config.body, ...hooks, config.connection].map((body) => tracer.bodyOrigins(body, at)),
        inherited ? tracer.bodyOrigins(inherited.body, inherited.at) : NO_ORIGINS,
        this.connectionAttribute(instance)?.origins() ?? NO_ORIGINS,
        idOrigins(tracer.objectOf(block, key)),
      ]);
    });
  }

  /** Of the provisioners inside a resource, of its connection, and of the actions that it triggers. */
  provisioners({ block, key }: Instance): Origins {
    const actions = this.actions({ block, key }, () => true);
    const config = resourceConfig(block.node);
    const bodies = (config?.provisioners ?? []).flatMap(({ when, body, connection }) =>
      when === "create" ? [body, connection] : [],
    );
    if (bodies.length === 0) return actions;
    const at = this.tracer.scopeOf(block, key);
    return union([...[...bodies, config?.connection].map((body) => this.tracer.bodyOrigins(body, at)), actions]);
  }

  private actions({ block, key }: Instance, counts: (node: ActionNode) => boolean): Origins {
    const references = resourceConfig(block.node)?.actionTriggers.flatMap(({ actions }) => actions) ?? [];
    if (references.length === 0) return NO_ORIGINS;
    return union(
      references.flatMap((reference) => {
        const action = triggeredAction(block, key, reference, []);
        if (!action || !counts(action.node)) return [];
        return this.tracer.bodyOrigins(action.node.config.body, this.tracer.actionScope(action, block.value(key)));
      }),
    );
  }

  /** What its `depends_on` names. */
  listed({ block, key }: Instance): Origins {
    return this.tracer.listed(block.node.config.dependsOn, block.module, key);
  }

  /** The element that a run or a check is for: its `self`, or else its `each.value`. */
  member({ block, key }: Instance): Trace | undefined {
    return this.tracer.memberOf(block, key);
  }

  /** Of the `id` of that element. */
  memberId(instance: Instance): Origins {
    return idOrigins(this.member(instance));
  }

  host(instance: Instance): HostOrigins | undefined {
    const { block, key } = instance;
    const own = hostIn(block.node.config.connection, () => this.tracer.scopeOf(block, key));
    if (own) return { ...own, inherited: false };
    const attribute = this.connectionAttribute(instance);
    if (attribute) return { origins: attribute.at("host").origins(), byMember: true, inherited: false };
    const connection = this.inheritedConnection(instance);
    const inherited = connection && hostIn(connection.body, () => connection.at);
    return inherited && { ...inherited, inherited: true };
  }

  /** Of what a run knows its member by: the `id`, or else the host. */
  identity(instance: Instance): Origins {
    const id = idOrigins(this.tracer.objectOf(instance.block, instance.key));
    return id === NO_ORIGINS ? (this.host(instance)?.origins ?? NO_ORIGINS) : id;
  }

  private inheritedConnection({ block, key }: Instance): { body: Body; at: TraceScope } | undefined {
    const member = block.member(key);
    const brought = broughtConnection(block, member);
    const { source } = member;
    const machine =
      brought?.kind === "machine" ? brought.machine : source && { block: source.block, key: source.member.key };
    const body = machine?.block.node.config.connection;
    return machine && body && { body, at: this.tracer.scopeOf(machine.block, machine.key) };
  }

  private connectionAttribute(instance: Instance): Trace | undefined {
    const { block, key } = instance;
    const isBrought = broughtConnection(block, block.member(key))?.kind === "attribute";
    return isBrought ? this.member(instance)?.at("connection") : undefined;
  }
}

function hostIn(connection: Body | undefined, scope: () => TraceScope): Omit<HostOrigins, "inherited"> | undefined {
  const [host, value] = ["host", CONNECTION_VALUE].map((name) => connection && attributeIn(connection, name));
  const trace = host ? traceOf(host.expression, scope()) : value && traceOf(value.expression, scope()).at("host");
  return trace && { origins: trace.origins(), byMember: isWrittenByMember(connection) };
}

/** Whether a connection's address is written in terms of `self`, `each` or `count`. */
export function isWrittenByMember(connection: Body | undefined): boolean {
  const written = (name: string): Attribute | undefined => connection && attributeIn(connection, name);
  return [written("host") ?? written(CONNECTION_VALUE), written("port")].some(
    (attribute) =>
      attribute && ["self", "each", "count"].some((name) => freeNames(attribute.expression).variables.has(name)),
  );
}
