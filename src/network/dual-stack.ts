import * as net from "node:net";

/** Enough for a slow link that also loses its first packet. */
const ATTEMPT_MS = 2500;

/**
 * Node tries a name's addresses in turn, and gives up each but the last after 250 ms. A distant IPv4 server is then
 * dropped for an IPv6 address that has no route. The limit belongs to the process, which is how it reaches the sockets
 * that libraries open.
 */
export function allowSlowConnections(): void {
  net.setDefaultAutoSelectFamilyAttemptTimeout(Math.max(ATTEMPT_MS, net.getDefaultAutoSelectFamilyAttemptTimeout()));
}
