"""Asking an RFC 3161 server for the time, from inside a laboratory's network."""

import ssl

import aiohttp
import truststore
from asn1crypto import cms, tsp
from pyhanko.sign import timestamps

_TIMEOUT_S = 20


class TimestampServer(timestamps.TimeStamper):
    """pyHanko's own session ignores the proxy settings, and the certificates in the stores of Windows and macOS."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self.url = url

    async def async_request_tsa_response(self, req: tsp.TimeStampReq) -> tsp.TimeStampResp:
        connector = aiohttp.TCPConnector(ssl=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
        async with aiohttp.ClientSession(connector=connector, trust_env=True) as session:
            client = timestamps.HTTPTimeStamper(self.url, timeout=_TIMEOUT_S, session=session)
            return await client.async_request_tsa_response(req)

    async def async_timestamp(self, message_digest: bytes, md_algorithm: str) -> cms.ContentInfo:
        try:
            return await super().async_timestamp(message_digest, md_algorithm)
        except (ValueError, TypeError, KeyError):
            raise timestamps.TimestampRequestError("its answer is not a timestamp") from None
