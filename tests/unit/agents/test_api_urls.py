"""A `baseUrl` leads to the same API however it was pasted."""

import pytest

from switchboard.agents import api_urls

AZURE = "https://acme.openai.azure.com"
DATED = f"{AZURE}/openai/deployments/chat/chat/completions?api-version=2024-10-21"
V1 = f"{AZURE}/openai/v1/chat/completions"


@pytest.mark.parametrize(
    ("written", "target", "header"),
    [
        (DATED, DATED, "api-key"),
        (f"{AZURE}/openai/deployments/chat/?api-version=2024-10-21", DATED, "api-key"),
        (f"{AZURE}/?api-version=2024-10-21", DATED, "api-key"),
        (f"{AZURE}/openai/responses?api-version=2025-04-01-preview", V1, "api-key"),
        (f"{AZURE}/", V1, "Authorization"),
        (f"{AZURE}/openai", V1, "Authorization"),
        (f"{AZURE}/openai/v1/", V1, "Authorization"),
        (f"{AZURE}/openai/v1/responses", V1, "Authorization"),
        (
            "https://acme.services.ai.azure.com",
            "https://acme.services.ai.azure.com/openai/v1/chat/completions",
            "Authorization",
        ),
        ("http://llama:8080", "http://llama:8080/chat/completions", "Authorization"),
        ("http://responses/", "http://responses/chat/completions", "Authorization"),
        (
            "http://a/openai/v1//?b=/c/",
            "http://a/openai/v1/chat/completions?b=/c/",
            "Authorization",
        ),
    ],
)
def test_openais_api(written, target, header):
    url = api_urls.of_openai(written, "chat")
    assert (url.of("/chat/completions"), *url.carry_key("key")) == (target, header)


@pytest.mark.parametrize("end", ["", "/", "/v1", "/v1/", "/v1/messages"])
def test_anthropics_api(end):
    url = api_urls.of_anthropic(f"https://gateway/anthropic{end}?team=a")
    assert url.of("/v1/messages") == "https://gateway/anthropic/v1/messages?team=a"
