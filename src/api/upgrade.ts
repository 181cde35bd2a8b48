import { dirname, resolve } from "node:path";
import type { ProviderSource } from "../addresses/provider.ts";
import { followLinks } from "../config/links.ts";
import { isLocalSource, loadModule, localDirectory } from "../config/load.ts";
import type { Module } from "../config/model.ts";
import { diskReader } from "../config/reader.ts";
import { type UpgradeContext, upgradeSource } from "../config/upgrade.ts";
import { DiagnosticError, type Diagnostics, warning } from "../diagnostics/diagnostic.ts";
import type { SourceFile } from "../diagnostics/range.ts";
import type { ProviderCatalog, ProviderSchema } from "../engine/ports/provider.ts";
import { installedModules } from "../install/installed.ts";
import type { BlockSchema } from "../schema/schema.ts";
import type { Place } from "./place.ts";
import { openProviders } from "./providers.ts";

/** Upgrades files with the help of their modules, and of the schemas of whichever providers are installed. */
export class Upgrader {
  private readonly contexts = new Map<string, UpgradeContext>();
  private readonly modules = new Map<string, Module>();
  private readonly missing = new Set<string>();
  private catalog: (ProviderCatalog & { close(): Promise<void> }) | undefined;

  constructor(private readonly place: Place) {}

  /** A file that is not on disk is a module of its own. */
  async upgrade(file: SourceFile, onDisk: boolean, diagnostics: Diagnostics): Promise<string> {
    const directory = dirname(file.name);
    const module = onDisk
      ? this.moduleAt(directory)
      : loadModule(directory, { list: () => ["main.tf"], read: () => file }, []);
    const context = this.contexts.get(directory) ?? (await this.contextOf(module));
    this.contexts.set(directory, context);
    return upgradeSource(file, context, diagnostics);
  }

  async close(diagnostics: Diagnostics): Promise<void> {
    await this.catalog?.close();
    if (this.missing.size === 0) return;
    const detail = `Without ${[...this.missing].join(", ")}, only the common maps and lists could be recognised. Run "stemform init", then upgrade again.`;
    diagnostics.push(warning("Providers are not installed", detail));
  }

  /** Read once, so that a caller still sees the old forms of a module that was upgraded before it. */
  private moduleAt(spelled: string): Module {
    const { workingDirectory } = this.place;
    const directory = followLinks(resolve(workingDirectory, spelled), workingDirectory);
    const module = this.modules.get(directory) ?? loadModule(directory, diskReader(workingDirectory), []);
    this.modules.set(directory, module);
    return module;
  }

  private calledModule(caller: Module, name: string): Module | undefined {
    const call = caller.calls.get(name);
    if (!call) return undefined;
    const directory = isLocalSource(call.source)
      ? localDirectory(caller.directory, call.source)
      : installedModules(this.place.dataDirectory, this.place.workingDirectory)([name], call);
    return directory === undefined ? undefined : this.moduleAt(directory);
  }

  private async contextOf(module: Module): Promise<UpgradeContext> {
    const schemas = new Map<string, ProviderSchema | undefined>();
    for (const [name, { source }] of module.requirements) schemas.set(name, await this.schemaOf(source));
    const schemaOf = (name: string): BlockSchema | undefined => {
      const block = module.blocks.get(name);
      if (!block || !("provider" in block)) return schemas.get(name.replace(/^provider\./, ""))?.provider;
      return schemas.get(block.provider.name)?.resource(block.mode, block.type)?.block;
    };
    return { module, schemaOf, calledModule: (name) => this.calledModule(module, name) };
  }

  private async schemaOf(source: ProviderSource): Promise<ProviderSchema | undefined> {
    try {
      this.catalog ??= openProviders(this.place);
      return await this.catalog.schema(source);
    } catch (cause) {
      if (!(cause instanceof DiagnosticError)) throw cause;
      this.missing.add(`${source.namespace}/${source.type}`);
      return undefined;
    }
  }
}
