"""Chats with a gateway through the official client, and prints what it got."""

import sys

import openai

client = openai.OpenAI(base_url=sys.argv[1], api_key=sys.argv[2], _strict_response_validation=True)
hello = [{"role": "user", "content": "hello"}]

print(*(model.id for model in client.models.list()))

whole = client.chat.completions.create(model="pinza", messages=hello, user="ana")
print(whole.choices[0].message.content, whole.choices[0].finish_reason, whole.usage.total_tokens)

with client.chat.completions.stream(
    model="pinza", messages=hello, user="ana", stream_options={"include_usage": True}
) as stream:
    streamed = stream.get_final_completion()
print(streamed.choices[0].message.content, streamed.usage.total_tokens)

for failing in (client, client.with_options(api_key="wrong")):
    try:
        failing.chat.completions.create(model="pinza", messages=hello)
    except openai.APIStatusError as error:
        print(type(error).__name__)
