import type { Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Arguments } from "../engine/hosts/arguments.ts";
import { environmentOf } from "../engine/hosts/commands.ts";
import { checkConnection, connectionFrom } from "../engine/hosts/connection.ts";
import { LocalFiles } from "../engine/hosts/local-files.ts";
import type { Step } from "../engine/model/events.ts";
import type { Executing } from "../engine/model/services.ts";
import type { Connection } from "../engine/ports/transport.ts";
import type { Slots } from "../engine/schedule/slots.ts";
import { Secrets } from "../engine/secrets/secrets.ts";
import { withAttributes } from "../providers/builtin/attributes.ts";
import { markSensitive } from "../schema/sensitivity.ts";
import { NULL, stringValue, UNKNOWN } from "../values/construct.ts";
import type { Value } from "../values/value.ts";
import { PluginArguments } from "./arguments.ts";
import type { LogicalProvider } from "./provider.ts";
import { PROVIDER_SCHEMA } from "./schemas.ts";

/** A shorter value is more likely a port or a flag than a secret, and masking it would garble messages. */
const SHORTEST_MASKED = 8;

/** Steps only label events. A plugin is told no address, and has no way to show progress. */
export const STEP: Step = {
  id: undefined,
  kind: "run",
  address: { module: [], mode: "provisioner", type: "", name: "logical", key: undefined },
};

/** One plugin call, in the form that the engine's runs and checks work with. */
export class Session implements Executing {
  readonly diagnostics: Diagnostics = [];
  readonly secrets = new Secrets();
  readonly context: Executing["context"];
  readonly files: LocalFiles;
  readonly runSlots: Slots;

  constructor(readonly provider: LogicalProvider) {
    const { transport, signal, files, checkSlots } = provider;
    this.context = { transport, signal, showSensitive: false, listener: () => undefined };
    this.files = new LocalFiles(files);
    this.runSlots = checkSlots;
  }

  emit(): void {}

  readonly localEnvironment = async (): Promise<ReadonlyMap<string, string>> => new Map();

  arguments(value: Value): Arguments {
    return new PluginArguments(value, this.diagnostics);
  }

  checkLogin(login: Value): void {
    checkConnection(this.arguments(withAttributes(login, { host: UNKNOWN })));
  }

  /** False in a plan in which the `provider` block waits for something, such as a new bastion's address. */
  canReach(host: string | undefined): boolean {
    return host === undefined || this.provider.login.whollyKnown;
  }

  /** No host means this machine. */
  connection(host: string | undefined): Connection {
    const login = markSensitive(this.provider.login, PROVIDER_SCHEMA);
    const value =
      host === undefined
        ? withAttributes(NULL, {
            type: stringValue("local"),
            sudo_password: this.arguments(login).get("sudo_password"),
          })
        : withAttributes(login, { host: stringValue(host) });
    return connectionFrom(this.arguments(value), this.secrets);
  }

  /** A plugin is not told which values are sensitive, so all that could be a secret in `environment` is masked. */
  maskEnvironment(given: Arguments | undefined): void {
    for (const text of given ? environmentOf(given).values() : [])
      if (text.length >= SHORTEST_MASKED) this.secrets.add(text);
  }
}
