# The official OpenAI client.
pip_install "$TOOLS/python" openai
export PINZA_TEST_PYTHON="$TOOLS/python/bin/python"
