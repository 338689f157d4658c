// Serves an empty registry on a free port of loopback, and prints the port. It has no uplink, and every package needs a login.
const { runServer } = require("verdaccio");

runServer({
  self_path: __dirname,
  storage: `${__dirname}/storage`,
  auth: { htpasswd: { file: `${__dirname}/htpasswd` } },
  packages: { "**": { access: "$authenticated", publish: "$authenticated" } },
  web: { enable: false },
  log: { type: "stderr", level: "fatal" },
}).then((server) => server.listen(0, "127.0.0.1", () => console.log(server.address().port)));
