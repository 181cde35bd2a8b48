// A program written against release 0.1.0. It names every type and field that the release gave, and must keep compiling.
import type * as stemform from "../../src/index.ts";

type Has<T, Fields extends keyof T> = Pick<T, Fields>;
type Event<Kind extends stemform.EngineEvent["kind"]> = Extract<stemform.EngineEvent, { kind: Kind }>;

export type Fields = [
  Has<stemform.Options, "directory" | "originalDirectory" | "environment" | "variables" | "variableFlags">,
  Has<stemform.Options, "askVariable" | "statePath" | "stateOutPath" | "backupPath" | "lock" | "lockTimeoutMs">,
  Has<stemform.Options, "parallelism" | "runParallelism" | "showSensitive" | "acceptHostKeys" | "signal" | "onEvent">,
  Has<stemform.PlanningOptions, "mode" | "refresh" | "targets" | "excludes" | "replace" | "resume" | "rollout">,
  Has<stemform.ApplyOptions, "planFile" | "approve" | keyof stemform.PlanningOptions>,
  Has<stemform.ValidateResult, "ok" | "diagnostics">,
  Has<stemform.PlanResult, "ok" | "diagnostics" | "plan" | "hasChanges" | "schemas">,
  Has<stemform.ApplyResult, "ok" | "status" | "diagnostics" | "plan" | "outputs" | "record">,
  Has<
    stemform.VerifyResult["checks"][0],
    "address" | "block" | "status" | "host" | "problem" | "durationMs" | "output"
  >,
  Has<stemform.Diagnostic, "severity" | "summary" | "detail" | "range" | "address" | "values">,
  Has<stemform.InstanceAddress, "module" | "mode" | "type" | "name" | "key">,
  Has<stemform.Step, "id" | "kind" | "address" | "deposed" | "why" | "quiet" | "batch">,
  Has<Event<"graph">, "nodes" | "rollouts">,
  Has<Event<"start">, "step" | "objectId">,
  Has<Event<"host">, "step" | "host" | "provisioner">,
  Has<Event<"status">, "step" | "text">,
  Has<Event<"output">, "step" | "stream" | "lines">,
  Has<Event<"finish">, "step" | "result" | "objectId" | "problem">,
  Has<Event<"batch">, "rollout" | "index" | "count" | "members">,
  Has<Event<"notice">, "text">,
  Has<stemform.Plan, "options" | "timestamp" | "variables" | "previousState" | "priorState" | "resources" | "runs">,
  Has<stemform.Plan, "sources" | "verifications" | "outputs" | "drift" | "relevantAttributes" | "checks" | "rollouts">,
  Has<stemform.Plan, "notes" | "errored">,
  Has<stemform.Plan["priorState"], "lineage" | "serial" | "instances" | "outputs" | "checks">,
  Has<stemform.Plan["rollouts"][0], "name" | "gates" | "maxFailures" | "ahead" | "batches">,
  Has<stemform.ResourceChange, "address" | "previousAddress" | "deposed" | "provider" | "action" | "reason">,
  Has<stemform.ResourceChange, "createBeforeDestroy" | "keepOld" | "before" | "after" | "replacePaths" | "importing">,
  Has<stemform.ResourceChange, "private" | "beforePrivate" | "beforeIdentity" | "afterIdentity">,
  Has<stemform.ResourceChange, "resumeFrom" | "resumable">,
  Has<stemform.RunChange, "address" | "previousAddress" | "deposed" | "type" | "action" | "reason" | "inputs">,
  Has<stemform.RunChange, "undoes" | "object" | "previousObject" | "objectGone" | "host" | "before" | "after">,
  Has<stemform.Value, "kind" | "type" | "marks" | "deepMarks" | "whollyKnown">,
];

export async function deploy(library: typeof stemform, report: (text: string) => void): Promise<stemform.PlainValue> {
  const options: stemform.PlanningOptions = {
    directory: "infra",
    variables: { nodes: 5, id: 9007199254740993n },
    variableFlags: [{ kind: "file", path: "production.tfvars" }],
    askVariable: async ({ name, description, sensitive }) => (sensitive ? undefined : (description ?? name)),
    mode: "normal",
    onEvent(event) {
      if (event.kind === "finish" && event.result === "failed") report(library.formatAddress(event.step.address));
    },
  };
  const planned = await library.plan({ ...options, out: "saved" });
  report(`${library.VERSION} ${library.formatPlan(planned)}`);
  const result = await library.apply({
    ...options,
    approve: ({ plan }) =>
      !plan?.resources.some(({ action }) => action === "delete" || action === "replace") &&
      !plan?.runs.some(
        ({ action, reason, object }) => action === "undo" && reason?.kind === "key-gone" && object?.at(0),
      ),
  });
  const checked = await library.verify({ directory: "infra", targets: ["verify.up"] });
  const diagnostics = [...(await library.validate(options)).diagnostics, ...result.diagnostics, ...checked.diagnostics];
  for (const { range } of diagnostics)
    if (range) report(range.file.name + range.file.text.slice(range.start, range.end));
  report(library.formatDiagnostics([...diagnostics, { severity: "warning", summary: "Our own", detail: "" }]));
  const url = result.outputs.get("url");
  return url && !url.sensitive ? library.toPlain(url.value) : null;
}
