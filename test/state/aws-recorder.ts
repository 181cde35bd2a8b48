import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onLoopback } from "../rig/loopback.ts";

const LATER = "2999-01-01T00:00:00Z";

const keysNamed = (name: string) => ({
  AccessKeyId: name,
  SecretAccessKey: "secret",
  Token: "token",
  Expiration: LATER,
  Code: "Success",
});

/**
 * As much of AWS as reading a state takes, which records who asked. Keys are named for how they came about:
 * "ci-by-ALICE" is what STS gives to ALICE for the role "ci". A first path segment "at-NAME" names the endpoint.
 */
export async function startAwsRecorder() {
  /** "KEY" or "KEY at NAME", for each request to the bucket. */
  const signers: string[] = [];
  const server = createServer(async (request, response) => {
    const [, place, path = ""] = /^(?:\/at-(\w+))?(.*)/.exec(request.url ?? "") ?? [];
    const { authorization = "" } = request.headers;
    const signer = /Credential=([^/]+)/.exec(authorization)?.[1];
    const form = new URLSearchParams(await text(request));
    const action = form.get("Action");
    const json = (value: object, status = 200) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));

    if (path === "/container") return json(keysNamed(authorization ? `CONTAINER-${authorization}` : "CONTAINER"));
    if (path === "/latest/api/token") {
      return response.writeHead(200, { "x-aws-ec2-metadata-token-ttl-seconds": "300" }).end("session");
    }
    if (path.endsWith("/security-credentials/")) return response.end("machine");
    if (path.endsWith("/security-credentials/machine")) return json(keysNamed("INSTANCE"));
    if (path.startsWith("/latest/")) return json({ region: "us-east-1" });
    if (path.startsWith("/federation/credentials")) {
      const accessKeyId = `SSO-${request.headers["x-amz-sso_bearer_token"]}`;
      return json({ roleCredentials: { accessKeyId, secretAccessKey: "s", sessionToken: "t", expiration: 4e12 } });
    }
    if (request.headers["x-amz-target"]) return json({ __type: "AccessDeniedException", message: "not yours" }, 400);
    if (action) {
      const role = form.get("RoleArn")?.split("/")[1];
      if (role === "forbidden") {
        return response.writeHead(403).end("<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>");
      }
      const name = [role, "by", form.get("WebIdentityToken") ?? signer, form.get("ExternalId")]
        .filter(Boolean)
        .join("-");
      const keys = `<AccessKeyId>${name}</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>${LATER}</Expiration>`;
      return response.end(
        `<${action}Response><${action}Result><Credentials>${keys}</Credentials></${action}Result></${action}Response>`,
      );
    }
    signers.push(place ? `${signer} at ${place}` : `${signer}`);
    if (path.includes("list-type")) return response.end("<ListBucketResult/>");
    return response.writeHead(404).end("<Error><Code>NoSuchKey</Code></Error>");
  });
  // As the proxy, it stops and records whatever was meant for another host.
  server.on("connect", (request, socket) => {
    signers.push(`stray request for ${request.url}`);
    socket.destroy();
  });
  const { host, stop } = await onLoopback(server);
  return { url: `http://${host}`, host, signers, stop };
}

export type AwsRecorder = Awaited<ReturnType<typeof startAwsRecorder>>;
