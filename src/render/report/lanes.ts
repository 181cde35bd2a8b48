import { remoteHost } from "../names.ts";
import type { OperationRecord, TimedStep } from "./record.ts";

export interface Lane {
  readonly host: string | undefined;
  /** The resource instance behind it, or the step's own address. */
  readonly subject: string | undefined;
  /** Steps that overlap stand on separate tracks. */
  readonly tracks: TimedStep[][];
}

const MOST_TRACKS = 6;

/** A lane for each host, which also holds the creation of the machine. Work without a host goes by its instance. */
export function lanesOf({ begin, nodes, steps }: OperationRecord): Lane[] {
  const executed = steps.filter(({ result }) => result !== "skipped");
  const objects = new Map(begin.objects);
  const subjectOf = (step: TimedStep): string => {
    const key = step.address.slice(step.block.length);
    const direct = step.kind === "verify" && key !== "" ? (nodes[step.node ?? -1]?.after ?? []) : [];
    // A check's object is not on record, but it waits directly for the instance with its own key.
    const match = direct.map((id) => nodes[id]?.step).find((other) => other && other.address === other.block + key);
    return objects.get(match?.address ?? step.address) ?? match?.address ?? step.address;
  };
  const hosts = new Map(executed.flatMap((step) => (remoteHost(step) ? [[subjectOf(step), step.host] as const] : [])));
  const lanes = new Map<string, Lane>();
  for (const step of executed) {
    const subject = subjectOf(step);
    const host = remoteHost(step) ?? hosts.get(subject);
    const isMachine = subject !== step.address || !["run", "undo", "verify", "before", "after"].includes(step.kind);
    const lane = lanes.get(host ?? subject) ?? { host, subject: isMachine || !host ? subject : undefined, tracks: [] };
    lanes.set(host ?? subject, lane);
    const free = lane.tracks.find((track) => (track.at(-1)?.end ?? Infinity) <= step.start);
    const track = free ?? (lane.tracks.length < MOST_TRACKS ? undefined : lane.tracks[step.n % MOST_TRACKS]);
    if (track) track.push(step);
    else lane.tracks.push([step]);
  }
  const order = new Intl.Collator("en", { numeric: true });
  const name = ({ subject, host }: Lane): string => subject ?? host ?? "";
  return [...lanes.values()].sort(
    (left, right) => Number(!left.host) - Number(!right.host) || order.compare(name(left), name(right)),
  );
}
