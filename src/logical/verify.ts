import { error, hasErrors, warning } from "../diagnostics/diagnostic.ts";
import type { Arguments } from "../engine/hosts/arguments.ts";
import { describeFailure, keepChecking } from "../engine/verify/check.ts";
import { checkVerify, probeOf, timesOf } from "../engine/verify/spec.ts";
import { withAttributes } from "../providers/builtin/attributes.ts";
import { stringValue } from "../values/construct.ts";
import { isSequence, type Value } from "../values/value.ts";
import { checkHost, NO_SOURCE } from "./arguments.ts";
import type { DataType } from "./block-types.ts";
import { HostConnector } from "./connector.ts";
import { CHECK_SCHEMA } from "./schemas.ts";
import { type Session, STEP } from "./session.ts";

/** In a probe's address it stands for each of `hosts`. It is no valid escape, so no URL has it for another reason. */
const EACH_HOST = "%h";
const WAY_PAST = "To get past this check, as for a repair or a destroy, set enabled = false on it.";

export const VERIFY: DataType = {
  schema: CHECK_SCHEMA,
  check,

  async read(given, session) {
    if (given.flag("enabled") === false) {
      session.diagnostics.push(warning("Check is not enabled", "Nothing was checked.", given.range("enabled")));
      return;
    }
    check(given, session);
    if (hasErrors(session.diagnostics)) return;
    const hosts = given.has("hosts") ? [...new Set(given.texts("hosts"))] : [undefined];
    if (given.has("inline") && !hosts.every((host) => session.canReach(host))) {
      const detail = `The provider's arguments are not known until apply. Put what they come from in this block's depends_on, so that the check waits for it.\n${WAY_PAST}`;
      session.diagnostics.push(error("Check cannot reach its hosts yet", detail));
      return;
    }
    session.maskEnvironment(given);
    const failures = await Promise.all(hosts.map((host) => failureOn(host, given, session)));
    for (const [index, failure] of failures.entries()) {
      const where = hosts[index] === undefined ? "" : ` on ${hosts[index]}`;
      if (failure !== undefined) session.diagnostics.push(error(`Check failed${where}`, `${failure}\n\n${WAY_PAST}`));
    }
  },
};

function check(given: Arguments, session: Session): void {
  checkVerify(forHost(given, "localhost", session));
  const hosts = given.get("hosts");
  given.strings("hosts");
  for (const host of isSequence(hosts) ? hosts.items : []) checkHost(given, "hosts", host);
  const tcp = given.block("tcp");
  if (tcp && !tcp.has("host") && !given.has("hosts"))
    tcp.refuse(undefined, 'Set "host" here, or "hosts" on the check.', "Missing required argument");
  checkAddress(given, given.block("http"), "url");
  checkAddress(given, tcp, "host");
}

/** One address for several hosts would pass for those that are down. */
function checkAddress(given: Arguments, probe: Arguments | undefined, name: string): void {
  const isForEach = probe?.text(name)?.includes(EACH_HOST);
  if (isForEach && !given.has("hosts"))
    probe?.refuse(name, `${EACH_HOST} stands for each of "hosts", which is not set.`);
  if (isForEach === false && given.given(["hosts"]).length > 0)
    probe?.refuse(name, `It is dialled from this machine for each of "hosts". Write ${EACH_HOST} where the host goes.`);
}

/** The arguments with the host in the probe's address. */
function forHost(given: Arguments, host: string, session: Session): Arguments {
  const [http, tcp] = [given.block("http"), given.block("tcp")];
  const url = http?.text("url");
  const changes: Record<string, Value> = {};
  if (http && url !== undefined) {
    const filled = url.replaceAll(EACH_HOST, () => (host.includes(":") ? `[${host}]` : host));
    changes.http = withAttributes(http.value, { url: stringValue(filled) });
  }
  if (tcp?.value.whollyKnown) {
    const filled = (tcp.text("host") ?? EACH_HOST).replaceAll(EACH_HOST, () => host);
    changes.tcp = withAttributes(tcp.value, { host: stringValue(filled) });
  }
  return session.arguments(withAttributes(given.value, changes));
}

async function failureOn(host: string | undefined, given: Arguments, session: Session): Promise<string | undefined> {
  const setting = {
    session,
    hosts: new HostConnector(session),
    localEnvironment: async () => new Map(host === undefined ? [] : [["STEMFORM_HOST", host]]),
  };
  const attempt = {
    given,
    probe: probeOf(host === undefined ? given : forHost(given, host, session)),
    connection: given.has("inline") ? session.connection(host) : undefined,
    object: undefined,
    identity: undefined,
  };
  const failure = await keepChecking(setting, STEP, attempt, timesOf(given));
  return failure && session.secrets.mask(describeFailure(failure, NO_SOURCE, given));
}
