import type { ResourceConfig } from "../../config/model.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Scope } from "../../language/scope.ts";
import { blockSchema } from "../../schema/build.ts";
import type { ResourceSchema } from "../../schema/schema.ts";
import { attributeIn } from "../../syntax/content.ts";
import { DYNAMIC, NUMBER, STRING } from "../../values/type.ts";
import type { Instance } from "../dependencies/instance-origins.ts";
import { Tracer } from "../evaluate/origins/tracer.ts";
import { Arguments } from "./arguments.ts";
import type { GivenHost } from "./candidate.ts";
import { checkConnection, decodeConnection } from "./connection.ts";
import { checkOn, hostsNamedBy } from "./on-value.ts";

const ARGUMENTS = blockSchema({
  on: { type: DYNAMIC, optional: true },
  remote_host: { type: STRING, optional: true },
  remote_port: { type: NUMBER, required: true },
});

/** What expressions can read of a tunnel. */
export const TUNNEL_SCHEMA: ResourceSchema = {
  version: 0,
  block: blockSchema({
    address: { type: STRING, computed: true },
    host: { type: STRING, computed: true },
    port: { type: NUMBER, computed: true },
  }),
};

/** The far end, as the host sees it. */
export interface TunnelTarget {
  readonly host: string;
  readonly port: number;
}

export interface TunnelSpec {
  /** Undefined while it is unknown. */
  readonly target: TunnelTarget | undefined;
  /** The hosts whose connection is known, in the order in which they are tried. */
  readonly hosts: readonly GivenHost[];
}

/** Reports what is wrong with a tunnel, for any instance of it. */
export function validateTunnel(config: ResourceConfig, scope: Scope, diagnostics: Diagnostics): void {
  decodeTunnel(config, scope, diagnostics);
  const on = attributeIn(config.body, "on");
  if (on) checkOn(on.expression, scope, diagnostics);
}

/** Call it inside `Evaluator.run`. */
export function evaluateTunnel({ block, key }: Instance, diagnostics: Diagnostics): TunnelSpec {
  const { config } = block.node;
  const { given, own, target } = decodeTunnel(config, block.scope(block.member(key)), diagnostics);
  const on = attributeIn(config.body, "on");
  const named = on && hostsNamedBy(on.expression, new Tracer().scopeOf(block, key), diagnostics);
  if (named?.complete && named.hosts.length === 0 && !block.module.evaluator.phase.lenient && diagnostics.length === 0)
    given.refuse("on", "It names no host. For a tunnel that is not always wanted, use count or for_each.");
  const hosts = named?.hosts ?? (own ? [{ connection: own }] : []);
  return { target, hosts: hosts.filter(({ connection }) => connection.value.whollyKnown) };
}

function decodeTunnel(
  { body, connection, range }: Pick<ResourceConfig, "body" | "connection" | "range">,
  scope: Scope,
  diagnostics: Diagnostics,
): Pick<TunnelSpec, "target"> & { readonly given: Arguments; readonly own: Arguments | undefined } {
  const given = Arguments.decode(body, ARGUMENTS, range, scope, diagnostics);
  const own = decodeConnection(connection, range, scope, diagnostics);
  if (own) checkConnection(own);
  if (!own && !given.has("on")) {
    const detail = "A tunnel needs a host to go through. Give it a connection block, or a line such as:";
    given.refuse(undefined, `${detail}\n\n  on = aws_instance.bastion`, "Missing connection");
  } else if (own?.given(["type", "host"]).length && given.given(["on"]).length > 0) {
    given.refuse("on", 'A tunnel takes "on" or a connection, and not both.', "Conflicting arguments");
  }
  const host = given.has("remote_host") ? given.text("remote_host")?.replace(/^\[(.*)\]$/, "$1") : "localhost";
  // No colon stands alone in a name or in an IPv6 address.
  if (host !== undefined && (!/^[^\s/]+$/.test(host) || host.split(":").length === 2))
    given.refuse("remote_host", 'It must be a name or an address, such as "10.0.1.20", with no scheme or port.');
  const port = given.whole("remote_port", 65535);
  if (port === 0 || (!given.has("remote_port") && attributeIn(body, "remote_port")))
    given.refuse("remote_port", "It must be a port number, from 1 to 65535.");
  return { given, own, target: host === undefined || port === undefined ? undefined : { host, port } };
}
