# The reference MCP servers, the official ACP SDK, and acpx.
npm_install @modelcontextprotocol/server-everything@2026.8.31 @modelcontextprotocol/server-filesystem@2026.8.31 \
  @agentclientprotocol/sdk@2.12.1 acpx@0.19.1
export PINZA_TEST_NPM="$TOOLS/npm/node_modules"
