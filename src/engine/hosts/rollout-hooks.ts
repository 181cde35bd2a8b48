import { ROLLOUT_HOOKS, type RolloutConfig, type RolloutHook } from "../../config/model.ts";
import { type Diagnostics, hasErrors } from "../../diagnostics/diagnostic.ts";
import type { Scope } from "../../language/scope.ts";
import { connectionAttribute } from "../dependencies/brought-connection.ts";
import type { Instance } from "../dependencies/instance-origins.ts";
import type { Rolled } from "../evaluate/rollout-sites.ts";
import type { Arguments } from "./arguments.ts";
import { checkConnection, machineConnection, namedConnection } from "./connection.ts";
import { connectionValue } from "./connection-value.ts";
import { checkHook, checkRecordedHook, hookArguments, needsHost } from "./hook-spec.ts";
import { checkOn } from "./on-value.ts";

/** A rollout's `last`, `before` or `after`, for one member. Parts of it may be unknown. */
export interface RolloutHookSpec {
  readonly given: Arguments;
  /** The member's own host. */
  readonly connection: Arguments | undefined;
  readonly known: boolean;
}

/** `instance` is the member's run or machine. Undefined if the rollout has no such hook, or it has errors. */
export function evaluateRolloutHook(
  name: RolloutHook,
  rolled: Rolled,
  instance: Instance,
  diagnostics: Diagnostics,
): RolloutHookSpec | undefined {
  const config = rolled.site.config.hooks[name];
  // A partial plan does not see a new member that it leaves out.
  if (!rolled.site.owner.expansion().members.has(rolled.key)) return undefined;
  const given = checkedArguments(name, rolled.site.config, scopeOf(rolled), diagnostics);
  if (!given) return undefined;
  const connection = needsHost(given) ? connectionOf(rolled, instance, diagnostics) : undefined;
  if (connection) checkConnection(connection);
  else if (needsHost(given) && !config?.on) {
    const detail = `This ${name} block has no host to run on. Name one with "on", give the member a connection, or use "command" to run it on this machine.`;
    given.refuse(undefined, detail, "Missing connection");
  }
  return { given, connection, known: given.value.whollyKnown && (connection?.value.whollyKnown ?? true) };
}

/** What can be said before anything is planned. */
export function validateRolloutHooks(config: RolloutConfig, scope: Scope, diagnostics: Diagnostics): void {
  for (const name of ROLLOUT_HOOKS) {
    const on = config.hooks[name]?.on;
    checkedArguments(name, config, scope, diagnostics);
    if (on) checkOn(on, scope, diagnostics);
  }
}

function checkedArguments(
  name: RolloutHook,
  { hooks }: RolloutConfig,
  scope: Scope,
  diagnostics: Diagnostics,
): Arguments | undefined {
  const given = hookArguments(hooks[name], scope, diagnostics);
  if (!given || hasErrors(diagnostics)) return undefined;
  if (name === "after") checkHook(given);
  else checkRecordedHook(name, given, undefined);
  return given;
}

/** `self` is the object of a run, a resource itself, or the outputs of a module. */
function scopeOf({ site: { owner }, key }: Rolled): Scope {
  if ("node" in owner)
    return owner.scope(owner.member(key), owner.address.mode === "managed" ? owner.value(key) : undefined);
  return owner.scope(key, owner.child(key).outputs());
}

function connectionOf({ site, key }: Rolled, instance: Instance, diagnostics: Diagnostics): Arguments | undefined {
  const { block } = instance;
  if (block.address.mode === "provisioner") return namedConnection(block, block.member(key), diagnostics);
  const output = "node" in site.owner ? undefined : connectionAttribute(site.owner.child(key).outputs());
  return output ? connectionValue(output, site.config.range, diagnostics) : machineConnection(instance, diagnostics);
}
