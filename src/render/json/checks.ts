import { formatModule } from "../../addresses/address.ts";
import type { CheckResult } from "../../state/model.ts";
import { parseInstanceAddress } from "../../syntax/addresses.ts";
import { listOrNothing, sortedBy } from "./collections.ts";

export function checksJson(checks: readonly CheckResult[]): readonly object[] | undefined {
  return listOrNothing(
    sortedBy(checks, (check) => check.address).map((check) => ({
      address: blockAddress(check),
      status: check.status,
      instances: listOrNothing(
        sortedBy(check.objects, (object) => object.address).map(({ address, status, messages }) => ({
          address: objectAddress(address),
          status,
          problems: listOrNothing(sortedBy(messages, String).map((message) => ({ message }))),
        })),
      ),
    })),
  );
}

function blockAddress({ kind, address }: CheckResult): object {
  // `output.x`, `var.x` and `check.x` have the shape of a resource's address.
  const parsed = parse(address);
  return {
    kind: kind === "output" ? "output_value" : kind,
    mode: kind === "resource" ? parsed?.mode : undefined,
    module: formatModule(parsed?.module ?? []) || undefined,
    name: parsed?.name,
    to_display: address,
    type: kind === "resource" ? parsed?.type : undefined,
  };
}

function objectAddress(address: string): object {
  const parsed = parse(address);
  return { instance_key: parsed?.key, module: formatModule(parsed?.module ?? []) || undefined, to_display: address };
}

function parse(address: string): ReturnType<typeof parseInstanceAddress> {
  return parseInstanceAddress(address.replace(/(?<=^|\.)(?:var|output|check)(?=\.[^.[\]"]+$)/, "$&_"));
}
