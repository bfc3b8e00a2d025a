"""Holds Pinza's requests to the makers' SDK types, and has each SDK read the scripted model.

Usage: provider_sdks.py URL REQUESTS, where REQUESTS has a [path, body] on each line.
"""

import collections.abc
import functools
import json
import sys
import types
import typing

import anthropic
import openai
import typing_extensions
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from google import genai
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

fields_of = functools.cache(typing_extensions.get_type_hints)


def check(value: typing.Any, hint: typing.Any, path: str) -> None:
    """Raises unless value is of the type. Unlike the SDKs, it refuses unknown keys."""
    origin, args = typing_extensions.get_origin(hint), typing_extensions.get_args(hint)
    if origin in (typing_extensions.Required, typing_extensions.Annotated):
        check(value, args[0], path)
    elif origin in (typing.Union, types.UnionType):
        faults = []
        for option in args:
            try:
                check(value, option, path)
            except TypeError as fault:
                faults.append(str(fault))
            else:
                return
        raise TypeError(max(faults, key=len))
    elif typing_extensions.is_typeddict(hint) and isinstance(value, dict):
        fields = fields_of(hint, include_extras=True)
        required = {k for k, v in fields.items() if typing_extensions.get_origin(v) is typing_extensions.Required}
        if odd := (value.keys() - fields.keys()) | (required - value.keys()):
            raise TypeError(f"{path}: unknown or missing {odd}")
        for key, field in value.items():
            check(field, fields[key], f"{path}.{key}")
    elif origin in (list, collections.abc.Iterable) and isinstance(value, list):
        for i, item in enumerate(value):
            check(item, args[0], f"{path}[{i}]")
    elif origin in (typing.Literal, typing_extensions.Literal):
        if value not in args:
            raise TypeError(f"{path}: {value!r} is not in {args}")
    elif typing_extensions.is_typeddict(hint) or origin not in (None, dict) or not isinstance(value, origin or hint):
        raise TypeError(f"{path}: not {hint}")


def check_gemini(body: dict[str, typing.Any]) -> None:
    """Google's types are models that refuse unknown keys themselves."""
    for content in [body.pop("systemInstruction"), *body.pop("contents")]:
        genai.types.Content.model_validate_json(json.dumps(content))
    for tool in body.pop("tools"):
        genai.types.Tool.model_validate(tool)
    genai.types.GenerationConfig.model_validate(body.pop("generationConfig", {}))
    assert not body, body


def read_streams(url: str) -> None:
    """Prints the text, the call and the output tokens that each SDK finds."""
    claude = anthropic.Anthropic(base_url=url, api_key="k")
    question: typing.Any = [{"role": "user", "content": [{"type": "text", "text": "hi"}]}]
    with claude.messages.stream(model="mock", max_tokens=9, messages=question) as stream:
        message: typing.Any = stream.get_final_message()
    print("anthropic", message.content[1].text, message.content[2].input, message.usage.output_tokens)

    gpt = openai.OpenAI(base_url=url + "/v1", api_key="k")
    last: typing.Any = list(gpt.responses.create(model="mock", input=[{"role": "user", "content": "hi"}], store=False, stream=True))[-1]
    print("openai", last.response.output_text, json.loads(last.response.output[2].arguments), last.response.usage.output_tokens)

    google = genai.Client(api_key="k", http_options={"base_url": url, "api_version": "v1beta"})
    chunks: typing.Any = list(google.models.generate_content_stream(model="mock", contents="hi"))
    usage = chunks[-1].usage_metadata
    print("google", chunks[1].text, chunks[-1].function_calls[0].args, usage.candidates_token_count + usage.thoughts_token_count)


def main() -> None:
    with open(sys.argv[2], encoding="utf-8") as requests:
        for path, body in map(json.loads, requests):
            if path == "/v1/messages":
                check(body, MessageCreateParamsStreaming, path)
            elif path == "/v1/responses":
                check(body, ResponseCreateParamsStreaming, path)
            elif path.startswith("/v1beta/"):
                check_gemini(body)
    read_streams(sys.argv[1])


main()
