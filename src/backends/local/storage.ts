import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Settings } from "../settings.ts";
import { DEFAULT_WORKSPACE, type Storage } from "../store.ts";
import { FileStore } from "./file-store.ts";

const STATE_FILE = "terraform.tfstate";

/** The flags -state, -state-out and -backup. */
export interface PathFlags {
  readonly statePath?: string | undefined;
  readonly stateOutPath?: string | undefined;
  /** "-" for no backup. */
  readonly backupPath?: string | undefined;
}

export function localStorage(settings: Settings, workingDirectory: string, flags: PathFlags): Storage {
  const absolute = (path: string): string => resolve(workingDirectory, path);
  const workspaceFolder = absolute(settings.text("workspace_dir") ?? "terraform.tfstate.d");
  return {
    hasWorkspaces: true,
    store(workspace, { datedBackup }) {
      const usual =
        workspace === DEFAULT_WORKSPACE
          ? (settings.text("path") ?? STATE_FILE)
          : join(workspaceFolder, workspace, STATE_FILE);
      const source = absolute(flags.statePath || usual);
      const destination = absolute(flags.stateOutPath || source);
      const named = flags.backupPath && flags.backupPath !== "-" ? absolute(flags.backupPath) : undefined;
      const plain = flags.backupPath === "-" ? undefined : `${destination}.backup`;
      const backup = named ?? (datedBackup ? datedName(destination) : plain);
      return new FileStore({ source, destination, backup }, workingDirectory);
    },
    async workspaces() {
      const entries = existsSync(workspaceFolder) ? readdirSync(workspaceFolder, { withFileTypes: true }) : [];
      return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
    },
    reserveWorkspace(name) {
      mkdirSync(join(workspaceFolder, name), { recursive: true });
    },
    async deleteWorkspace(name) {
      rmSync(join(workspaceFolder, name), { recursive: true, force: true });
    },
  };
}

/** Two commands in one second each keep their backup. */
function datedName(path: string): string {
  let seconds = Math.floor(Date.now() / 1000);
  while (existsSync(`${path}.${seconds}.backup`)) seconds++;
  return `${path}.${seconds}.backup`;
}
