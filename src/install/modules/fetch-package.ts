import { createReadStream, symlinkSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { type ArchiveFormat, unpackArchive } from "../archive.ts";
import { isDirectory } from "../files.ts";
import type { Installer } from "../installer.ts";
import { netrcAuthorization } from "../network/credentials.ts";
import type { Document } from "../network/http.ts";
import { hashFile } from "../providers/package-hash.ts";
import { cloneRepository } from "./git.ts";
import { joinSubdirectories, parseModuleSource, type RemoteSource } from "./source.ts";

const MOST_POINTERS = 10;
const EXTENSION = /\.(zip|tgz|tbz2|txz|tzst|tar(?:\.\w+)?)$/;
const FORMATS = new Map<string, ArchiveFormat>([
  ["zip", "zip"],
  ["tar", "tar"],
  ["tar.gz", "tar.gz"],
  ["tgz", "tar.gz"],
]);
const ALGORITHMS_BY_LENGTH: Readonly<Record<number, string>> = { 32: "md5", 40: "sha1", 64: "sha256", 128: "sha512" };

/** The source that a server points to. It may be relative to the page, but not a folder on this machine. */
export function pointedSource(location: string, { url }: Document): RemoteSource {
  const source = parseModuleSource(/^\.{0,2}\//.test(location) ? new URL(location, url).href : location);
  if (source.kind === "git" || source.kind === "http") return source;
  throw new Error(`${url.host} points to "${location}", which is not a git or HTTP address`);
}

/** Creates `directory` with the package in it. Resolves to the subdirectory that the source leads to. */
export async function fetchPackage(
  first: RemoteSource,
  directory: string,
  staging: string,
  installer: Installer,
): Promise<string> {
  let source = first;
  for (let pointers = 0; pointers < MOST_POINTERS; pointers++) {
    if (source.kind === "git") {
      await cloneRepository(source.address, directory, staging, installer.place.environment);
      return source.subdirectory;
    }
    const url = new URL(source.address);
    if (source.direct) {
      await fetchFromRegistry(url, source.direct.credentialsOf, directory, staging, installer);
      return source.subdirectory;
    }
    const extension = takeParameter(url, "archive") ?? EXTENSION.exec(url.pathname)?.[1];
    if (extension !== undefined) {
      await fetchArchive(url, extension, directory, staging, installer);
      return source.subdirectory;
    }
    if (source.kind === "file") {
      if (!isDirectory(fileURLToPath(url))) throw new Error(`there is no folder at ${fileURLToPath(url)}`);
      symlinkSync(fileURLToPath(url), directory, "junction");
      return source.subdirectory;
    }
    const next = await followPointer(url, installer);
    source = { ...next, subdirectory: joinSubdirectories(next.subdirectory, source.subdirectory) };
  }
  throw new Error("its pages point to one another without end");
}

/** Leaves the rest of the query exactly as it was, since it may be signed. */
function takeParameter(url: URL, name: string): string | undefined {
  const value = url.searchParams.get(name);
  if (value === null) return undefined;
  const parts = url.search.slice(1).split("&");
  url.search = parts.filter((part) => part.split("=")[0] !== name).join("&");
  return value;
}

async function fetchArchive(
  url: URL,
  extension: string,
  directory: string,
  staging: string,
  { place, reporter, services }: Installer,
): Promise<void> {
  const format = FORMATS.get(extension);
  if (!format) throw new Error(`${extension} archives are not supported. Use zip, tar or tar.gz`);
  const checksum = takeParameter(url, "checksum")?.replace(/^(md5|sha\d+):/, "");
  const algorithm = checksum && /^[0-9a-f]+$/i.test(checksum) ? ALGORITHMS_BY_LENGTH[checksum.length] : undefined;
  if (checksum !== undefined && !algorithm) throw new Error("checksum must be an MD5, SHA-1 or SHA-2 digest in hex");
  const archive = url.protocol === "file:" ? fileURLToPath(url) : join(staging, "archive");
  if (url.protocol !== "file:") {
    await (await services()).http.download(
      url,
      netrcAuthorization(url, place.environment),
      archive,
      (received, total) => reporter.progress(url.host + url.pathname, received, total),
    );
  }
  if (algorithm && (await hashFile(archive, algorithm)) !== checksum?.toLowerCase()) {
    throw new Error("the archive does not match the checksum in its address");
  }
  await unpackArchive(archive, format, directory);
}

/** The address says nothing of the format, so the first bytes do. */
async function fetchFromRegistry(
  url: URL,
  credentialsOf: string | undefined,
  directory: string,
  staging: string,
  installer: Installer,
): Promise<void> {
  const services = await installer.services();
  const archive = join(staging, "archive");
  await services.http.download(
    url,
    credentialsOf && services.authorization(credentialsOf),
    archive,
    (received, total) => installer.reporter.progress(url.host + url.pathname, received, total),
  );
  const start = (await buffer(createReadStream(archive, { end: 1 }))).toString("hex");
  await unpackArchive(archive, start === "504b" ? "zip" : start === "1f8b" ? "tar.gz" : "tar", directory);
}

async function followPointer(url: URL, { place, services }: Installer): Promise<RemoteSource> {
  url.search = `${url.search}${url.search ? "&" : ""}terraform-get=1`;
  const page = await (await services()).http.read(url, netrcAuthorization(url, place.environment));
  const tag = /<meta\s[^>]*name=["']terraform-get["'][^>]*>/i.exec(page.body.toString())?.[0] ?? "";
  const content = /content=(["'])(.*?)\1/i.exec(tag)?.[2]?.replaceAll("&amp;", "&");
  const location = page.headers["x-terraform-get"] ?? content;
  if (typeof location === "string") return pointedSource(location, page);
  throw new Error('the page names no module. For an archive add "?archive=zip"; for a repository start with "git::"');
}
