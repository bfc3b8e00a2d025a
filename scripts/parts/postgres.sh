# PostgreSQL, of which each test that needs it starts a cluster of its own.
compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || apt_install postgresql
PINZA_TEST_POSTGRES_BIN=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
export PINZA_TEST_POSTGRES_BIN
