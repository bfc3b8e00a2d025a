# A Telegram server that we did not write.
npm_install telegram-test-api@4.2.1
export PINZA_TEST_TELEGRAM_API="$TOOLS/npm/node_modules/telegram-test-api"
