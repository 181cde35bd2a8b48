export type Environment = Readonly<Record<string, string | undefined>>;

/** Where a command runs. Both folders are absolute. */
export interface Place {
  readonly workingDirectory: string;
  readonly dataDirectory: string;
  readonly environment: Environment;
}

export interface Reporter {
  line(text: string): void;
  /** Called often during a download. `total` is undefined when the server does not say. */
  progress(what: string, received: number, total: number | undefined): void;
}

const GO_NAMES: Readonly<Record<string, string>> = {
  win32: "windows",
  sunos: "solaris",
  x64: "amd64",
  ia32: "386",
  ppc64: "ppc64le",
};

export const OS = GO_NAMES[process.platform] ?? process.platform;
export const ARCHITECTURE = GO_NAMES[process.arch] ?? process.arch;
export const PLATFORM = `${OS}_${ARCHITECTURE}`;
