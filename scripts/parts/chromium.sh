# A real browser, and the checker of accessibility that runs in it.
apt_install chromium
PINZA_TEST_CHROMIUM=$(command -v chromium)
export PINZA_TEST_CHROMIUM
npm_install axe-core@4.14.1
export PINZA_TEST_AXE="$TOOLS/npm/node_modules/axe-core/axe.min.js"
