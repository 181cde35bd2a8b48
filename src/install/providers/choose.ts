import { formatSource, type ProviderSource } from "../../addresses/provider.ts";
import { DiagnosticError, type Diagnostics, error, fail, messageOf } from "../../diagnostics/diagnostic.ts";
import { canonicalConstraints, newestAllowed } from "../versions.ts";
import { LOCK_FILE, type Lock } from "./lock-file.ts";
import type { Offer } from "./offer.ts";
import type { Requirement } from "./requirements.ts";
import { findOffers, type Search } from "./suppliers.ts";

/** The newest offer that the requirement allows, or the one of the version `exactly`. */
export async function chooseOffer(
  requirement: Requirement,
  lock: Lock | undefined,
  exactly: string | undefined,
  search: Search,
): Promise<Offer> {
  const wanted = { source: lock?.source ?? requirement.source, hostSettled: Boolean(lock) || requirement.explicitHost };
  const refuse = (problem: string): never =>
    fail(
      "Failed to query available provider packages",
      `${formatSource(wanted.source)}: ${problem}`,
      requirement.range,
    );
  if (wanted.source.namespace === "-") {
    const { type } = wanted.source;
    refuse(
      `the state names it as Terraform 0.12 did. Run "stemform state replace-provider -- -/${type} hashicorp/${type}", with its real source.`,
    );
  }
  const { offers, searched } = await findOffers(wanted, search).catch((cause) => refuse(`${messageOf(cause)}.`));
  const constraints = exactly === undefined ? requirement.constraints : [exactly];
  const offer = newestAllowed(offers, constraints);
  if (offer) return offer;
  if (searched.length === 0) return refuse("no method in the CLI configuration's provider_installation covers it.");
  const places = searched.join(", ");
  if (offers.length === 0) {
    // A folder offers only what it has for this platform.
    return refuse(
      `it was not found in ${places} for ${search.platform}. Check its source in required_providers, in every module that uses it, and that a mirror has its package for that platform.`,
    );
  }
  const newest = newestAllowed(offers, [])?.version;
  const problem = `no version in ${places} matches "${canonicalConstraints(constraints)}" for ${search.platform}.`;
  const advice = exactly === undefined ? "" : ` That version is from ${LOCK_FILE}; -upgrade chooses again.`;
  return refuse(`${problem}${newest ? ` The newest is ${newest}.` : ""}${advice}`);
}

/** The address under which the lock file lists the offer. */
export function lockedSource(requirement: Requirement, lock: Lock | undefined, offer: Offer): ProviderSource {
  return lock?.source ?? (requirement.explicitHost ? requirement.source : offer.source);
}

/** Works on every provider side by side, and then reports all that failed. */
export async function forEachProvider<T>(
  requirements: readonly Requirement[],
  summary: string,
  work: (requirement: Requirement) => Promise<T>,
): Promise<T[]> {
  const failures: Diagnostics = [];
  const results = await Promise.all(
    requirements.map(async (requirement) => {
      try {
        return [await work(requirement)];
      } catch (cause) {
        const detail = `${formatSource(requirement.source)}: ${messageOf(cause)}.`;
        if (cause instanceof DiagnosticError) failures.push(...cause.diagnostics);
        else failures.push(error(summary, detail, requirement.range));
        return [];
      }
    }),
  );
  if (failures.length > 0) throw new DiagnosticError(failures);
  return results.flat();
}
