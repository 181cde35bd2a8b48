// The hosts and their services: what is really so, whatever the state file says.
import { CONTROL } from "./hcl.ts";
import type { Config } from "./scenario.ts";
import type { Scheduler } from "./scheduler.ts";

export interface Service {
  /** "broken": a run or undo failed or was cut short. "sick": it never came up. "crashed": it died later. */
  state: "up" | "busy" | "broken" | "sick" | "crashed" | "stopped";
  /** The `name=value` words of its last run. */
  words: Record<string, string>;
  /** It is kept on this machine or on the control host, and so outlasts the machine that it is for. */
  delegated: boolean;
  /** A run succeeded, and has not been undone. */
  owed: boolean;
  /** An undo succeeded, and no run has started since. */
  undone: boolean;
}

/** A standing host, or one machine of the provider. */
export interface Box {
  id: string;
  /** The `host` of the member that it serves as. */
  member: string;
  addresses: Set<string>;
  image: string | undefined;
  exists: boolean;
  alive: boolean;
  /** How many steps are under way on it. */
  busy: number;
  services: Map<string, Service>;
  files: Map<string, string>;
  /** The services that have been up on it, or on a machine that it succeeds. */
  had: Set<string>;
  /** It, or a machine that it succeeds, has had every service. */
  established: boolean;
  /** Every service has run on this very box. */
  proven: boolean;
  /** It has passed its gate. */
  vouched: boolean;
  /** The balancer sends it requests. */
  enabled: boolean;
}

/** A step that changes something. */
export type Act =
  | { kind: "run" | "undo"; box: Box; service: string; via: string; words: Record<string, string> }
  | { kind: "update" | "delete" | "part"; box: Box }
  | { kind: "create"; member: string }
  | { kind: "list" };

/** One apply, as the provider and the transport see it. */
export interface Episode {
  scheduler: Scheduler;
  /** Whether a fault strikes here. */
  strikes(kind: "run" | "undo" | "create" | "sick" | "drain" | "enable", member: string, service?: string): boolean;
  /** Told just before an act. What it returns is called just after the act has begun. */
  starting(act: Act): () => void;
  ran(box: Box, service: string): void;
  /** Tries the gate of a box. */
  check(box: Box): boolean;
  /** Tries the gate of the whole group. */
  checkGroup(): boolean;
  leads(box: Box): boolean;
  /** Told just before the balancer drains or enables a box. */
  balancing(box: Box, enabled: boolean): void;
  uploading(box: Box, path: string): void;
  removing(box: Box, path: string): void;
  /** A command reached something that is not there. */
  strayed(command: string): void;
}

export class World {
  readonly boxes: Box[] = [];
  readonly control = this.add(CONTROL, CONTROL, CONTROL);
  /** The ids in the resource that lists all the machines. */
  listed: string[] = [];
  /** The members whose batch was cut short since the last whole apply. */
  readonly inDoubt = new Set<string>();
  /** Undefined while planning. */
  episode: Episode | undefined;
  readonly log: string[] = [];
  private serials = 0;

  serial(): number {
    return ++this.serials;
  }

  add(id: string, member: string, address: string, image?: string): Box {
    const last = this.boxes.findLast((box) => box.member === member);
    const box: Box = {
      ...{ id, member, addresses: new Set([address]), image, exists: true, alive: true, busy: 0 },
      ...{ services: new Map(), files: new Map(), proven: false, vouched: false, enabled: false },
      had: new Set(last?.had),
      established: last?.established ?? false,
    };
    this.boxes.push(box);
    return box;
  }

  /** Standing hosts are there before any apply. One that gets a new address answers at the old one too. */
  provide({ fleet, members }: Config): void {
    if (fleet === "provider") return;
    for (const { host, address } of members) (this.byId(host) ?? this.add(host, host, address)).addresses.add(address);
  }

  byId(id: string | undefined): Box | undefined {
    return this.boxes.find((box) => box.id === id);
  }

  at(address: string | undefined): Box | undefined {
    return this.boxes.find((box) => box.exists && box.addresses.has(address ?? ""));
  }

  /** A member's boxes, oldest first, with those that are gone. */
  of(member: string): Box[] {
    return this.boxes.filter((box) => box.member === member);
  }

  current(member: string): Box | undefined {
    return this.boxes.findLast((box) => box.member === member && box.exists);
  }

  remove(box: Box): void {
    Object.assign(box, { exists: false, alive: false });
    for (const service of box.services.values()) {
      if (!service.delegated) Object.assign(service, { state: "stopped", owed: false });
    }
  }

  /** Takes one turn over an act. False if the apply was killed before the act ended. */
  async perform(episode: Episode, act: Act, label: string, begin?: () => void): Promise<boolean> {
    // A standing host does not notice the end of the resource that stood for it.
    const box = "box" in act && (act.kind !== "delete" || act.box.image !== undefined) ? act.box : undefined;
    this.log.push(`begin ${label}`);
    const started = episode.starting(act);
    if (box) box.busy++;
    begin?.();
    started();
    await episode.scheduler.pause(true);
    if (box) box.busy--;
    this.log.push(`${episode.scheduler.killed ? "cut  " : "end  "} ${label}`);
    return !episode.scheduler.killed;
  }
}

/** Whether a box does all that it has done before. */
export function serves(box: Box): boolean {
  return box.alive && box.busy === 0 && [...box.had].every((name) => box.services.get(name)?.state === "up");
}
