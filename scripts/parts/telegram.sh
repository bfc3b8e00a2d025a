# A Telegram server that we did not write.
command -v npm >/dev/null || { conda_install "$TOOLS/node" nodejs && export PATH="$TOOLS/node/bin:$PATH"; }
mkdir -p "$TOOLS/npm"
once "$TOOLS/npm" telegram-test-api@4.2.1 npm install --silent --no-audit --no-fund --prefix "$TOOLS/npm" telegram-test-api@4.2.1
export PINZA_TEST_TELEGRAM_API="$TOOLS/npm/node_modules/telegram-test-api"
