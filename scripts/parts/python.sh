# The official clients of OpenAI, Anthropic and Google.
pip_install "$TOOLS/python" openai anthropic google-genai
export PINZA_TEST_PYTHON="$TOOLS/python/bin/python"
