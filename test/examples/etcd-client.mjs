// A client of the etcd example, which the test starts in the fleet's network. It follows the cluster's members, writes
// all the time, and watches for a quorum. It takes the credentials and a first endpoint as a message, and then
// answers the messages "report" and "quorum".
import { once } from "node:events";
import { Agent, request } from "node:https";
import { connect } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const [{ tls, endpoint }] = await once(process, "message");
process.on("disconnect", () => process.exit());
const agent = new Agent({ keepAlive: true, ...tls });
const encode = (text) => Buffer.from(text).toString("base64");

let endpoints = [endpoint];
let known = (await call("cluster/member/list", {})).members;
const acknowledged = [];
const withoutQuorum = [];

/** Asks one member after another. Undefined if none answers. */
async function attempt(path, body) {
  for (const url of endpoints) {
    try {
      const asking = request(`${url}/v3/${path}`, { method: "POST", agent, signal: AbortSignal.timeout(3000) });
      const [response] = await once(asking.on("error", () => {}).end(JSON.stringify(body)), "response");
      const answer = await json(response);
      if (response.statusCode === 200) return answer;
    } catch {
      // That member is away.
    }
  }
}

async function call(path, body) {
  for (; ; await sleep(50)) {
    const answer = await attempt(path, body);
    if (answer) return answer;
  }
}

/** While no member answers, they are those that were last seen. */
async function listMembers() {
  known = (await attempt("cluster/member/list", {}))?.members ?? known;
  endpoints = known.flatMap((member) => member.clientURLs ?? []);
  return known.map(({ name, peerURLs }) => ({ name, address: new URL(peerURLs[0]).hostname }));
}

/** By its port, and not by how fast it answers, so that a busy machine changes nothing. */
function isUp({ address }) {
  const socket = connect(2380, address);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

async function write() {
  for (let number = 0; ; number++) {
    await call("kv/put", { key: encode(`w/${number}`), value: encode("x") });
    acknowledged.push(`w/${number}`);
    await sleep(100);
  }
}

async function watch() {
  for (; ; await sleep(200)) {
    const members = await listMembers();
    const up = (await Promise.all(members.map(isUp))).filter(Boolean).length;
    const isSame = async () => JSON.stringify(await listMembers()) === JSON.stringify(members);
    if (up <= members.length / 2 && (await isSame())) withoutQuorum.push(`${up} of ${members.length} up`);
  }
}

async function report() {
  const written = [...acknowledged];
  const { kvs = [] } = await call("kv/range", { key: encode("w/"), range_end: encode("w0"), keys_only: true });
  const stored = new Set(kvs.map(({ key }) => Buffer.from(key, "base64").toString()));
  const { leader } = await call("maintenance/status", {});
  return {
    written: written.length,
    lost: written.filter((key) => !stored.has(key)),
    withoutQuorum,
    members: (await listMembers()).map(({ name, address }) => `${name} ${address}`).sort(),
    leader: known.find(({ ID }) => ID === leader)?.name,
  };
}

process.on("message", async (asked) => process.send(asked === "quorum" ? withoutQuorum : await report())).send("ready");
await Promise.all([write(), watch()]);
