import { loadSharedConfigFiles } from "@smithy/core/config";
import type { Settings } from "../settings.ts";

/** A section of the shared files. A setting under a heading reads as "s3.endpoint_url". */
export type Profile = Readonly<Record<string, string | undefined>>;

/** ~/.aws/config and ~/.aws/credentials, or what stands in for them. */
export interface SharedFiles {
  readonly paths: { readonly filepath: string; readonly configFilepath: string };
  /** The name of the profile in use, which need not exist. */
  readonly selected: string;
  section(name: string): Profile | undefined;
}

export async function readSharedFiles(settings: Settings): Promise<SharedFiles> {
  const credentials = settings.variable("AWS_SHARED_CREDENTIALS_FILE") ?? settings.text("shared_credentials_file");
  const config = settings.variable("AWS_SHARED_CONFIG_FILE", "AWS_CONFIG_FILE");
  const paths = {
    filepath: onePath(settings, "shared_credentials_files", credentials ?? "~/.aws/credentials"),
    configFilepath: onePath(settings, "shared_config_files", config ?? "~/.aws/config"),
  };
  const { configFile, credentialsFile } = await loadSharedConfigFiles({ ...paths, ignoreCache: true });
  return {
    paths,
    selected: settings.text("profile", "AWS_PROFILE", "AWS_DEFAULT_PROFILE") ?? "default",
    section: (name) => (configFile[name] || credentialsFile[name]) && { ...configFile[name], ...credentialsFile[name] },
  };
}

export function selectedProfile(files: SharedFiles): Profile {
  return files.section(files.selected) ?? {};
}

function onePath(settings: Settings, name: string, fallback: string): string {
  const [path = fallback, ...more] = settings.texts(name);
  if (more.length > 0) settings.invalid(name, "Stemform reads only one such file");
  return settings.localPath(path);
}
