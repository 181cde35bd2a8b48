import { readdirSync, readFileSync } from "node:fs";
import type { Moto } from "../rig/moto.ts";
import { type Files, project } from "../rig/project.ts";

/** An image that moto knows. */
export const AMI = "ami-12c6146b";

/** moto accepts this range for a VPC, and then gives instances addresses on which the tests can listen. */
export const LOOPBACK_NETWORK = "127.21.0.0/16";

const SETTINGS = `provider "aws" {
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  s3_use_path_style           = true
}
`;

/** The configuration files of a folder under examples/. */
export function example(name: string) {
  const folder = new URL(`../../examples/${name}/`, import.meta.url);
  const names = readdirSync(folder).filter((file) => file.endsWith(".tf"));
  return Object.fromEntries(names.map((file) => [file, readFileSync(new URL(file, folder), "utf8")]));
}

/** A project whose AWS provider talks to moto alone. */
export async function projectOn(moto: Moto, files: Files) {
  const configured = Object.values(files).some((text) => String(text).includes('provider "aws"'));
  const created = await project({ ...files, [configured ? "moto_override.tf" : "moto.tf"]: SETTINGS });
  // Some services put a prefix before the endpoint's host name. As the proxy, moto gets those requests too.
  const proxies = { HTTP_PROXY: moto.url, HTTPS_PROXY: moto.url, NO_PROXY: undefined, no_proxy: undefined };
  Object.assign(created.env, moto.env, proxies);
  return created;
}

/** Calls moto's EC2 API behind the tools' backs, and gives the XML. */
export async function ec2(moto: Moto, action: string, parameters: Record<string, string> = {}) {
  const response = await fetch(moto.url, {
    method: "POST",
    headers: { authorization: "AWS4-HMAC-SHA256 Credential=fake/20200101/us-east-1/ec2/aws4_request, Signature=x" },
    body: new URLSearchParams({ Action: action, Version: "2016-11-15", ...parameters }),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${action} failed: ${text}`);
  return text;
}
