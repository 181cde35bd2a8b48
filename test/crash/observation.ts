// What can be seen of a project: the world itself, what Stemform said, and what it has on record.
import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { parseState } from "../../src/state/format.ts";
import { decodeRun } from "../../src/state/run-codec.ts";
import type { Project } from "../rig/project.ts";
import { NESTED } from "./cluster.ts";

export function commandLog(here: Project) {
  const lines = here.read("log").split("\n").slice(0, -1);
  return lines.map((line) => {
    const [edge, step, object, address, status] = line.split(" ");
    return { edge, step, object, address, status, key: `${step} ${object}` };
  });
}

/** The ids of the provider's objects. */
export function realObjects(here: Project) {
  return here.exists(".fake/objects") ? readdirSync(here.path(".fake/objects")).sort() : [];
}

export function addressOf(object: string) {
  return object.startsWith("front") ? "fake_thing.front" : `fake_thing.node[${/\d+/.exec(object)}]`;
}

export function nestedSteps(object: string, count = object.startsWith("front") ? NESTED.front : NESTED.node) {
  return Array.from({ length: count }, (_, index) => `nested${index} ${object}`);
}

/** The whole lines of a -json stream. */
export function messagesIn(stdout: string) {
  return stdout
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

const DOUBT = /^ {2}(\S+) was (?:being )?(\w+)/gm;

/** Such as "fake_thing.front created". */
export function doubtsIn(stdout: string) {
  const warning = messagesIn(stdout).find(({ diagnostic }) => diagnostic?.summary === "Some operations are in doubt");
  return [...(warning?.diagnostic.detail ?? "").matchAll(DOUBT)].map(([, address, what]) => `${address} ${what}`);
}

export async function onRecord(here: Project) {
  const { stdout } = await here.ok("state pull");
  const objects = new Map<string, { address: string; ready: boolean; current: boolean }>();
  const runs: { address: string; name: string; object: string; done: boolean; key: string }[] = [];
  /** Steps that count as finished, by the keys of the command log. */
  const finished = new Set<string>();
  for (const [address, instance] of stdout.trim() ? parseState(stdout, "state").instances : []) {
    for (const stored of [instance.current ?? [], ...instance.deposed.values()].flat()) {
      if (instance.address.mode === "provisioner") {
        const { identity: object = "", status, output } = decodeRun(stored, instance.address);
        const { name } = instance.address;
        const key = `${name}${output.get("release") ?? ""} ${object}`;
        // That status is how a paced run's undo goes on record.
        if (status !== "undone") runs.push({ address, name, object, done: status === "done", key });
        if (status === "done") finished.add(key);
      } else {
        const { id } = JSON.parse(stored.attributes);
        objects.set(id, { address, ready: !stored.tainted, current: stored === instance.current });
        for (const key of nestedSteps(id, stored.tainted ? (stored.notes?.progress?.done ?? 0) : undefined)) {
          finished.add(key);
        }
      }
    }
  }
  return { objects, runs, finished };
}

export type OnRecord = Awaited<ReturnType<typeof onRecord>>;

/** Plugins and commands must end with Stemform. Until they have, the world may still change. */
export async function settled(here: Project) {
  if (!existsSync("/proc/self/cwd")) return sleep(2000);
  const worksHere = (pid: string) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`) === here.dir;
    } catch {
      return false;
    }
  };
  const survivors = () => readdirSync("/proc").filter((name) => /^\d+$/.test(name) && worksHere(name));
  await expect.poll(survivors, { timeout: 30_000, interval: 40 }).toEqual([]);
}
