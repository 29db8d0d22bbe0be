// node http2_backend.js CERTIFICATE KEY COUNT: answers once COUNT requests are waiting.
// It prints its port, and then a line for each connection.
const { readFileSync } = require("node:fs");
const { createSecureServer } = require("node:http2");

const [certificate, key, count] = process.argv.slice(2);
const waiting = [];
const server = createSecureServer(
    { cert: readFileSync(certificate), key: readFileSync(key) },
    (_, response) => {
        waiting.push(response);
        if (waiting.length === Number(count)) waiting.forEach((each) => each.end('{"gold": 7}'));
    },
);
server.on("connection", () => console.log("connection"));
server.listen(0, "127.0.0.1", () => console.log(String(server.address().port)));
