"""What went wrong with a request, worded for the person who will read it."""

import errno
import re

import pycurl

from webcrawl.engine.fetchers.transfer import Transfer
from webcrawl.engine.unpacking import too_large, truncated
from webcrawl.rules.errors import PageError
from webcrawl.rules.values import clean_text

BAD_CERTIFICATE = (pycurl.E_PEER_FAILED_VERIFICATION, pycurl.E_SSL_CACERT_BADFILE)
_HEADER_TOO_LARGE = 100
_NOT_HTTP = (
    pycurl.E_FTP_WEIRD_SERVER_REPLY,
    pycurl.E_UNSUPPORTED_PROTOCOL,
    pycurl.E_BAD_CONTENT_ENCODING,
    _HEADER_TOO_LARGE,
)


def not_found(host: str) -> PageError:
    message = f"The host name {host} was not found. Check its spelling, and this machine's network."
    return PageError("Host not found", message, retry=True)


def private(host: str, address: str) -> PageError:
    return PageError(
        "Private address",
        f"{host} is at {address}, a private, loopback or link-local address, which webcrawl does not fetch by "
        f"default. If you mean to crawl it, start webcrawl with WEBCRAWL_ALLOW_NETWORKS={address}",
    )


def was_refused(transfer: Transfer) -> bool:
    return bool(transfer.curl.getinfo(pycurl.OS_ERRNO) == errno.ECONNREFUSED)


def explain(error: pycurl.error, transfer: Transfer, host: str) -> PageError:
    code, text = error.args[0], clean_text(error.args[1])
    if code == pycurl.E_FILESIZE_EXCEEDED:
        return too_large(transfer.limit)
    if transfer.sockets and all(transfer.sockets):
        return private(host, min(map(str, transfer.sockets), key=lambda address: ":" in address))
    if code in BAD_CERTIFICATE:
        reason = re.sub(r"^.*?: | \(\d+\)$", "", text).rstrip(".")
        return PageError(
            "Bad certificate",
            f"The certificate of {host} is not trusted: {reason}. "
            "For a private authority, name its certificate in SSL_CERT_FILE.",
        )
    if code == pycurl.E_SSL_CONNECT_ERROR:
        message = f"No secure connection to {host} could be made. Check that it speaks https on this port."
        return PageError("TLS failed", message, retry=True)
    if code == pycurl.E_COULDNT_RESOLVE_HOST:
        return not_found(host)
    if code in (pycurl.E_COULDNT_CONNECT, pycurl.E_OPERATION_TIMEDOUT):
        reason = "the connection was refused" if was_refused(transfer) else "it cannot be reached"
        message = f"Could not connect to {host}: {reason}. Check the address and port, and that the site is up."
        return PageError("Could not connect", message, retry=True)
    if code in _NOT_HTTP or text.startswith("Too large response headers"):
        message = f"The answer from {host} is not valid HTTP: {text or 'a header is too long'}. Check the port."
        return PageError("Not HTTP", message, retry=True)
    if transfer.headers is not None:
        return truncated()
    return PageError("Connection lost", f"{host} closed the connection without an answer. Try again later.", retry=True)
