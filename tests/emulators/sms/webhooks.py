"""Calling a webhook: its signature, and the retries that its URL's fragment asks for."""

import asyncio
import base64
import hmac
from urllib.parse import parse_qsl, urlencode, urlsplit

import aiohttp

TOTAL_SECONDS = 15
ROUTES = {}  # Public origins, each with the loopback origin that serves it.


def sign(token, url, form):
    signed = url + "".join(name + value for name, value in sorted(form.items()))
    return base64.b64encode(hmac.digest(token.encode(), signed.encode(), "sha1")).decode()


def route(url, signature):
    """Where a public URL is served, which is None beyond loopback, and the headers for it."""
    public = urlsplit(url)
    origin = f"{public.scheme.replace('ws', 'http')}://{public.netloc}"
    local = ROUTES.get(origin, origin) + url.removeprefix(f"{public.scheme}://{public.netloc}")
    headers = {"Host": public.netloc}
    headers |= {} if signature is None else {"X-Twilio-Signature": signature}
    return local if urlsplit(local).hostname == "127.0.0.1" else None, headers


def is_empty(twiml):
    """Anything else would be an error, or be texted to the sender."""
    return twiml.strip() in ("", "<Response/>")


async def post(url, form, signature, accept=is_empty):
    """One try. Returns the status, or how it failed: `ct` in connecting, `rt` in reading."""
    url, headers = route(url, signature)
    if url is None:
        return "ct"
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    try:
        async with aiohttp.request("POST", url, data=urlencode(form), headers=headers) as reply:
            body = await reply.text()
    except aiohttp.ClientConnectorError:
        return "ct"
    except aiohttp.ClientError:
        return "rt"
    return 502 if reply.status == 200 and not accept(body) else reply.status


async def call(token, configured_url, form, accept=is_empty):
    """Returns the last try's status, or None if it had none."""
    url, _, fragment = configured_url.partition("#")
    overrides = dict(parse_qsl(fragment))
    policy = overrides.get("rp", "ct").replace("all", "ct,rt,4xx,5xx").split(",")
    try:
        async with asyncio.timeout(TOTAL_SECONDS):
            for _ in range(1 + min(int(overrides.get("rc", 1)), 5)):
                outcome = await post(url, form, sign(token, url, form), accept)
                if (outcome if isinstance(outcome, str) else f"{outcome // 100}xx") not in policy:
                    break
    except TimeoutError:
        return None
    return outcome if isinstance(outcome, int) else None
