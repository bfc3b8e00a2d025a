# The encoder's model: as published, as Pinza converts it, and as a GGUF for
# Ollama and llama.cpp to serve. And an emulator, for the arm64 kernels.
apt_install qemu-user
pip_install "$TOOLS/python" gguf huggingface_hub numpy
export PINZA_TEST_QEMU=qemu-aarch64
export PINZA_TEST_ENCODER_SOURCE="$TOOLS/encoder/source"
export PINZA_TEST_ENCODER_GGUF="$TOOLS/encoder/minilm.gguf"
export PINZA_TEST_ENCODER="$TOOLS/encoder/cache"
[ -f "$PINZA_TEST_ENCODER_GGUF" ] ||
  "$TOOLS/python/bin/python" scripts/parts/minilm_to_gguf.py "$PINZA_TEST_ENCODER_SOURCE" "$PINZA_TEST_ENCODER_GGUF"
# Afresh each time, since the conversion is under test.
rm -rf "$PINZA_TEST_ENCODER"
PINZA_CACHE_DIR="$PINZA_TEST_ENCODER" CGO_ENABLED=0 go run ./cmd/pinza models pull --from "$PINZA_TEST_ENCODER_SOURCE" >/dev/null
