# A ChromaDB server, in an environment of its own: it pins many packages.
pip_install "$TOOLS/chroma" chromadb
export PINZA_TEST_CHROMA_BIN="$TOOLS/chroma/bin/chroma"
