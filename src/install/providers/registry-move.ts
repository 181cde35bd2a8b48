import { formatSource, OPENTOFU_REGISTRY, providerId, TERRAFORM_REGISTRY } from "../../addresses/provider.ts";
import { type Diagnostics, warning } from "../../diagnostics/diagnostic.ts";
import type { Reporter } from "../place.ts";
import type { Lock } from "./lock-file.ts";
import type { Requirement } from "./requirements.ts";

/**
 * The locks with OpenTofu's registry in place of HashiCorp's, at the same versions. OpenTofu builds the `hashicorp`
 * providers itself, so their checksums no longer apply. Both registries serve the same packages of other publishers,
 * which must therefore still match.
 */
export function movedToOpenTofu(
  locks: readonly Lock[],
  requirements: readonly Requirement[],
  reporter: Reporter,
  diagnostics: Diagnostics,
): Lock[] {
  return locks.flatMap((lock) => {
    if (lock.source.host !== TERRAFORM_REGISTRY) return [lock];
    const name = `${lock.source.namespace}/${lock.source.type}`;
    const requirement = requirements.find(({ source }) => providerId(source) === providerId(lock.source));
    if (requirement?.explicitHost && requirement.source.host === TERRAFORM_REGISTRY) {
      const detail = `Its source names ${TERRAFORM_REGISTRY}. To move it, write source = "${name}" in every module that requires it.`;
      diagnostics.push(warning(`${name} stays in HashiCorp's registry`, detail, requirement.range));
      return [lock];
    }
    reporter.line(`- Moving ${name} to ${OPENTOFU_REGISTRY}`);
    const source = { ...lock.source, host: OPENTOFU_REGISTRY };
    if (locks.some((other) => formatSource(other.source) === formatSource(source))) return [];
    return [{ ...lock, source, hashes: source.namespace === "hashicorp" ? [] : lock.hashes }];
  });
}
