import { type BlockMode, formatInstance, type InstanceAddress } from "../../addresses/address.ts";
import { formatProviderConfig, type ProviderConfigAddress } from "../../addresses/provider.ts";
import type { DiagnosticCode } from "../../diagnostics/code.ts";
import type { Diagnostics } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/range.ts";
import { rangeAt } from "../../schema/locate.ts";
import type { ResourceSchema } from "../../schema/schema.ts";
import type { Body } from "../../syntax/tree.ts";
import type { Value } from "../../values/value.ts";
import type { Provider, ProviderProblem, SchemaMode } from "../ports/provider.ts";

/** One instance, the provider that looks after it, and where to report. */
export interface Subject {
  readonly address: InstanceAddress;
  readonly provider: Provider;
  readonly providerAddress: ProviderConfigAddress;
  readonly schema: ResourceSchema;
  /** The module's `provider_meta` for this provider. */
  readonly meta: Value | undefined;
  /** Both are undefined once the block is gone from the configuration. */
  readonly body: Body | undefined;
  readonly range: Range | undefined;
  readonly diagnostics: Diagnostics;
}

export function schemaMode(mode: BlockMode): SchemaMode {
  return mode === "provisioner" || mode === "verify" ? "managed" : mode;
}

export interface LiveObject {
  /** With its marks. */
  readonly value: Value;
  readonly private: Uint8Array | undefined;
  readonly identity: Value | undefined;
}

export interface ProblemPlace {
  readonly body: Body | undefined;
  readonly range: Range | undefined;
  readonly address?: InstanceAddress | string | undefined;
}

/** Points each problem at the argument that it names, or else at the block. True if any is an error. */
export function reportProblems(
  problems: readonly ProviderProblem[],
  place: ProblemPlace,
  diagnostics: Diagnostics,
  code?: DiagnosticCode,
): boolean {
  let failed = false;
  for (const { severity, summary, detail, path } of problems) {
    const range = (place.body && path && rangeAt(place.body, path)) ?? place.range;
    const address = typeof place.address === "object" ? formatInstance(place.address) : place.address;
    diagnostics.push({ severity, summary, detail, range, address, code: severity === "error" ? code : undefined });
    failed ||= severity === "error";
  }
  return failed;
}

export function reportError(subject: Subject, summary: string, detail: string): undefined {
  reportProblems([{ severity: "error", summary, detail }], subject, subject.diagnostics);
}

/** Reports each way in which the provider broke the protocol's rules. True if there is any. */
export function reportFaults(subject: Subject, summary: string, doing: string, faults: readonly string[]): boolean {
  for (const fault of faults) {
    const who = formatProviderConfig(subject.providerAddress);
    reportError(
      subject,
      summary,
      `While ${doing} ${formatInstance(subject.address)}, ${who} gave an answer that the plugin protocol does not allow: ${fault}.\n\nThe fault is in the provider, so please report it to its maintainers.`,
    );
  }
  return faults.length > 0;
}
