import { formatInstance, type InstanceAddress } from "../addresses/address.ts";
import type { Step, StepKind } from "../engine/model/events.ts";

export function objectName({
  address,
  deposed,
}: {
  readonly address: InstanceAddress;
  readonly deposed?: string | undefined;
}): string {
  return formatInstance(address) + (deposed === undefined ? "" : ` (deposed object ${deposed})`);
}

export function stepName(step: Step): string {
  const { caller, trigger } = step.cause ?? {};
  const source = caller && formatInstance(caller);
  if (!step.cause) return objectName(step);
  return `${objectName(step)} (triggered by ${trigger ? source : `CLI${source ? ` for ${source}` : ""}`})`;
}

/** The address of a run, a check or an action already says what the step does. */
export function withKind(name: string, kind: StepKind): string {
  return kind === "run" || kind === "verify" || kind === "invoke" ? name : `${name} ${kind}`;
}

/** Undefined for work on this machine. */
export function remoteHost({ host }: { readonly host?: string | undefined }): string | undefined {
  return host === "local" ? undefined : host;
}

/** " on 10.0.0.6", or nothing for work on this machine. */
export function onHost(work: { readonly host?: string | undefined }): string {
  const host = remoteHost(work);
  return host ? ` on ${host}` : "";
}
