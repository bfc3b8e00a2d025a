# Ollama, llama.cpp and a small model that can call tools. The tests start the servers.
conda_install "$TOOLS/ollama" 'ollama=*=cpu*'
conda_install "$TOOLS/llama.cpp" 'llama.cpp=*=cpu*'
pip_install "$TOOLS/python" gguf huggingface_hub numpy
[ -f "$TOOLS/granite.gguf" ] || "$TOOLS/python/bin/python" scripts/parts/granite_to_gguf.py "$TOOLS/granite.gguf"
export PINZA_TEST_MODEL="$TOOLS/granite.gguf"
export PINZA_TEST_OLLAMA_BIN="$TOOLS/ollama/bin/ollama"
export PINZA_TEST_LLAMA_BIN="$TOOLS/llama.cpp/bin/llama-server"
