// A cluster whose members are added and removed from one another's hosts, and whose service has an `expect`.
import { Random } from "../random.ts";

export interface Layout {
  inModule: boolean;
  createBeforeDestroy: boolean;
  paceNew: boolean;
  batch: number;
}

export interface Config {
  members: string[];
  image: number;
  release: number;
  /** A word in the join's command, which is no reason to join again. */
  remark: number;
}

export type Trouble =
  | { kind: "none" }
  | { kind: "kill"; turns: number }
  | { kind: "failure"; act: "run" | "undo"; service: "member" | "svc"; member: string }
  | { kind: "drift" | "vanish"; member: string };

export interface History {
  layout: Layout;
  /** After a `hasty` step's failure, the user goes on to the next edit without trying again. */
  steps: { config: Config; trouble: Trouble; hasty: boolean }[];
}

export function generate(seed: number, number: number): History {
  const random = new Random(seed, number, 15);
  const layout: Layout = {
    inModule: random.chance(0.5),
    createBeforeDestroy: random.chance(0.3),
    paceNew: random.chance(0.6),
    batch: random.pick([1, 1, 2]),
  };
  let named = 0;
  // A new name may sort before or after the old ones.
  const fresh = (count: number): string[] =>
    Array.from({ length: count }, () => `${random.pick(["a", "z"])}${named++}`);
  let config: Config = { members: fresh(3), image: 1, release: 1, remark: 1 };
  const steps: History["steps"] = [];
  for (let count = 0; count < 5; count++) {
    const before = config.members;
    for (let edits = count === 0 ? 0 : random.below(3); edits > 0; edits--) {
      const edit = random.weighted({ grow: 3, shrink: 3, swap: 2, swapAll: 1, image: 2, release: 2, remark: 2 });
      const { members } = config;
      const gone = random.pick(members);
      const rest = members.filter((name) => name !== gone);
      if (edit === "grow") config = { ...config, members: [...members, ...fresh(1)] };
      else if (edit === "shrink") config = { ...config, members: rest.length >= 3 ? rest : members };
      else if (edit === "swap") config = { ...config, members: [...rest, ...fresh(1)] };
      else if (edit === "swapAll") config = { ...config, members: fresh(3) };
      else config = { ...config, [edit]: config[edit] + 1 };
    }
    const member = random.pick([...before, ...config.members]);
    const kind = random.weighted({ none: 3, kill: 3, failure: 3, drift: 2, vanish: 1 });
    const trouble: Trouble =
      kind === "kill"
        ? { kind, turns: random.below(random.pick([15, 60])) }
        : kind === "failure"
          ? {
              kind,
              member,
              act: random.pick(["run", "run", "undo"]),
              service: random.pick(["member", "member", "svc"]),
            }
          : { kind, member };
    steps.push({ config, trouble, hasty: count < 4 && random.chance(0.3) });
  }
  return { layout, steps };
}

export function filesOf(layout: Layout, config: Config): Record<string, string> {
  const cluster = (nodes: string): string => `
    provisioner "remote-exec" "member" {
      resource = ${nodes}
      on       = ${nodes}
      when     = once
      inline   = ["sim start member for=\${self.id} remark=${config.remark}"]
      destroy {
        inline   = ["sim stop member for=\${self.id}"]
        teardown = false
      }
    }
    provisioner "remote-exec" "svc" {
      resource   = ${nodes}
      depends_on = [provisioner.member[each.key]]
      inline     = ["sim start svc release=${config.release}"]
      expect { inline = ["sim check svc"] }
      destroy { inline = ["sim stop svc"] }
      rollout {
        batch    = ${layout.batch}
        gate     = verify.healthy
        pace_new = ${layout.paceNew}
      }
    }
    verify "healthy" {
      resource = ${nodes}
      inline   = ["sim check svc"]
      timeout  = "0s"
    }`;
  const call = `
    module "cluster" {
      source = "./cluster"
      nodes  = { for name, node in sim_machine.node : name => { id = node.id } }
    }`;
  return {
    "main.tf": `
      resource "sim_machine" "node" {
        for_each = toset(${JSON.stringify(config.members)})
        member   = each.key
        image    = ${config.image}
        size     = 1
        connection {
          host    = self.address
          timeout = "200ms"
        }
        lifecycle { create_before_destroy = ${layout.createBeforeDestroy} }
      }
      ${layout.inModule ? call : cluster("sim_machine.node")}`,
    "cluster/main.tf": `variable "nodes" { type = map(object({ id = string })) }\n${cluster("var.nodes")}`,
  };
}
