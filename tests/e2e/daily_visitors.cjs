// The daily-visitor workflow through node-redis. Reads its job as JSON, and prints what it found.
const { readFileSync } = require("node:fs");
const redis = require("redis");

/** Version 5 changed how a reply is asked for as bytes. */
function dump(client, key) {
  return redis.RESP_TYPES
    ? client.withTypeMapping({ [redis.RESP_TYPES.BLOB_STRING]: Buffer }).dump(key)
    : client.dump(redis.commandOptions({ returnBuffers: true }), key);
}

async function main() {
  const { port, password, days } = JSON.parse(readFileSync(0, "utf8"));
  const socket = { host: "127.0.0.1", port };
  const client = redis.createClient({ socket, password, database: 2, name: "tracker" });
  await client.connect();

  for (const [key, visitors] of Object.entries(days)) {
    await Promise.all(visitors.map((visitor) => client.pfAdd(key, visitor)));
    await client.multi().pfAdd(key, visitors).expire(key, 86400).exec();
  }
  const week = Object.keys(days);
  await client.pfMerge("week", week);
  await client.sendCommand(["RESTORE", "copy", "0", await dump(client, "week")]);
  const found = {
    union: await client.pfCount(week),
    restored: await client.pfCount("copy"),
    expires: (await client.ttl(week[0])) > 86000,
  };
  console.log(JSON.stringify(found));
  await client.quit();
}

main();
