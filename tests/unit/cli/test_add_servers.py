"""Servers and models as people type them."""

import pytest

from switchboard.cli.add.agent.servers import a2a_server, model_server, with_model
from switchboard.cli.errors import CommandFailed

AZURE = "https://shop.openai.azure.com"


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("Ollama", "http://localhost:11434/v1"),
        ("localhost:11434", "http://localhost:11434/v1"),
        (' "HTTP://LocalHost:11434/" ', "http://localhost:11434/v1"),
        ("http://localhost:11434/api/chat", "http://localhost:11434/v1"),
        ("<http://localhost:8000/v1/>", "http://localhost:8000/v1"),
        ("http://0.0.0.0:8000", "http://localhost:8000/v1"),
        ("http://127.0.0.1:8080/#/", "http://127.0.0.1:8080/v1"),
        ("[::1]:8080/v1/models", "http://[::1]:8080/v1"),
        ("192.168.1.20:11434", "http://192.168.1.20:11434/v1"),
        ("vllm:8000", "http://vllm:8000/v1"),
        ("vllm.ai.svc.cluster.local:8000", "http://vllm.ai.svc.cluster.local:8000/v1"),
        ("gateway.example", "https://gateway.example/v1"),
        ("gateway.example:8443/api/v1", "https://gateway.example:8443/api/v1"),
        ("https://gateway.example/api/chat/completions", "https://gateway.example/api"),
        ("https://gateway.example/v1beta/openai/", "https://gateway.example/v1beta/openai"),
        (f"{AZURE}/", f"{AZURE}/openai/v1"),
        (f"{AZURE}/?api-version=2024-10-21", f"{AZURE}?api-version=2024-10-21"),
        ("gateway.example/v1/chat/completions?team=a", "https://gateway.example/v1?team=a"),
    ],
)
def test_a_url_becomes_the_base_of_its_api(typed, url):
    assert model_server(typed).urls[0] == url


def test_a_path_without_a_version_has_two_meanings():
    assert model_server("https://a.example/api").urls == (
        "https://a.example/api",
        "https://a.example/api/v1",
    )
    assert model_server("https://a.example").urls == ("https://a.example/v1", "https://a.example")


@pytest.mark.parametrize(
    ("server", "model", "urls", "name"),
    [
        ("OpenAI", " gpt-5 ", (), "openai:gpt-5"),
        ("openai", "OpenAI:gpt-5", (), "openai:gpt-5"),
        ("openai", "openai/gpt-5", (), "openai:gpt-5"),
        ("api.openai.com/v1", "ft:gpt-5:Shop::A1", (), "openai:ft:gpt-5:Shop::A1"),
        ("https://api.anthropic.com/v1/messages", "'claude'", (), "anthropic:claude"),
        ("http://a/v1", "qwen3:8b", ("http://a/v1",), "openai:qwen3:8b"),
        ("http://a/v1", "openai:qwen3:8b", ("http://a/v1",), "openai:qwen3:8b"),
        ("http://a/v1", "openai/gpt-oss-20b", ("http://a/v1",), "openai:openai/gpt-oss-20b"),
        ("http://a/v1", "anthropic/claude", ("http://a/v1",), "openai:anthropic/claude"),
        ("http://a", "anthropic:claude", ("http://a",), "anthropic:claude"),
        ("http://a/b/v1/messages", "claude", ("http://a/b",), "anthropic:claude"),
    ],
)
def test_a_models_name_gets_the_prefix_of_its_api(server, model, urls, name):
    found, prefixed = with_model(model_server(server), model)
    assert (found.urls, prefixed) == (urls, name)


@pytest.mark.parametrize(
    "typed",
    ["a:8000/b", "http://a:8000/b/.well-known/agent-card.json"],
)
def test_an_a2a_agent_may_be_named_by_its_card(typed):
    assert a2a_server(typed).urls == ("http://a:8000/b",)


@pytest.mark.parametrize(
    ("server", "model", "cure"),
    [
        ("opnai", "m", "did you mean openai?"),
        ("llama.cpp", "m", "should be a URL"),
        ("sk-marker", "m", "should be a URL"),
        ("", "m", "should be a URL"),
        ("marker.example:8000", "m", "begin with http:// or https://"),
        ("http://a:marker", "m", "host or port is not valid"),
        ("http://[marker", "m", "host or port is not valid"),
        ("ftp://marker", "m", "should look like http://"),
        ("http://a/mar ker", "m", "without spaces"),
        ("https://me:marker@a.example", "m", "holds a credential"),
        ("https://a.example/v1?api-key=marker", "m", "holds a credential"),
        ("openai", "anthropic:marker", "the model is Anthropic's, and the server is OpenAI"),
        ("openai", "sk-marker-0123456789abcdef", "looks like a key"),
        ("openai", "openai:", "should be one word"),
        ("ollama", "ollama run marker", "should be one word"),
        ("ollama", "marker" * 100, "should be one word"),
    ],
)
def test_what_cannot_be_meant_is_explained_and_never_quoted(server, model, cure):
    with pytest.raises(CommandFailed) as refusal:
        with_model(model_server(server), model)
    assert cure in str(refusal.value)
    assert "marker" not in str(refusal.value)
