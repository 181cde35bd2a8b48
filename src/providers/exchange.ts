import { messageOf } from "../diagnostics/diagnostic.ts";
import type { ProviderProblem, Reply } from "../engine/ports/provider.ts";
import { type Connection, PluginFailure } from "./process/connection.ts";
import type { Call } from "./protocol/calls.ts";
import type { Decoded, Draft } from "./protocol/codec.ts";
import { unpackProblem } from "./protocol/conversion.ts";
import type { Problem } from "./protocol/messages.ts";

interface CommonFields {
  readonly problems?: readonly Decoded<typeof Problem>[];
  readonly deferred?: Uint8Array | undefined;
}

const SUMMARIES: Record<PluginFailure["kind"], string> = {
  start: "Provider plugin did not start",
  crash: "Provider plugin crashed",
  unimplemented: "Unsupported plugin method",
  call: "Plugin error",
};

export function describeFailure(name: string, cause: unknown): ProviderProblem {
  const [summary, statement] =
    cause instanceof PluginFailure
      ? [SUMMARIES[cause.kind], cause.message]
      : ["Plugin error", `could not be used: ${messageOf(cause)}`];
  return { severity: "error", summary, detail: `The plugin for ${name} ${statement}` };
}

/** One call. It never rejects: a failure of any kind gives `fallback` and a problem. */
export async function exchange<Request, Response, Result>(
  { name, connection }: { readonly name: string; readonly connection: Connection },
  call: Call<Request, Response>,
  request: () => Draft<Request>,
  read: (response: Response) => Result,
  fallback: Result,
): Promise<Reply & Result> {
  let problems: ProviderProblem[] = [];
  try {
    const draft = request();
    const { type } = draft as { readonly type?: string };
    const response = call.response.decode(await connection.send(call, call.request.encode(draft), type));
    const common = response as CommonFields;
    problems = common.problems?.map(unpackProblem) ?? [];
    if (common.deferred) throw new PluginFailure("call", "put a change off until later, which is not supported.");
    return { ...read(response), problems };
  } catch (cause) {
    return { ...fallback, problems: [...problems, describeFailure(name, cause)] };
  }
}
