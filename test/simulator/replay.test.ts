// The simulator is only worth what its fakes are, so a few of its histories are played through the CLI over real SSH.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { project } from "../rig/project.ts";
import { startHosts } from "../rig/sshd.ts";
import { needs } from "../rig/tools.ts";
import { generate } from "./generate.ts";
import { filesOf } from "./hcl.ts";
import { type Outcome, play } from "./play.ts";
import type { History, Layout } from "./scenario.ts";
import { outline } from "./shrink.ts";

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const MOST_HOSTS = 7;

/** The simulator's commands for real: a service that is up is a file with its release, and each undo is noted. */
const PROGRAM = `#!/bin/sh
set -eu
verb=$1 service=$2 host=$(echo "\${SSH_CONNECTION:-}" | cut -d' ' -f3)
for word; do
  case $word in for=*) host=\${word#for=} ;; release=*) release=\${word#release=} ;; esac
done
cd "$(dirname "$0")"
mkdir -p "up/$host"
case $verb in
  start) printf %s "$release" > "up/$host/$service" ;;
  stop) rm "up/$host/$service"; echo "$service $host" >> undone ;;
  check) test -e "up/$host/$service" ;;
esac
`;

/** The next history over such hosts that has no fault and undoes something. The fake provider is no plugin. */
async function sample(fleet: Layout["fleet"], from: number): Promise<{ history: History; outcome: Outcome }> {
  for (let number = from; ; number++) {
    const given = generate(SEED, number);
    if (given.layout.fleet !== fleet || given.layout.source === "hidden" || !given.layout.rollout) continue;
    const history = { ...given, twin: false, steps: given.steps.map((step) => ({ ...step, faults: [] })) };
    const outcome = await play(history);
    expect(outcome.violations, outline(history)).toEqual([]);
    const { attempts, world } = outcome;
    const fits = world.boxes.length <= MOST_HOSTS && world.boxes.every(({ addresses }) => addresses.size === 1);
    const succeeds = attempts.every(({ ending }) => ending === "exit 0");
    if (fits && succeeds && attempts.some(({ undone }) => undone.length > 0)) return { history, outcome };
  }
}

function filesBelow(folder: string): Record<string, string> {
  const paths = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  const files = paths.filter((path) => !path.startsWith(".") && statSync(join(folder, path)).isFile());
  return Object.fromEntries(files.map((path) => [path, readFileSync(join(folder, path), "utf8")]));
}

needs("sshd")("over real SSH", () => {
  test.each([
    ["data", 0],
    ["data", 1000],
    ["objects", 0],
    ["indexed", 0],
  ] as const)("a history of %s hosts (from %i) ends as it does in the simulator", async (fleet, from) => {
    const { history, outcome } = await sample(fleet, from);
    const { boxes } = outcome.world;
    const servers = await startHosts(boxes.length);
    onTestFinished(() => servers.stop());
    const real = (id: string) => servers.hosts[boxes.findIndex((box) => box.id === id)];
    const folder = await project({ "hosts/sim": PROGRAM, "hosts/undone": "" });
    Object.assign(folder.env, { HOME: folder.dir, SSH_AUTH_SOCK: undefined, SSH_CONNECTION: undefined });
    // A block that is gone has no connection left, so the login is in ssh_config.
    const login = `User ${servers.user}\nPort ${servers.hosts[0].port}\nIdentityFile ${servers.privateKeyPath}\n`;
    folder.write({ ".ssh/config": login });
    const site = { program: folder.path("hosts/sim"), address: (name: string) => real(name).address };

    for (const { config, flags } of outcome.attempts) {
      folder.write(filesOf(config, site));
      await folder.ok("init");
      const named = { target: flags.targets, exclude: flags.excludes, replace: flags.replace };
      const words = Object.entries(named).flatMap(([flag, all = []]) => all.map((address) => `-${flag}=${address}`));
      await folder.apply({}, ...words);
    }

    for (const { id, services, files } of boxes) {
      const up = [...services].filter(([, { state }]) => state === "up");
      const releases = Object.fromEntries(up.map(([name, { words }]) => [name, words.release]));
      expect(filesBelow(folder.path(`hosts/up/${real(id).address}`)), `${id}: ${outline(history)}`).toEqual(releases);
      expect(filesBelow(real(id).home), `${id}: ${outline(history)}`).toEqual(Object.fromEntries(files));
    }
    const undone = outcome.attempts.flatMap(({ undone }) => undone.map((line) => line.replace(/\S+$/, site.address)));
    expect(folder.read("hosts/undone").trim().split("\n").sort()).toEqual(undone.sort());
  });
});
