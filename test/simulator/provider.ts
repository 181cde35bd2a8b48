// The fake provider, on plain objects whose attributes are all strings.
import type { Layout } from "./scenario.ts";
import type { Act, World } from "./world.ts";

/** An attribute that is null or unknown is absent. */
export type Attributes = Record<string, string | undefined>;

export interface ResourceType {
  /** Every type has a computed `id` as well. */
  arguments: string[];
  /** Unknown on creation unless it is given. */
  computed?: string;
  /** Whether any change makes `computed` unknown again. */
  recomputes?: boolean;
  replacedBy: string[];
}

export const RESOURCE_TYPES: Record<string, ResourceType> = {
  sim_machine: { arguments: ["member", "image", "size"], computed: "address", replacedBy: ["member", "image"] },
  sim_record: { arguments: ["machine", "basis"], computed: "serial", recomputes: true, replacedBy: [] },
  sim_certificate: { arguments: ["machine", "basis"], computed: "serial", replacedBy: ["machine", "basis"] },
  sim_list: { arguments: ["machines"], replacedBy: [] },
  sim_lookup: { arguments: ["question"], computed: "answer", recomputes: true, replacedBy: [] },
};

/** An Error is a call that failed and changed nothing. */
type Applied = Attributes | undefined | Error;

const KILLED = new Error("killed");

export class FakeProvider {
  /** The `input` of each `terraform_data`. */
  private readonly standIns: (string | undefined)[] = [];

  constructor(
    private readonly world: World,
    private readonly addresses: Layout["addresses"],
  ) {}

  exists(type: string, { id }: Attributes): boolean {
    return type !== "sim_machine" || this.world.byId(id)?.exists === true;
  }

  /** A creation that is killed has not happened, so that no machine is ever unknown to the state. */
  async apply(type: string, prior: Attributes | undefined, planned: Attributes | undefined): Promise<Applied> {
    const { world } = this;
    if (type === "sim_machine") return prior ? this.changeMachine(prior, planned) : this.createMachine(planned ?? {});
    const box = world.byId(prior?.machine);
    const act: Act | undefined = type === "sim_list" ? { kind: "list" } : box && { kind: "part", box };
    const verb = !prior ? "create" : planned ? "update" : "delete";
    const subject = prior?.machine ?? planned?.machine ?? planned?.machines ?? "";
    if (!(await this.take(act, `${verb} ${type} ${subject}`))) return KILLED;
    if (type === "sim_list") world.listed = planned?.machines?.split(",") ?? [];
    if (!planned) return undefined;
    const serial = String(world.serial());
    return { ...planned, id: planned.id ?? serial, serial: planned.serial ?? serial, answer: planned.question };
  }

  /** A change to a `terraform_data` does nothing to its host, but deleting one counts as deleting the machine. */
  async applyData(prior: Attributes | undefined, planned: Attributes | undefined): Promise<boolean> {
    this.changeStandIn(prior, planned);
    // Another that stands for the same host may have the runs.
    const box = planned || this.standIns.includes(prior?.input) ? undefined : this.world.at(prior?.input);
    const verb = !prior ? "create" : planned ? "update" : "delete";
    const label = `${verb} terraform_data ${[prior?.input, planned?.input].filter(Boolean).join(" to ")}`;
    const ended = await this.take(box && { kind: "delete", box }, label);
    // It exists in the state alone, so a change that is killed has not happened.
    if (!ended) this.changeStandIn(planned, prior);
    return ended;
  }

  private changeStandIn(from: Attributes | undefined, to: Attributes | undefined): void {
    if (from) this.standIns.splice(this.standIns.indexOf(from.input) >>> 0, 1);
    if (to) this.standIns.push(to.input);
  }

  private async createMachine(planned: Attributes): Promise<Applied> {
    const { world } = this;
    const member = planned.member ?? "";
    const id = `${member}.${world.of(member).length + 1}`;
    if (!(await this.take({ kind: "create", member }, `create machine ${id}`))) return KILLED;
    if (world.episode?.strikes("create", member)) return new Error("out of capacity");
    const address = planned.address ?? this.freeAddress();
    if (world.at(address)) return new Error(`${address} is in use`);
    world.add(id, member, address, planned.image);
    return { ...planned, id, address };
  }

  private async changeMachine(prior: Attributes, planned: Attributes | undefined): Promise<Applied> {
    const { world } = this;
    const box = world.byId(prior.id);
    if (!box?.exists) return planned && new Error(`${prior.id} does not exist`);
    const kind = planned ? "update" : "delete";
    const began = world.episode?.scheduler.killed === false;
    const ended = await this.take({ kind, box }, `${kind} machine ${box.id}`);
    if (!planned && began && (ended || world.episode?.scheduler.random.chance(0.5))) world.remove(box);
    return ended ? planned : KILLED;
  }

  private freeAddress(): string {
    let number = this.addresses === "reused" ? 1 : this.world.serial();
    while (this.world.at(`ip${number}`)) number++;
    return `ip${number}`;
  }

  private async take(act: Act | undefined, label: string): Promise<boolean> {
    const { episode, log } = this.world;
    if (!episode) throw new Error(`A plan changed something: ${label}`);
    if (episode.scheduler.killed) return false;
    if (act) return this.world.perform(episode, act, label);
    await episode.scheduler.pause();
    if (!episode.scheduler.killed) log.push(`done  ${label}`);
    return !episode.scheduler.killed;
  }
}
