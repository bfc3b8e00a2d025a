# A real browser.
apt_install chromium
PINZA_TEST_CHROMIUM=$(command -v chromium)
export PINZA_TEST_CHROMIUM
