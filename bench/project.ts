import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { tool } from "../test/rig/tools.ts";
import { type Environment, type Measurement, measure } from "./measure.ts";

export const ENGINES = ["stemform", "terraform", "tofu"] as const;
export type Engine = (typeof ENGINES)[number];
export type Files = Record<string, string>;

const FOLDER = process.env.STEMFORM_BENCH_FOLDER ?? "";

export function programOf(engine: Engine): string[] {
  return engine === "stemform" ? [process.execPath, join(FOLDER, "dist/stemform.js")] : [tool(engine) ?? engine];
}

/** A temporary folder with a home of its own, so that no setting or cache of the developer's counts. */
export class Project {
  readonly dir = mkdtempSync(join(FOLDER, "project-"));
  readonly #environment: Environment;
  readonly #root: string;

  /** Commands run in the subfolder `root`. */
  constructor(files: Files, environment: Environment = {}, root = "") {
    this.#root = join(this.dir, root);
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(this.dir, name)), { recursive: true });
      writeFileSync(join(this.dir, name), text);
    }
    mkdirSync(join(this.dir, ".home"));
    this.#environment = {
      PATH: process.env.PATH,
      HOME: join(this.dir, ".home"),
      LANG: "C.UTF-8",
      CHECKPOINT_DISABLE: "1",
      STEMFORM_CACHE_DIR: join(this.dir, ".cache"),
      ...environment,
    };
  }

  exec(...command: string[]): Promise<Measurement> {
    return measure(command, this.#root, this.#environment);
  }

  run(engine: Engine, ...args: string[]): Promise<Measurement> {
    return this.exec(...programOf(engine), ...args, "-no-color", "-input=false");
  }

  runInit(engine: Engine): Promise<Measurement> {
    return this.run(engine, "init", `-plugin-dir=${tool("plugins") ?? join(this.dir, ".home")}`);
  }

  async init(engine: Engine): Promise<this> {
    await this.runInit(engine);
    return this;
  }

  setEnvironment(variables: Environment): void {
    Object.assign(this.#environment, variables);
  }

  read(name: string): string {
    return readFileSync(join(this.dir, name), "utf8");
  }

  remove(...names: string[]): void {
    for (const name of names) rmSync(join(this.dir, name), { recursive: true, force: true });
  }

  forgetState(): void {
    this.remove("terraform.tfstate", "terraform.tfstate.backup");
  }

  /** The attributes of every instance in the state, or of those of one block. */
  instances(name?: string): Record<string, unknown>[] {
    const resources: { name: string; instances: { attributes: Record<string, unknown> }[] }[] = JSON.parse(
      this.read("terraform.tfstate"),
    ).resources;
    return resources
      .filter((resource) => name === undefined || resource.name === name)
      .flatMap((resource) => resource.instances.map((instance) => instance.attributes));
  }

  distinctIds(): number {
    return new Set(this.instances().map((attributes) => attributes.id)).size;
  }
}
