import { formatSource, type ProviderSource, providerId } from "../addresses/provider.ts";
import type { ProviderCatalog } from "../engine/ports/provider.ts";
import { builtinProvider, isBuiltin } from "./builtin/catalog.ts";
import type { ReadRemoteState } from "./builtin/remote-state.ts";
import type { Plugin } from "./plugin.ts";
import type { Environment } from "./process/handshake.ts";

export interface InstalledPlugin {
  readonly executable: string;
  /** Changes whenever the package does. Without one, nothing about the plugin is cached. */
  readonly fingerprint: string | undefined;
}

export interface CatalogOptions {
  readonly workingDirectory: string;
  readonly environment: Environment;
  readonly readRemoteState?: ReadRemoteState | undefined;
  /** Rejects with a DiagnosticError when the provider is not installed. */
  locate(source: ProviderSource): Promise<InstalledPlugin>;
  locked?(source: ProviderSource): ProviderSource | undefined;
}

/** Built-in providers and plugins behind one interface. The plugin client loads only when a plugin is needed. */
export function openCatalog(options: CatalogOptions): ProviderCatalog & { close(): Promise<void> } {
  const plugins = new Map<string, Promise<Plugin>>();

  async function load(source: ProviderSource): Promise<Plugin> {
    const { workingDirectory, environment } = options;
    const attached = (await import("./process/reattach.ts")).reattachedPlugins(environment).get(providerId(source));
    const { executable, fingerprint } = attached
      ? { executable: "", fingerprint: undefined }
      : await options.locate(source);
    const { Plugin } = await import("./plugin.ts");
    const name = formatSource(options.locked?.(source) ?? source);
    return new Plugin(name, { executable, attached, type: source.type, workingDirectory, environment }, fingerprint);
  }

  function plugin(source: ProviderSource): Promise<Plugin> {
    const loading = plugins.get(providerId(source)) ?? load(source);
    plugins.set(providerId(source), loading);
    return loading;
  }

  return {
    locked: (source) => options.locked?.(source),
    schema: async (source) => builtinProvider(source, options)?.schema ?? (await plugin(source)).schema(),
    start: async (source) => builtinProvider(source, options) ?? (await plugin(source)).start(),
    startAhead(source, count) {
      if (isBuiltin(source)) return;
      // `schema` and `start` report a failure.
      plugin(source).then(
        (loaded) => loaded.startAhead(count),
        () => {},
      );
    },
    async close() {
      await Promise.allSettled([...plugins.values()].map(async (loading) => (await loading).close()));
    },
  };
}
