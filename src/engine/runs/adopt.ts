import { messageOf } from "../../diagnostics/diagnostic.ts";
import type { FileFacts, Hook } from "../../state/run-record.ts";
import type { Connector } from "../hosts/hosts.ts";
import { sudoOf } from "../hosts/sudo.ts";
import { withLastLine } from "../hosts/transcript.ts";
import { sha256 } from "../model/hashing.ts";
import type { OperationContext } from "../model/operation-context.ts";
import type { Executing } from "../model/services.ts";
import { ConnectError } from "../ports/transport.ts";
import { probeRun, type RunJob } from "./run-job.ts";

export type AdoptionTry =
  | {
      readonly kind: "adopted";
      readonly output: ReadonlyMap<string, string>;
      /** The files that the run would have uploaded, as they are. */
      readonly files: readonly FileFacts[];
      /** The paths among them whose content is not the configuration's. */
      readonly unlike: readonly string[];
    }
  /** After "unanswered" nobody knows whether the run is in effect, so it must not execute. */
  | { readonly kind: "unmet" | "unanswered"; readonly problem: string };

/** Finds out whether a first run is in effect already. It changes nothing, and needs no configuration or state. */
export async function tryAdoption(
  session: Executing,
  hosts: Connector,
  job: Pick<RunJob, "spec" | "connection" | "machine" | "chooseForExpect">,
  expect: Hook,
  context: Pick<OperationContext, "step" | "localEnvironment">,
): Promise<AdoptionTry> {
  const { connection, machine, spec } = job;
  const sudo = sudoOf(spec.given);
  const tried = await probeRun(session, hosts, job, expect, context);
  if (tried.kind !== "holds") {
    const { kind, message, final } = tried.failure;
    // A probe cannot start before the run has made its user or its folder.
    const needsRun = kind === "setup" && !final && (expect.sudo !== sudo || expect.workingDirectory !== undefined);
    return { kind: needsRun ? "unmet" : tried.kind, problem: withLastLine(message, tried.lines) };
  }
  const uploads = spec.uploads.flatMap(({ destination: path, content }) =>
    "folder" in content ? [] : { path, sudo, digest: "bytes" in content ? sha256(content.bytes) : content.sha256 },
  );
  if (!connection || uploads.length === 0) return { kind: "adopted", output: tried.output, files: [], unlike: [] };
  const host = await hosts.connect(context.step, connection, { machine });
  const files = host instanceof ConnectError ? host.message : await host.inspect(uploads).catch(messageOf);
  if (typeof files === "string") return { kind: "unanswered", problem: session.secrets.mask(files) };
  const unlike = uploads.filter(({ digest }, index) => files[index]?.sha256 !== digest).map(({ path }) => path);
  return { kind: "adopted", output: tried.output, files, unlike };
}
