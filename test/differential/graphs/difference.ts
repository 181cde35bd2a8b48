import { isDeepStrictEqual } from "node:util";
import type { Document } from "../harness-normalise.ts";
import type { Comparable } from "./outcome.ts";

/** One thing that the two tools did not do alike. */
export interface Difference {
  area: "verdict" | "changes" | "plannedOutputs" | "objects" | "outputs" | "effects" | "views" | "order";
  /** An instance, with " (deposed NAME)" for a deposed object, or "output.NAME". Empty for the verdict and views. */
  address: string;
  /** Where within it, such as "change actions". Empty if one side lacks it altogether. */
  path: string;
  theirs?: Document;
  ours?: Document;
  /** For the order: what is wrong with `operation`, and the `other` one that it does or does not wait for. */
  breach?: {
    kind: "missing" | "extra" | "missing wait" | "extra wait" | "early start";
    operation: string;
    other?: string;
  };
}

export function instanceOf(address: string) {
  return address.replace(/ \(deposed .*/, "");
}

/** The instance that an operation such as "delete terraform_data.a" acts on. */
export function subjectOf(operation: string) {
  return operation.split(" ")[1];
}

export function describe({ area, address, path, theirs, ours, breach }: Difference) {
  if (breach) return `order: ${breach.kind}: ${breach.operation}${breach.other ? `, for ${breach.other}` : ""}`;
  const place = [area, address, path].filter(Boolean).join(" ");
  return `${place}: OpenTofu ${JSON.stringify(theirs)}, Stemform ${JSON.stringify(ours)}`;
}

function leavesThatDiffer(theirs: Document, ours: Document, path = ""): Pick<Difference, "path" | "theirs" | "ours">[] {
  if (isDeepStrictEqual(theirs, ours)) return [];
  if ([theirs, ours].some((side) => typeof side !== "object" || side === null || Array.isArray(side))) {
    return [{ path, theirs, ours }];
  }
  return Object.keys({ ...theirs, ...ours }).flatMap((key) =>
    leavesThatDiffer(theirs[key], ours[key], `${path} ${key}`.trim()),
  );
}

export function differencesInViews(theirs: Comparable, ours: Comparable): Difference[] {
  return leavesThatDiffer(theirs.views, ours.views).map((leaf) => ({ area: "views", address: "", ...leaf }));
}

export function differencesInWork(theirs: Comparable, ours: Comparable): Difference[] {
  const inTables = (["changes", "plannedOutputs", "objects", "outputs"] as const).flatMap((area) =>
    Object.keys({ ...theirs[area], ...ours[area] }).flatMap((address) =>
      leavesThatDiffer(theirs[area][address], ours[area][address]).map((leaf) => ({ area, address, ...leaf })),
    ),
  );
  const inVerdict = leavesThatDiffer(theirs.verdict, ours.verdict);
  return [
    ...inVerdict.map((leaf) => ({ area: "verdict" as const, address: "", ...leaf })),
    ...inTables,
    ...differencesInEffects(theirs, ours),
  ];
}

/** An effect reads "create ID" or "destroy ID". Its path is that first word, and its two sides count it. */
function differencesInEffects(theirs: Comparable, ours: Comparable): Difference[] {
  const owners = [ours, theirs].flatMap(({ changes, objects }) => [
    ...Object.entries(changes).map(([address, { change }]) => [address, change.before?.id]),
    ...Object.entries(objects).map(([address, { attributes }]) => [address, attributes.id]),
  ]);
  return [...new Set([...theirs.effects, ...ours.effects])].flatMap((effect) => {
    const [path, id] = effect.split(" ");
    const [left, right] = [theirs, ours].map(({ effects }) => effects.filter((each) => each === effect).length);
    const address = owners.find(([, known]) => known === id)?.[0] ?? id;
    return left === right ? [] : [{ area: "effects", address, path, theirs: left, ours: right }];
  });
}
