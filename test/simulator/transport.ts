// The fake hosts' side of SSH. It understands `sim VERB SERVICE name=value ...`.
import { createHash } from "node:crypto";
import type { Box, Episode, Service, World } from "./world.ts";

export interface Upload {
  path: string;
  content: string;
}

export class FakeTransport {
  constructor(private readonly world: World) {}

  async connect(address: string, knownKey: string | undefined): Promise<Box | "unreachable" | "changed-key"> {
    const { world } = this;
    const { episode } = world;
    await episode?.scheduler.pause();
    if (episode?.scheduler.killed) return "unreachable";
    const box = world.at(address);
    if (box?.alive && (knownKey === undefined || knownKey === hostKey(box))) return box;
    const reason = box?.alive ? "changed-key" : "unreachable";
    if (episode) world.log.push(`      ${address}: ${reason}`);
    return reason;
  }

  inspect(host: Box, path: string) {
    const content = host.files.get(path);
    if (content === undefined) return { path };
    return { path, sha256: createHash("sha256").update(content).digest("hex"), mode: "0644", owner: "sim:sim" };
  }

  remove(host: Box, path: string): void {
    const { episode, log } = this.world;
    if (episode?.scheduler.killed || !host.files.has(path)) return;
    log.push(`      remove ${path} on ${host.id}`);
    episode?.removing(host, path);
    host.files.delete(path);
  }

  /** Whether the job succeeds. `host` is undefined for this machine, and `via` is the address that was used. */
  async execute(host: Box | undefined, via: string, uploads: Upload[], command: string | undefined): Promise<boolean> {
    const { world } = this;
    const { episode } = world;
    if (!episode) throw new Error(`A plan executed something: ${command}`);
    if (!host) await episode.scheduler.pause();
    if (episode.scheduler.killed || host?.alive === false) return false;
    for (const { path, content } of uploads) {
      if (host) episode.uploading(host, path);
      host?.files.set(path, content);
    }
    if (command === undefined) return true;
    const [, verb, service = "", ...rest] = command.trim().split(" ");
    const words: Record<string, string> = Object.fromEntries(rest.map((word) => word.split("=")));
    const box = words.for === undefined ? host : (world.byId(words.for) ?? world.at(words.for));
    if (box && verb === "check") return this.check(episode, box);
    if (verb === "count") return episode.checkGroup();
    if (verb === "leads") return box !== undefined && episode.leads(box);
    if (verb === "drain" || verb === "enable") return this.balance(episode, verb, words.for);
    if (box && (verb === "start" || verb === "stop")) return this.act(episode, verb, box, service, via, words);
    episode.strayed(command);
    return false;
  }

  private check(episode: Episode, box: Box): boolean {
    const passed = episode.check(box);
    this.world.log.push(`      gate of ${box.id} ${passed ? "passes" : "fails"}`);
    return passed;
  }

  /** The balancer does not mind whether the box is still there. A hook that fails may have had its effect. */
  private async balance(episode: Episode, verb: "drain" | "enable", name: string | undefined): Promise<boolean> {
    const { world } = this;
    const box = world.byId(name) ?? world.at(name);
    if (!box) episode.strayed(`${verb} ${name}`);
    if (!box) return false;
    const fails = episode.strikes(verb, box.member);
    if (!fails || episode.scheduler.random.chance(0.5)) {
      world.log.push(`      ${verb} ${box.id}`);
      episode.balancing(box, verb === "enable");
      box.enabled = verb === "enable";
    }
    await episode.scheduler.pause(true);
    return !fails && !episode.scheduler.killed;
  }

  private async act(episode: Episode, verb: string, box: Box, name: string, via: string, words: Service["words"]) {
    const kind = verb === "start" ? "run" : "undo";
    const delegated = words.for !== undefined;
    const service = box.services.get(name) ?? { state: "stopped", words: {}, delegated, owed: false, undone: false };
    const label = `${kind} ${name} ${delegated ? `for ${box.id} on ${via}` : `on ${box.id}`}`;
    const ended = await this.world.perform(episode, { kind, box, service: name, via, words }, label, () => {
      box.services.set(name, Object.assign(service, { state: "busy", undone: false }));
    });
    // A command may outlive a killed apply, which then never learns how it ended.
    const finished = ended || episode.scheduler.random.chance(0.5);
    if (!finished || episode.strikes(kind, box.member, name) || (!delegated && !box.alive)) {
      service.state = "broken";
      return false;
    }
    if (kind === "undo") Object.assign(service, { state: "stopped", owed: false, undone: ended });
    else Object.assign(service, { state: episode.strikes("sick", box.member, name) ? "sick" : "up", words });
    if (kind === "run" && ended) episode.ran(box, name);
    return ended;
  }
}

export function hostKey({ id }: Box): string {
  return `ssh-ed25519 ${id}`;
}
