import { type CliConfig, readCliConfig } from "./cli-config.ts";
import type { Services } from "./network/services.ts";
import type { Place, Reporter } from "./place.ts";

/** What installing modules and installing providers share. */
export interface Installer {
  readonly place: Place;
  readonly config: CliConfig;
  readonly reporter: Reporter;
  /** Loads the network code on first use. */
  services(): Promise<Services>;
}

export function createInstaller(place: Place, reporter: Reporter): Installer {
  const config = readCliConfig(place);
  let services: Promise<Services> | undefined;
  return {
    place,
    config,
    reporter,
    services() {
      services ??= import("./network/services.ts").then(({ Services }) => new Services(config, place.environment));
      return services;
    },
  };
}
