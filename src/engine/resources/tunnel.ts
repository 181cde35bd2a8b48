import { upstreamBlocks } from "../../config/graph/upstream.ts";
import type { ResourceConfig } from "../../config/model.ts";
import { attributeIn } from "../../syntax/content.ts";
import type { Instance } from "../dependencies/instance-origins.ts";
import { idOfInstance } from "../dependencies/machines.ts";
import type { Planning } from "../dependencies/planning.ts";
import { traceOf } from "../evaluate/origins/expressions.ts";
import { NO_ORIGINS, originsIn, union } from "../evaluate/origins/origins.ts";
import { Hosts } from "../hosts/hosts.ts";
import type { TunnelSpec } from "../hosts/tunnel-spec.ts";
import { Tunnels } from "../hosts/tunnels.ts";
import { awaitsChange } from "./awaited.ts";

/** Opens a tunnel for a plan, or leaves it unknown if it has to wait for the apply. */
export function planTunnel(planning: Planning, instance: Instance, config: ResourceConfig): Promise<boolean> {
  const { deferrals, draft, options, session } = planning;
  // An earlier round may just have made the host, which then may still be setting up its logins.
  const mayBeNew = (): boolean => [...upstreamBlocks(instance.block.node)].some((node) => deferrals.isSettled(node));
  const tunnels = new Tunnels(session, new Hosts(session, draft, undefined, mayBeNew));
  return tunnels.open(instance, (spec) =>
    options.mode === "normal" ? existingPart(planning, instance, config, spec) : spec,
  );
}

/**
 * Leaves out the machines that are yet to be created or replaced, even if their address is known:
 *
 *   resource "aws_instance" "control" { private_ip = "10.0.1.20" }
 *   ephemeral "stemform_tunnel" "api" { remote_host = aws_instance.control.private_ip }
 */
function existingPart(
  planning: Planning,
  { block, key }: Instance,
  config: ResourceConfig,
  spec: TunnelSpec,
): TunnelSpec {
  const {
    draft,
    origins: { tracer },
  } = planning;
  const isComing = (machine: Instance): boolean => {
    const change = draft.changes.get(idOfInstance(machine));
    return change?.action === "create" || change?.action === "replace" || change?.resumeFrom !== undefined;
  };
  const at = tracer.scopeOf(block, key);
  const remoteHost = attributeIn(config.body, "remote_host");
  const ends = union([
    tracer.bodyOrigins(config.connection, at),
    remoteHost ? traceOf(remoteHost.expression, at).origins() : NO_ORIGINS,
  ]);
  const waits =
    [...originsIn(ends)].some((origin) => origin.kind === "instance" && isComing(origin)) ||
    awaitsChange(planning, draft.pending, block, config);
  return { ...spec, hosts: waits ? [] : spec.hosts.filter(({ machine }) => !machine || !isComing(machine)) };
}
