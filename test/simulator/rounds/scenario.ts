// A fleet with an agent on every machine, and an app on the machines that a lookup chooses. The lookup's answer is
// unknown whenever its question changes, so all that follows from it is then deferred.
import { Random } from "../random.ts";

export interface Layout {
  /** Where the app gets its keys. */
  form: "resource" | "for_each" | "module";
  /** A second lookup gives the keys of the machines themselves. */
  fleetLookedUp: boolean;
  /** The lookup reads the agents' results, so it needs the machines and their runs first. */
  asksAgents: boolean;
  agentRolled: boolean;
  appRolled: boolean;
  createBeforeDestroy: boolean;
}

export interface Config {
  members: string[];
  chosen: string[];
  image: number;
  size: number;
  agent: number;
  app: number;
  /** Makes the lookup due with the same answer. */
  asked: number;
}

export type Trouble =
  | { kind: "none" | "kill between rounds" }
  | { kind: "kill"; turns: number }
  | { kind: "failure"; service: "agent" | "app"; member: string };

export interface History {
  layout: Layout;
  steps: { config: Config; trouble: Trouble }[];
}

const NAMES = ["a", "b", "c", "d", "e"];

export function generate(seed: number, number: number): History {
  const random = new Random(seed, number, 16);
  const form = random.pick(["resource", "for_each", "module"]);
  const layout: Layout = {
    form,
    fleetLookedUp: random.chance(0.25),
    asksAgents: random.chance(0.35),
    agentRolled: random.chance(0.5),
    appRolled: form === "resource" && random.chance(0.7),
    createBeforeDestroy: random.chance(0.3),
  };
  const some = (names: string[]): string[] => names.filter(() => random.chance(0.7));
  const members = NAMES.slice(0, 2 + random.below(3));
  let config: Config = { members, chosen: some(members), image: 1, size: 1, agent: 1, app: 1, asked: 1 };
  const steps: History["steps"] = [];
  for (let count = 0; count < 5; count++) {
    for (let edits = count === 0 ? 0 : 1 + random.below(3); edits > 0; edits--) {
      const edit = random.weighted({ members: 3, chosen: 4, asked: 3, image: 1, size: 1, agent: 2, app: 2 });
      if (edit === "members") {
        const next = [...new Set([random.pick(config.members), ...some(NAMES)])].sort();
        config = { ...config, members: next, chosen: config.chosen.filter((name) => next.includes(name)) };
      } else config = { ...config, [edit]: edit === "chosen" ? some(config.members) : config[edit] + 1 };
    }
    const kind = random.weighted({ none: 4, "kill between rounds": 3, kill: 2, failure: 1 });
    const trouble: Trouble =
      kind === "kill"
        ? { kind, turns: random.below(20) }
        : kind === "failure"
          ? { kind, service: random.pick(["agent", "app"]), member: random.pick(config.members) }
          : { kind };
    steps.push({ config, trouble });
  }
  return { layout, steps };
}

function service(name: string, version: number | string, head: string, rolled: boolean): string {
  const gate = `
    verify "${name}" {
      ${head}
      inline   = ["sim check ${name}"]
      timeout  = "1ms"
      interval = "1ms"
    }`;
  return `
    provisioner "remote-exec" "${name}" {
      ${head}
      ${name === "app" && version !== "${var.release}" ? "depends_on = [provisioner.agent[each.key]]" : ""}
      inline = ["sim start ${name} version=${version}"]
      destroy { inline = ["sim stop ${name}"] }
      ${rolled ? `rollout {\nbatch = 1\ngate = verify.${name}\n}` : ""}
    }
    ${rolled ? gate : ""}`;
}

export function filesOf(layout: Layout, config: Config): Record<string, string> {
  const members = JSON.stringify(config.members);
  const hosts =
    "{ for key in local.chosen : key => { id = sim_machine.node[key].id, host = sim_machine.node[key].address } }";
  const overObjects = "connection { host = self.host }";
  const app = {
    resource: service("app", config.app, `resource = local.hosts\n${overObjects}`, layout.appRolled),
    for_each: service("app", config.app, "for_each = local.hosts\nconnection { host = each.value.host }", false),
    module: `
      module "app" {
        source     = "./app"
        for_each   = local.hosts
        node       = each.value
        release    = ${config.app}
        depends_on = [provisioner.agent]
      }`,
  }[layout.form];
  const main = `
    ${layout.fleetLookedUp ? `resource "sim_lookup" "fleet" { question = jsonencode(${members}) }` : ""}
    resource "sim_machine" "node" {
      for_each = toset(${layout.fleetLookedUp ? "jsondecode(sim_lookup.fleet.answer)" : members})
      member   = each.key
      image    = ${config.image}
      size     = ${config.size}
      connection { host = self.address }
      lifecycle { create_before_destroy = ${layout.createBeforeDestroy} }
    }
    ${service("agent", config.agent, "resource = sim_machine.node", layout.agentRolled)}
    resource "sim_lookup" "choice" {
      question = jsonencode({
        chosen = ${JSON.stringify(config.chosen)}
        asked  = ${config.asked}
        agents = ${layout.asksAgents ? "[for run in provisioner.agent : run.id]" : "[]"}
      })
    }
    locals {
      chosen = toset(jsondecode(sim_lookup.choice.answer).chosen)
      hosts  = ${hosts}
    }
    resource "sim_record" "name" {
      for_each = local.hosts
      machine  = each.value.id
    }
    ${app}`;
  const inner = service("app", "${var.release}", `resource = var.node\n${overObjects}`, false);
  return { "main.tf": main, "app/main.tf": `variable "node" {}\nvariable "release" {}\n${inner}` };
}
