// Stands in for a database: like one, it answers only some time after it has been started.
import { createServer } from "node:http";

const [host, port] = process.argv.slice(2);
const server = createServer((_request, response) => response.end("ready\n"));
setTimeout(() => server.listen(Number(port), host), 500);
