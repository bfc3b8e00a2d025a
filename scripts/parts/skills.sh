# ClawHub's own client, the second sandbox, and the programs that skills' scripts use.
apt_install bubblewrap curl git python3
npm_install clawhub@0.23.3
export PINZA_TEST_CLAWHUB="$TOOLS/npm/node_modules/clawhub/bin/clawdhub.js"
PINZA_TEST_NODE=$(command -v node)
export PINZA_TEST_NODE
