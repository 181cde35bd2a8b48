import {
  type Constraint,
  compareVersions,
  parseConstraints,
  parseVersion,
  satisfies,
  type Version,
  withOpenMajor,
} from "../config/version.ts";

/** In the order that the lock file lists constraints on one version. */
const OPERATORS = [">", ">=", "=", "~>", "<=", "<", "!="];

type Subject = "provider" | "module";

/** The loader has already reported any that is invalid. */
function parseAll(constraints: readonly string[], subject: Subject = "provider"): Constraint[] {
  const parsed = constraints.flatMap((text) => parseConstraints(text) ?? []);
  return subject === "module" ? withOpenMajor(parsed) : parsed;
}

function format({ numbers, prerelease }: Version, length = Math.max(3, numbers.length)): string {
  return [...numbers, 0, 0].slice(0, length).join(".") + (prerelease && `-${prerelease}`);
}

/** "v1.2" as "1.2.0". */
export function normalVersion(text: string): string | undefined {
  const version = parseVersion(text);
  return version && format(version) + (/\+.*/.exec(text)?.[0] ?? "");
}

export function allowsVersion(constraints: readonly string[], text: string, subject?: Subject): boolean {
  const version = parseVersion(text);
  const parsed = parseAll(constraints, subject);
  return version !== undefined && (parsed.length === 0 || satisfies(version, parsed));
}

/** Of several with the same version, the first. */
export function newestAllowed<T extends { readonly version: string }>(
  candidates: readonly T[],
  constraints: readonly string[],
  subject?: Subject,
): T | undefined {
  const parsed = parseAll(constraints, subject);
  let best: { candidate: T; version: Version } | undefined;
  for (const candidate of candidates) {
    const version = parseVersion(candidate.version);
    if (!version || !satisfies(version, parsed)) continue;
    if (!best || compareVersions(version, best.version) > 0) best = { candidate, version };
  }
  return best?.candidate;
}

/** The one spelling that the stock tools accept in a lock file. */
export function canonicalConstraints(constraints: readonly string[]): string {
  const loose = ({ operator, version }: Constraint): boolean => operator === "~>" && version.numbers.length < 3;
  const rank = (each: Constraint): number => OPERATORS.indexOf(each.operator) + (loose(each) ? 0.5 : 0);
  const texts = parseAll(constraints)
    .sort((left, right) => compareVersions(left.version, right.version) || rank(left) - rank(right))
    .map((each) => (each.operator === "=" ? "" : `${each.operator} `) + format(each.version, loose(each) ? 2 : 3));
  return [...new Set(texts)].join(", ");
}
