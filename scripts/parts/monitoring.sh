# The tools that judge our service units and our metrics. promtool is taken out
# of its package, since installing that would start a Prometheus server.
apt_install systemd util-linux
if [ ! -x "$TOOLS/promtool/usr/bin/promtool" ]; then
  mkdir -p "$TOOLS/promtool"
  (cd "$TOOLS/promtool" && { apt-get download -qq promtool || apt-get download -qq prometheus; } && dpkg -x ./*.deb . && rm ./*.deb)
fi
export PINZA_TEST_PROMTOOL="$TOOLS/promtool/usr/bin/promtool"
export PINZA_TEST_SYSTEMD_ANALYZE=systemd-analyze
