import { gunzipSync, gzipSync } from "node:zlib";
import type { Configuration } from "../../config/model.ts";
import { fail, messageOf } from "../../diagnostics/diagnostic.ts";
import type { State } from "../../state/model.ts";
import { pack, unpack } from "./packing.ts";
import type { Plan } from "./plan.ts";
import { PLAN_HEADER, startOf } from "./plan-header.ts";

interface Surroundings {
  readonly workspace: string;
  /** The text of `.terraform.lock.hcl`, if there was one. */
  readonly lockFile: string | undefined;
  /** Where the state was, which is all that identifies one that has not been written yet. */
  readonly backend: string | undefined;
}

type Sources = Pick<Configuration, "files" | "moduleDirectories">;

export interface SavedPlan extends Surroundings, Sources {
  readonly plan: Plan;
}

/** The file mirrors the plan's model, so this goes up whenever that changes. */
const FORMAT = 3;
const ZIP_SIGNATURE = "PK\x03\x04";
const PLAN_AGAIN = 'Make a new one with "stemform plan -out=FILE".';

/** One line that names the format, then gzipped JSON, whose checksum shows any damage. */
export function encodePlanFile(
  input: Surroundings & { readonly plan: Plan; readonly configuration: Sources },
): Uint8Array {
  const { plan, configuration, workspace, lockFile, backend } = input;
  const saved: SavedPlan = {
    plan: { ...plan, previousState: snapshot(plan.previousState), priorState: snapshot(plan.priorState) },
    files: configuration.files,
    moduleDirectories: configuration.moduleDirectories,
    workspace,
    lockFile,
    backend,
  };
  const body = gzipSync(JSON.stringify(pack(saved)), { level: 1 });
  return Buffer.concat([Buffer.from(`stemform plan, format ${FORMAT}\n`), body]);
}

/** `name` is the file's name, for messages. */
export function decodePlanFile(bytes: Uint8Array, name = "The file"): SavedPlan {
  const start = startOf(bytes);
  if (start.startsWith(ZIP_SIGNATURE)) {
    fail(
      "Plan file is from another tool",
      `${name} looks like a plan of Terraform or OpenTofu, which only the tool that made it can read. ${PLAN_AGAIN}`,
    );
  }
  const header = PLAN_HEADER.exec(start);
  if (!header) fail("Not a plan file", `${name} is not a plan that Stemform saved. ${PLAN_AGAIN}`);
  if (Number(header[1]) !== FORMAT) {
    fail(
      "Plan file is from another version",
      `${name} has format ${header[1]}, and this version of Stemform reads format ${FORMAT}. ${PLAN_AGAIN}`,
    );
  }
  try {
    const saved = unpack(JSON.parse(gunzipSync(bytes.subarray(header[0].length)).toString())) as SavedPlan;
    if (!Array.isArray(saved.plan.resources) || !(saved.files instanceof Map)) throw new Error("parts are missing");
    return saved;
  } catch (cause) {
    return fail("Damaged plan file", `${name} cannot be read (${messageOf(cause)}). ${PLAN_AGAIN}`);
  }
}

/** Whether the bytes are some tool's saved plan, and so not a state. */
export function isPlanFile(bytes: Uint8Array): boolean {
  const start = startOf(bytes);
  return start.startsWith(ZIP_SIGNATURE) || PLAN_HEADER.test(start);
}

/** A writer's state may be a live view, whose fields are not its own properties. */
function snapshot({ lineage, serial, instances, outputs, checks, unknownKeys }: State): State {
  return { lineage, serial, instances: new Map(instances), outputs, checks, unknownKeys };
}
