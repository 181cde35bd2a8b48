import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { PLATFORM } from "../../src/install/place.ts";
import type { Project } from "./project.ts";

/**
 * - fail: an error, and nothing changes. partial: an error, but the change is made. warn: a warning.
 * - crash: the process dies.
 * - wait: holds until the fault is lifted, or fails when asked to stop. hang: holds until the fault is lifted.
 */
export type Fault = "fail" | "partial" | "warn" | "crash" | "wait" | "hang";

/** The plugin reads these again at every call. */
export interface Settings {
  /**
   * By step, or by step and the object's name: "create", "delete web". The steps are create, update, delete, plan,
   * read, readData, validate, openEphemeral, configure, validateProvider and schema. "answer" comes after a
   * change is made, and can only delay it.
   */
  faults?: Record<string, Fault>;
  /** By step. */
  delayMs?: Record<string, number>;
  protocol?: number;
  schemaOptional?: boolean;
  start?: "exit" | "chatter" | "wrong certificate";
}

export const FAKE_SOURCE = { host: "example.com", namespace: "test", type: "fake" };

export const FAKE_REQUIREMENT = `terraform {
  required_providers {
    fake = { source = "example.com/test/fake" }
  }
}
`;

let built: { mirror: string; executable: string } | undefined;

/** The plugin's program, and a folder for -plugin-dir that holds it. The stock tools can run it too. */
export function fakePlugin() {
  if (built) return built;
  const mirror = mkdtempSync(join(process.env.STEMFORM_TEST_FOLDER ?? "", "fake-mirror-"));
  const directory = join(mirror, "example.com/test/fake/1.0.0", PLATFORM);
  const { outputFiles } = buildSync({
    entryPoints: [fileURLToPath(new URL("fake-plugin/main.ts", import.meta.url))],
    bundle: true,
    platform: "node",
    write: false,
  });
  built = { mirror, executable: join(directory, "terraform-provider-fake_v1.0.0") };
  mkdirSync(directory, { recursive: true });
  writeFileSync(built.executable, `#!${process.execPath}\n${outputFiles[0].text}`, { mode: 0o755 });
  return built;
}

/**
 * Controls the fake provider of one project. It has the resource `fake_thing` (a new `name` or `trigger` replaces
 * it; `value`, `size`, `rules` and the write-only `password` do not), the data source and ephemeral resource
 * `fake_echo`, and the function `shout`.
 */
export function fakeControls(project: Project) {
  const log = (): { pid: number; call: string; name?: string }[] =>
    (project.exists(".fake/calls") ? project.read(".fake/calls") : "")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const objects = project.path(".fake/objects");
  return {
    set: (settings: Settings) => {
      project.write({ ".fake/settings.new": JSON.stringify(settings) });
      renameSync(project.path(".fake/settings.new"), project.path(".fake/settings.json"));
    },
    /** Every call so far, by its name in CALLS, with "start" for each process and "create NAME" for each change. */
    calls: () => log().map(({ call, name }) => (name === undefined ? call : `${call} ${name}`)),
    forgetCalls: () => project.write({ ".fake/calls": null }),
    processes: () => [...new Set(log().map(({ pid }) => pid))],
    /** The names of the objects that exist, sorted. */
    objects: (): string[] =>
      (existsSync(objects) ? readdirSync(objects) : [])
        .map((id) => JSON.parse(project.read(`.fake/objects/${id}`)).name)
        .sort(),
  };
}

/** Adds the fake provider to a project and runs init. */
export async function withFakeProvider(project: Project, settings: Settings = {}) {
  const controls = fakeControls(project);
  controls.set(settings);
  project.write({ "fake.tf": FAKE_REQUIREMENT });
  await project.ok(["init", `-plugin-dir=${fakePlugin().mirror}`]);
  return controls;
}
