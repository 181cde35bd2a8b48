import type { InstanceAddress, Target } from "../addresses/address.ts";
import { fail } from "../diagnostics/diagnostic.ts";
import type { PlanOptions } from "../engine/model/plan.ts";
import { parseActionAddress, parseInstanceAddress, parseTarget } from "../syntax/addresses.ts";
import type { PlanningOptions } from "./options.ts";

const MODES: readonly PlanOptions["mode"][] = ["normal", "destroy", "refresh-only"];

const FORMS = `Write it as aws_instance.web, provisioner.join[2] or module.net, and keep a key's quotes from the shell: 'aws_instance.web["a"]'.`;

export function targetFrom(text: string): Target {
  return parseTarget(text) ?? fail(`Invalid target "${text}"`, `It is not an address. ${FORMS}`);
}

export function instanceFrom(text: string): InstanceAddress {
  return parseInstanceAddress(text) ?? fail(`Invalid address "${text}"`, `It does not name one instance. ${FORMS}`);
}

function actionFrom(text: string): InstanceAddress {
  const form = `Write it as action.TYPE.NAME or module.net.action.TYPE.NAME, and keep a key's quotes from the shell.`;
  return parseActionAddress(text) ?? fail(`Invalid action address "${text}"`, form);
}

function replaceable(text: string): InstanceAddress {
  const address = instanceFrom(text);
  if (address.mode === "managed" || address.mode === "provisioner") return address;
  return fail(`Invalid force-replace address "${text}"`, "Only resources and named provisioners can be replaced.");
}

export function planOptionsFrom(options: PlanningOptions): PlanOptions {
  const { mode = "normal", refresh = true, targets = [], excludes = [], replace = [] } = options;
  if (!MODES.includes(mode)) fail("Invalid option value", `mode must be one of ${MODES.join(", ")}, not "${mode}".`);
  const clash = (detail: string): never => fail("Incompatible options", detail);
  if (targets.length > 0 && excludes.length > 0) clash("Use -target or -exclude, not both.");
  if (mode === "refresh-only" && !refresh) clash("With -refresh-only and -refresh=false there is nothing to do.");
  if (mode !== "normal" && replace.length > 0) clash(`-replace has no meaning together with -${mode}.`);
  if (options.requireHosts && (mode !== "normal" || !refresh))
    clash(`-require-hosts has no meaning together with -${refresh ? mode : "refresh=false"}.`);
  const { minimalRefresh } = options;
  if (minimalRefresh && (!refresh || mode === "refresh-only" || options.invoke !== undefined || options.requireHosts))
    clash("-minimal-refresh does not go with -refresh=false, -refresh-only, -invoke or -require-hosts.");
  if (options.invoke !== undefined) {
    if (mode === "destroy" || excludes.length + replace.length > 0)
      clash("-invoke changes no resource, so it does not go with -destroy, -replace or -exclude.");
    const invoke = { action: actionFrom(options.invoke), callers: targets.map(targetFrom) };
    const rollout = options.rollout ?? true;
    return {
      mode: "refresh-only",
      refresh,
      targets: [],
      excludes: [],
      replace: [],
      resume: false,
      rollout,
      defer: false,
      invoke,
    };
  }
  return {
    mode,
    refresh: refresh && !minimalRefresh,
    minimalRefresh: minimalRefresh && mode === "normal",
    targets: targets.map(targetFrom),
    excludes: excludes.map(targetFrom),
    replace: replace.map(replaceable),
    resume: options.resume ?? false,
    rollout: options.rollout ?? true,
    requireHosts: options.requireHosts,
    defer: options.defer ?? true,
  };
}
