import type { BlockConfig } from "../config/model.ts";
import type { Diagnostic, Diagnostics } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/range.ts";
import { Arguments } from "../engine/hosts/arguments.ts";
import type { ProviderProblem } from "../engine/ports/provider.ts";
import { attributeStep } from "../values/path.ts";
import type { Path, Value } from "../values/value.ts";

const NOWHERE: Range = { file: { name: "", text: "" }, start: 0, end: 0 };

/** For the code that looks for a failed command in the source, which a plugin never sees. */
export const NO_SOURCE: Pick<BlockConfig, "range" | "body"> = {
  range: NOWHERE,
  body: { syntax: "native", attributes: [], blocks: [], range: NOWHERE },
};

const paths = new WeakMap<Range, Path>();

/** Arguments from a plugin call. Each range stands for an argument's path, from which the tool finds file and line. */
export class PluginArguments extends Arguments {
  constructor(
    value: Value,
    private readonly reports: Diagnostics,
    private readonly steps: Path = [],
  ) {
    super(value, [], NOWHERE, reports, steps);
  }

  override range(name?: string): Range {
    const range = { ...NOWHERE };
    const path = name === undefined ? this.steps : [...this.steps, attributeStep(name)];
    if (path.length > 0) paths.set(range, path);
    return range;
  }

  protected override nested(value: Value, steps: Path): Arguments {
    return new PluginArguments(value, this.reports, [...this.steps, ...steps]);
  }
}

export function problemFrom({ severity, summary, detail, range }: Diagnostic): ProviderProblem {
  return { severity, summary, detail, path: range && paths.get(range) };
}

/** An empty address is most often a machine that has none, and must never be taken for this machine. */
export function checkHost(given: Arguments, name: string, host: Value): void {
  if (host.kind === "string" && host.value.trim() === "")
    given.refuse(name, "An address is empty. Does the machine have one of this kind?");
}
