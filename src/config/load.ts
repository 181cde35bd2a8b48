import { join, normalize } from "node:path";
import { type Diagnostics, error, hasErrors } from "../diagnostics/diagnostic.ts";
import { MAX_MODULE_CALLS, MAX_MODULE_DEPTH } from "../diagnostics/limits.ts";
import type { SourceFile } from "../diagnostics/range.ts";
import { checkTree } from "./checks/tree.ts";
import { loadModule } from "./load-module.ts";
import type { Configuration, Module, ModuleCall, ModuleTree } from "./model.ts";
import type { ConfigReader } from "./reader.ts";
import { NO_STATIC_INPUTS, type StaticInputs, Statics } from "./statics.ts";

export { loadModule };

export interface LoadOptions {
  readonly reader: ConfigReader;
  /** The folder in which a module that is not local was installed. */
  locate(callPath: string[], call: ModuleCall, parentDirectory: string): string | undefined;
  /** The folder that a local source stands for, given the one that it spells. Without it, no link is followed. */
  locateLocal?(callPath: string[], directory: string): string | undefined;
  /** Without it, a source, version or backend sees only the variables' defaults. */
  readonly statics?: StaticInputs | undefined;
}

/** Reads the root module and all that it calls. After errors the tree may lack modules, and must not be planned. */
export function loadConfiguration(options: LoadOptions, diagnostics: Diagnostics): Configuration {
  const problems: Diagnostics = [];
  const loader = new TreeLoader(options, problems);
  return checked(loader, loader.loadRoot("."), problems, diagnostics);
}

/** Reads the module of a test's `run` block as a root. `callerPath` is where it stands among the installed modules. */
export function loadAsRoot(
  options: LoadOptions,
  callerPath: readonly string[],
  call: ModuleCall,
  diagnostics: Diagnostics,
): Configuration | undefined {
  const problems: Diagnostics = [];
  const loader = new TreeLoader(options, problems, [...callerPath, call.name]);
  const root = loader.loadCalled(call);
  if (root) return checked(loader, root, problems, diagnostics);
  diagnostics.push(...problems);
  return undefined;
}

function checked(loader: TreeLoader, root: ModuleTree, problems: Diagnostics, diagnostics: Diagnostics): Configuration {
  if (!hasErrors(problems)) checkTree(root, problems);
  // A module that is called twice would otherwise report each of its faults twice.
  const seen = new Set<string>();
  for (const problem of problems) {
    const key = `${problem.range?.file.name}:${problem.range?.start}:${problem.summary}:${problem.detail}`;
    if (!seen.has(key)) diagnostics.push(problem);
    seen.add(key);
  }
  return { root, files: loader.files, moduleDirectories: loader.directories };
}

export function isLocalSource(source: string): boolean {
  return /^\.\.?[/\\]/.test(source);
}

/** Where a local source leads, before any link is followed. */
export function localDirectory(callerDirectory: string, source: string): string {
  return tidy(join(callerDirectory, source.replaceAll("\\", "/")));
}

class TreeLoader {
  readonly files = new Map<string, SourceFile>();
  readonly directories = new Map<string, string>();
  private readonly modules = new Map<string, Module>();
  private readonly reader: ConfigReader;
  private exhausted = false;

  constructor(
    private readonly options: LoadOptions,
    private readonly diagnostics: Diagnostics,
    private readonly installedAt: readonly string[] = [],
  ) {
    this.reader = {
      list: (directory) => options.reader.list(directory),
      read: (path, problems) => {
        const file = options.reader.read(path, problems);
        this.files.set(path, file);
        return file;
      },
    };
  }

  loadRoot(directory: string): ModuleTree {
    const statics = new Statics(this.moduleAt(directory), this.options.statics ?? NO_STATIC_INPUTS);
    return this.grow(statics, undefined, undefined);
  }

  loadCalled(call: ModuleCall): ModuleTree | undefined {
    const directory = this.directoryOf([], ".", call);
    return directory !== undefined && this.mayEnter([], call, directory) ? this.loadRoot(directory) : undefined;
  }

  private moduleAt(directory: string): Module {
    const module = this.modules.get(directory) ?? loadModule(directory, this.reader, this.diagnostics);
    this.modules.set(directory, module);
    return module;
  }

  private grow(statics: Statics, parent: ModuleTree | undefined, caller: ModuleCall | undefined): ModuleTree {
    const module = statics.resolve(this.diagnostics);
    const children = new Map<string, ModuleTree>();
    const path = parent && caller ? [...parent.path, caller.name] : [];
    const tree: ModuleTree = { path, module, parent, call: caller, children };
    this.directories.set(path.join("."), module.directory);
    for (const call of module.calls.values()) {
      const directory = this.exhausted ? undefined : this.directoryOf([...path, call.name], module.directory, call);
      if (directory === undefined || !this.mayEnter(path, call, directory)) continue;
      children.set(call.name, this.grow(statics.enter(call, this.moduleAt(directory)), tree, call));
    }
    return tree;
  }

  private directoryOf(path: readonly string[], callerDirectory: string, call: ModuleCall): string | undefined {
    const { name, source, version } = call;
    const callPath = [...this.installedAt, ...path];
    if (source === "") {
      return hasErrors(this.diagnostics)
        ? undefined
        : this.refuse(
            call,
            "Invalid module source address",
            'It is empty. Name a folder, as in "./network", or an address.',
          );
    }
    if (isLocalSource(source)) {
      const spelled = localDirectory(callerDirectory, source);
      if (version === undefined) return this.options.locateLocal?.(callPath, spelled) ?? spelled;
      return this.refuse(
        call,
        "Invalid version constraint",
        'Only a module from a registry has versions. Remove "version".',
      );
    }
    const installed = this.options.locate(callPath, call, callerDirectory);
    if (installed !== undefined) return tidy(normalize(installed));
    const nearby = /^[\w-]/.test(source) && this.reader.list(join(callerDirectory, source))?.length;
    const hint = nearby ? ` For the folder of that name, write source = "./${source}".` : "";
    const detail = `Module "${name}" is not installed, or its source or version has changed. Run "stemform init".${hint}`;
    return this.refuse(call, "Module not installed", detail);
  }

  private mayEnter(callerPath: readonly string[], call: ModuleCall, directory: string): boolean {
    if (!this.modules.has(directory) && !this.reader.list(directory)) {
      this.refuse(call, "Unreadable module directory", `${directory} does not exist or cannot be read.`);
      return false;
    }
    if (callerPath.length >= MAX_MODULE_DEPTH) {
      const detail = `Modules may be nested ${MAX_MODULE_DEPTH} deep at most. Does ${directory} call itself, directly or through others?`;
      this.refuse(call, "Modules nested too deeply", detail);
      this.exhausted = true;
    } else if (this.directories.size > MAX_MODULE_CALLS) {
      const detail = `A configuration may have ${MAX_MODULE_CALLS} module calls at most. Use count or for_each, or split it.`;
      this.refuse(call, "Too many module calls", detail);
      this.exhausted = true;
    }
    return !this.exhausted;
  }

  private refuse(call: ModuleCall, summary: string, detail: string): undefined {
    this.diagnostics.push(error(summary, detail, call.range));
    return undefined;
  }
}

function tidy(directory: string): string {
  return directory.replace(/(?<=.)\/$/, "");
}
