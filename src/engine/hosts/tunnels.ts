import { error, hasErrors, warning } from "../../diagnostics/diagnostic.ts";
import { impliedType } from "../../schema/implied-type.ts";
import { numberValue, objectValue, stringValue, unknownValue } from "../../values/construct.ts";
import { withMarks } from "../../values/marks.ts";
import { EPHEMERAL, type Value } from "../../values/value.ts";
import type { Instance } from "../dependencies/instance-origins.ts";
import type { ChangeServices } from "../model/services.ts";
import { ConnectError, type LocalPort } from "../ports/transport.ts";
import { checkPostconditions, checkPreconditions } from "../providers/configuration.ts";
import { candidateOf } from "./candidate.ts";
import type { Hosts } from "./hosts.ts";
import { TunnelRoute } from "./tunnel-route.ts";
import { evaluateTunnel, TUNNEL_SCHEMA, type TunnelSpec, type TunnelTarget } from "./tunnel-spec.ts";

const UNOPENED = withMarks(unknownValue(impliedType(TUNNEL_SCHEMA.block)), EPHEMERAL);

/** Opens `stemform_tunnel` instances, each until the session ends. */
export class Tunnels {
  constructor(
    private readonly session: ChangeServices,
    private readonly hosts: Hosts,
  ) {}

  /** Gives the block its value, which is unknown if there is no host or target yet. A plan narrows both with `ready`. */
  async open(instance: Instance, ready = (spec: TunnelSpec): TunnelSpec => spec): Promise<boolean> {
    const { session } = this;
    const { block, key } = instance;
    const { evaluator } = block.module;
    if (!(await checkPreconditions(block, key, session.diagnostics))) return false;
    const spec = await evaluator.run(session.diagnostics, (own) => ready(evaluateTunnel(instance, own)));
    if (!spec) return false;
    if (!spec.target || spec.hosts.length === 0) {
      block.set(key, UNOPENED);
      return checkPostconditions(block, key, session.diagnostics);
    }
    const candidates = await evaluator.attempt(() =>
      spec.hosts.map((given) => {
        const { connection, machine } = candidateOf(given, this.hosts, session.secrets);
        return { connection, machine, own: false, isNew: this.hosts.mayBeNew?.(machine) };
      }),
    );
    const route = new TunnelRoute(session, this.hosts, block.instance(key), candidates);
    const [id, { range }] = [block.instanceId(key), block.node.config];
    // A destroy logs in only for the first client, so that a dead host does not stop one that has no use for it.
    const host = evaluator.phase.destroying ? undefined : await route.host();
    if (host instanceof ConnectError) {
      session.diagnostics.push({ ...error(`${id} cannot be opened`, host.message, range), address: id });
      return false;
    }
    block.set(key, await this.listen(instance, route, spec.target));
    return checkPostconditions(block, key, session.diagnostics);
  }

  private async listen({ block, key }: Instance, route: TunnelRoute, target: TunnelTarget): Promise<Value> {
    const { context, diagnostics, secrets } = this.session;
    let failure: string | undefined;
    const local = await context.transport.listen(
      () => route.dial(target),
      (reason) => {
        failure = reason;
      },
    );
    this.session.onClose(async () => {
      await local.close();
      // A client sees no more than a cut connection, so its own error cannot say why.
      const reason = failure ?? route.waiting;
      if (reason === undefined || !hasErrors(diagnostics)) return;
      const summary = `${block.instanceId(key)} did not reach ${target.host} on port ${target.port}`;
      diagnostics.push(warning(summary, `${reason}\nThis may be the cause of an error here.`, block.node.config.range));
    });
    secrets.exempt(local.host);
    return tunnelValue(local);
  }
}

function tunnelValue({ host, port }: LocalPort): Value {
  const address = stringValue(`${host}:${port}`);
  return withMarks(
    objectValue(Object.entries({ address, host: stringValue(host), port: numberValue(port) })),
    EPHEMERAL,
  );
}
