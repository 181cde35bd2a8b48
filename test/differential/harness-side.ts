import { type Environment, type Files, Project, type Result, variableFlags } from "../rig/project.ts";
import {
  type Document,
  IdMask,
  normalisePlan,
  normaliseShown,
  normaliseState,
  readDocument,
} from "./harness-normalise.ts";

export type Oracle = "tofu" | "terraform";

/** By default a step saves a plan and applies it. */
export interface Step {
  /** Written first; null deletes. */
  files?: Files;
  vars?: Record<string, unknown>;
  flags?: string[];
  env?: Environment;
  /** Where init finds plugins, in place of the real ones. */
  plugins?: string;
  /** "plan" stops after saving the plan; "saved" applies the one saved before; "direct" applies with no plan file. */
  mode?: "plan" | "saved" | "direct";
  /** Any other command, in place of plan and apply. What it prints is compared if it has `-json`. */
  command?: string[];
  /** Changes the parsed state file behind the tool's back. */
  tamper?: (state: Document) => void;
  /** Each tool goes on from the other's state file. */
  swap?: boolean;
  /** Side effects must come in the same order, not only be the same. For steps whose graph is a chain. */
  ordered?: boolean;
  /** What the stock tool is expected to do. These guard the case itself against testing nothing. */
  fails?: "plan" | "apply" | "command" | "maybe";
  empty?: boolean;
  /** Text that both tools must print, and text that neither may print or store. */
  says?: string[];
  hides?: string[];
}

/** What is compared. */
export interface Observed {
  verdict: "ok" | "plan" | "apply" | "command";
  empty?: boolean;
  plan?: Document;
  printed?: Document;
  state?: Document;
  /** The operations in the order of their completion, then the lines that provisioners added to `effects.log`. */
  operations?: string[];
  effects?: string[];
}

const STATE = "terraform.tfstate";
const EFFECTS = "effects.log";
const PLAN = "saved.tfplan";
/** A Go program that runs for a moment is faster without its collector. */
const SHORT_LIVED = { GOGC: "off" };
const COMPLETED = /^(.+?)( \(deposed object \w+\))?: (Creation|Modifications|Destruction) complete after /gm;

/** One tool in a folder of its own. */
export class Side {
  readonly project = new Project();
  /** All that the last step printed. */
  transcript = "";
  private ids = new IdMask();
  private needsInit = false;

  constructor(
    readonly tool: Oracle | "stemform",
    readonly oracle: Oracle,
  ) {}

  get stateText() {
    return this.project.exists(STATE) ? this.project.read(STATE) : "";
  }

  adopt(stateText: string) {
    this.project.write({ [STATE]: stateText });
    this.ids = new IdMask();
  }

  async take(step: Step): Promise<Observed> {
    this.transcript = "";
    this.project.write({ ...step.files, [EFFECTS]: "" });
    if (step.tamper) {
      const state = this.project.state();
      step.tamper(state);
      this.project.write({ [STATE]: JSON.stringify(state) });
    }
    const observed = (await this.initialise(step)) ? await this.perform(step) : ({ verdict: "plan" } as Observed);
    observed.state = normaliseState(this.stateText ? readDocument(this.stateText) : undefined);
    const inOrder = (lines: string[]) => (step.ordered ? lines : lines.toSorted());
    // Stemform reports an object as created before its provisioners run, so only successes are comparable.
    const completed = observed.verdict === "ok" ? [...this.transcript.matchAll(COMPLETED)] : [];
    observed.operations = inOrder([...new Set(completed.map((match) => `${match[3]} ${match[1]}`))]);
    observed.effects = inOrder(this.project.read(EFFECTS).split("\n").filter(Boolean));
    return this.ids.apply(observed);
  }

  /** Only modules, plugins and backends need it, and it is a quarter of a step's time. */
  private async initialise({ files = {}, env, swap, plugins }: Step) {
    const texts = Object.values(files).map(String);
    this.needsInit ||= texts.some((text) =>
      /\bmodule"?[ :]+[{"]|\b(?:resource|data|ephemeral) "(?!terraform_)|\bbackend "/.test(text),
    );
    if (!this.needsInit || (texts.length === 0 && !swap)) return true;
    return (await this.run(["init", "-input=false", ...(plugins ? [`-plugin-dir=${plugins}`] : [])], env)).code === 0;
  }

  private async perform({ command, mode, vars = {}, flags = [], env, fails }: Step): Promise<Observed> {
    // Where the stock tool is expected to refuse, Stemform is asked to refuse too, and not to defer.
    const strict = this.tool === "stemform" && fails === "plan" ? ["-defer=false"] : [];
    const options = [...variableFlags(vars), ...flags, ...strict];
    if (command) {
      const { code, stdout } = await this.run(command, env);
      const printed = code === 0 && command.includes("-json") ? normaliseShown(readDocument(stdout)) : undefined;
      return { verdict: code === 0 ? "ok" : "command", printed };
    }
    if (mode === "direct" || mode === "saved") {
      const args = mode === "saved" ? [...options, PLAN] : ["-auto-approve", ...options];
      return { verdict: (await this.run(["apply", "-input=false", ...args], env)).code === 0 ? "ok" : "apply" };
    }
    const planned = await this.run(["plan", "-input=false", "-detailed-exitcode", `-out=${PLAN}`, ...options], env);
    if (planned.code !== 0 && planned.code !== 2) return { verdict: "plan" };
    const { transcript } = this;
    const shown = await this.run(["show", "-json", PLAN], env);
    if (shown.code !== 0) throw new Error(`${this.tool} cannot show its own plan:\n${this.transcript}`);
    this.transcript = transcript;
    const observed = { empty: planned.code === 0, plan: normalisePlan(readDocument(shown.stdout), this.oracle) };
    if (mode === "plan") return { verdict: "ok", ...observed };
    const applied = await this.run(["apply", "-input=false", PLAN], env);
    return { verdict: applied.code === 0 ? "ok" : "apply", ...observed };
  }

  private async run(words: string[], env: Environment | undefined): Promise<Result> {
    const at = words[0] === "state" || words[0] === "workspace" ? 2 : 1;
    const args = words.toSpliced(at, 0, "-no-color");
    const result = await (this.tool === "stemform"
      ? this.project.run(args, { env })
      : this.project.stock(this.tool, args, { env: { ...env, ...SHORT_LIVED } }));
    this.transcript += result.stdout + result.stderr;
    return result;
  }
}
