# Installers for scripts/test and .ci/run. Each does nothing the second time.
# What is not a system package goes under $TOOLS, which git ignores.
TOOLS=${PINZA_TOOLS:-$PWD/.tools}
mkdir -p "$TOOLS"

apt_install() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  local root=
  [ "$(id -u)" = 0 ] || root=sudo
  $root apt-get update -qq
  $root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# once DIR PACKAGES COMMAND... runs the command unless those packages went into DIR before.
once() {
  local mark
  mark="$1/.installed-$(cksum <<<"$2" | cut -d' ' -f1)"
  [ -f "$mark" ] || { "${@:3}" && touch "$mark"; }
}

conda_install() {
  local verb=install
  [ -d "$1/conda-meta" ] || verb=create
  once "$1" "${*:2}" micromamba "$verb" -y -q -p "$1" -c conda-forge "${@:2}"
}

pip_install() {
  [ -x "$1/bin/pip" ] || python3 -m venv "$1"
  once "$1" "${*:2}" "$1/bin/pip" install -q --disable-pip-version-check "${@:2}"
}

npm_install() {
  command -v npm >/dev/null || { conda_install "$TOOLS/node" nodejs && export PATH="$TOOLS/node/bin:$PATH"; }
  mkdir -p "$TOOLS/npm"
  once "$TOOLS/npm" "$*" npm install --silent --no-audit --no-fund --prefix "$TOOLS/npm" "$@"
}
