// Starts telegram-test-api, prints its address, and talks to the bot there.
// Usage: node telegram_conversation.js PATH-OF-THE-PACKAGE
const TelegramServer = require(process.argv[2]);

async function main() {
  const server = new TelegramServer({ host: "127.0.0.1", storeTimeout: 600 });
  server.config.port = 0; // the constructor takes 0 for its default
  await server.start();
  server.config.apiURL = `http://127.0.0.1:${server.server.address().port}`;
  console.log(server.config.apiURL);

  const client = (options) => server.getClient("1:token", { timeout: 80_000, interval: 20, ...options });
  const owner = client({ userId: 111, chatId: 111 });
  const stranger = client({ userId: 333, chatId: 333 });
  const group = client({ userId: 111, chatId: -1001, type: "supergroup" });
  const hear = async (who) => {
    const { message } = (await who.getUpdates()).result[0];
    console.log(`${message.chat_id} ${message.parse_mode}: ${message.text}`);
  };

  await owner.sendMessage(owner.makeMessage("hello"));
  await hear(owner);
  await owner.sendCommand(owner.makeCommand("/whoami"));
  await hear(owner);
  await stranger.sendMessage(stranger.makeMessage("hello"));
  await hear(stranger);
  await group.sendMessage(group.makeMessage("chatter"));
  await group.sendMessage(group.makeMessage("@TestNameBot question"));
  await hear(group);
  await server.stop();
}

main().then(() => process.exit(0));
