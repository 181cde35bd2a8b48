import type { Configuration } from "../../config/model.ts";
import type { Range } from "../../diagnostics/range.ts";
import type { FileAccess } from "../../language/function.ts";
import type { Value } from "../../values/value.ts";
import type { ProviderCatalog } from "../ports/provider.ts";
import type { Transport } from "../ports/transport.ts";
import type { Listener } from "./events.ts";
import type { Substitutes } from "./substitutes.ts";

/** A root variable's value before conversion, and where it was written if that was a file. */
export interface GivenVariable {
  readonly value: Value;
  readonly range?: Range | undefined;
  /** The file and line of a secret, which has no range because a message would show it. */
  readonly place?: string | undefined;
}

/** A host that a `connection` block describes. It holds no secrets. */
export interface InventoryHost {
  readonly address: string;
  /** Its resource, as `formatStatic` gives it. */
  readonly block: string;
  readonly type: "ssh" | "local";
  readonly host: string;
  readonly port: number | undefined;
  readonly user: string | undefined;
  readonly proxyCommand?: string | undefined;
  readonly bastion:
    | { readonly host: string; readonly port: number | undefined; readonly user: string | undefined }
    | undefined;
}

/** Everything that the engine is given from outside. */
export interface EngineContext {
  readonly configuration: Configuration;
  readonly variables: ReadonlyMap<string, GivenVariable>;
  readonly workspace: string;
  /** `path.cwd`: where the program was started, before any `-chdir`. */
  readonly originalDirectory: string;
  readonly files: FileAccess;
  readonly providers: ProviderCatalog;
  readonly transport: Transport;
  readonly listener: Listener;
  /** Aborting stops new work; what is under way is asked to stop, and its result is recorded. */
  readonly signal: AbortSignal;
  readonly parallelism: number;
  readonly runParallelism: number;
  readonly showSensitive: boolean;
  /** The modules in which what is deprecated gets a warning. */
  readonly deprecations?: "all" | "local" | "none" | undefined;
  /** Hosts, as "host" or "host:port", whose key may differ from the one on record. */
  readonly acceptHostKeys?: readonly string[] | undefined;
  /**
   * Called once in an apply, before its first local command. It makes `hosts` answer `stemform inventory` until
   * the apply ends, and resolves to the environment variables that lead a command there.
   */
  readonly serveInventory?: (hosts: () => Promise<readonly InventoryHost[]>) => Promise<ReadonlyMap<string, string>>;
  /** Set only in a test. */
  readonly substitutes?: Substitutes | undefined;
  /** Given a function that masks the secrets which the engine knows, for text that does not pass through it. */
  readonly shareMask?: ((mask: (text: string) => string) => void) | undefined;
}
