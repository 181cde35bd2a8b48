import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { newAuthority } from "../rig/authority.ts";
import { needsSeparateHosts, separateHost } from "../rig/separate-host.ts";
import { needs } from "../rig/tools.ts";
import { Site } from "./site.ts";

const check = (name: string, body: string) => `verify "${name}" {\ntimeout = "0s"\n${body}\n}\n`;

needsSeparateHosts("busybox")("a probe with on", () => {
  test.each([
    ["Stemform's own client", ""],
    ["OpenSSH's client", "KexAlgorithms sntrup761x25519-sha512@openssh.com"],
  ])("reaches a port behind a bastion through %s", async (_, setting) => {
    const bastion = await separateHost({ bastion: true });
    const host = await separateHost({ behind: bastion, sshd: [setting] });
    host.sh(`echo ready > /srv/health; busybox httpd -p ${host.address}:8080 -h /srv </dev/null >/dev/null 2>&1`);
    const http = (port: number) => `http {\nurl = "http://${host.address}:${port}/health"\nbody_matches = "ready"\n}`;
    const tcp = (port: number) => `tcp {\nhost = "${host.address}"\nport = ${port}\n}`;
    const on = "on = terraform_data.host\n";
    const site = new Site(
      `resource "terraform_data" "host" {\n${host.connection()}\n}\n` +
        check("http", on + http(8080)) +
        check("tcp", on + tcp(8080)) +
        check("closed_http", on + http(8081)) +
        check("closed_tcp", on + tcp(8081)) +
        check("from_here", http(8080)),
    );
    const { verified, stderr } = await site.tryApply();
    expect(verified.sort()).toEqual(["verify.http", "verify.tcp"]);
    expect(stderr).toContain(
      `verify.closed_tcp failed on ${host.address}:8081, dialled from ${host.address}:${host.port}`,
    );
  });
});

needs("openssl")("an http probe", () => {
  test("trusts ca_cert_pem, shows a client certificate and sends its headers", async () => {
    const [authority, other] = [await newAuthority(), await newAuthority()];
    const site = new Site("", { "cert.pem": authority.server.cert, "key.pem": authority.server.key });
    const options = { ...authority.server, ca: readFileSync(authority.file), requestCert: true };
    const server = createServer(options, ({ headers }, response) => response.end(`token ${headers["x-token"]}`));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const http = (ca: string, more: string) => `http {
      url          = "https://127.0.0.1:${(server.address() as AddressInfo).port}/"
      ca_cert_pem  = file("${ca}")
      headers      = { X-Token = "abc" }
      body_matches = "token abc"
      ${more}
    }`;
    const identity = 'client_cert_pem = file("cert.pem")\nclient_key_pem = file("key.pem")';
    site.write({
      "main.tf":
        check("known", http(authority.file, identity)) +
        check("anonymous", http(authority.file, "")) +
        check("stranger", http(other.file, identity)),
    });
    const { verified, stderr } = await site.tryApply();
    expect(verified).toEqual(["verify.known"]);
    expect(stderr.replace(/\s+/g, " ")).toContain("Its authority is not the one in ca_cert_pem");
  });
});

test.each([
  ['ca_cert_pem = "ca.pem"', "use file()"],
  ['client_cert_pem = "-----BEGIN CERTIFICATE-----"', "go together"],
  ['headers = { "X Token" = "a" }', "no spaces or colons"],
  ['headers = { X-Token = "a\\n" }', "trimspace()"],
])("validate refuses %s", async (argument, message) => {
  const site = new Site(check("x", `http {\nurl = "https://127.0.0.1/"\n${argument}\n}`));
  expect((await site.run("validate")).stderr.replace(/\s+/g, " ")).toContain(message);
});
