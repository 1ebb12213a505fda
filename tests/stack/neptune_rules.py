"""What Neptune's user guide says that it refuses, and a stock server would accept."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from gremlin_python.process.traversal import Binding, Bytecode, Cardinality

REGION = "eu-north-1"
MOST_STEPS = 1500


class RefusedError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def check_signature(path: str, headers: Mapping[str, str], credentials: Credentials) -> None:
    given = {name.lower(): value for name, value in headers.items()}
    if "authorization" not in given:
        raise RefusedError("AccessDeniedException", "Missing Authentication Token")
    signed_at = datetime.strptime(given["x-amz-date"], "%Y%m%dT%H%M%SZ").replace(tzinfo=UTC)
    if abs(datetime.now(UTC) - signed_at) > timedelta(minutes=5):
        raise RefusedError("AccessDeniedException", "Signature expired")
    if given.get("x-amz-security-token") != credentials.token:
        raise RefusedError("AccessDeniedException", "The security token included in the request is invalid")
    signed = {name: given[name] for name in ("host", "x-amz-date", "x-amz-security-token") if name in given}
    request = AWSRequest("GET", f"https://{given['host']}{path}", signed)
    request.context["timestamp"] = given["x-amz-date"]
    signer = SigV4Auth(credentials, "neptune-db", REGION)
    canonical = signer.canonical_request(request)
    signature = signer.signature(signer.string_to_sign(request, canonical), request)
    right = f"Credential={signer.scope(request)}, SignedHeaders={';'.join(signed)}, Signature={signature}"
    if given["authorization"] != f"AWS4-HMAC-SHA256 {right}":
        quoted = f"The Canonical String for this request should have been\n{canonical}"
        raise RefusedError("AccessDeniedException", f"The signature does not match.\n\n{quoted}")


def steps(bytecode: Any) -> Iterator[list[Any]]:
    """Each as its name and arguments, with those of child traversals."""
    for step in bytecode.step_instructions:
        yield step
        for argument in step:
            if isinstance(argument, Bytecode):
                yield from steps(argument)


def is_write(bytecode: Any) -> bool:
    return any(step[0] in ("addV", "addE", "mergeV", "mergeE", "property", "drop") for step in steps(bytecode))


def _check_property(arguments: list[Any]) -> None:
    if arguments[0] is Cardinality.list_:
        raise RefusedError("UnsupportedOperationException", "Cardinality list is not supported")
    _, value, *meta = arguments[1:] if isinstance(arguments[0], Cardinality) else arguments
    if meta:
        raise RefusedError("UnsupportedOperationException", "Meta-properties are not supported")
    if not isinstance(value, bool | int | float | str | datetime | Bytecode):
        raise RefusedError("UnsupportedOperationException", f"Unsupported property value type: {type(value).__name__}")


def check_traversal(arguments: Mapping[str, Any]) -> None:
    every = list(steps(arguments["gremlin"]))
    if len(every) > MOST_STEPS:
        raise RefusedError("QueryLimitException", f"The traversal has {len(every)} steps")
    for name, *given in every:
        if "bindings" in arguments or any(isinstance(each, Binding) for each in given):
            raise RefusedError("UnsupportedOperationException", "Bindings in Gremlin are not supported")
        if any(isinstance(each, str) and "\0" in each for each in given):
            raise RefusedError("InvalidParameterException", "A string holds U+0000")
        if name in ("V", "E") and not all(isinstance(each, str) for each in given):
            raise RefusedError("UnsupportedOperationException", "Ids must be strings")
        if name in ("hasLabel", "addE") and any("::" in each for each in given if isinstance(each, str)):
            raise RefusedError("InvalidParameterException", "Only addV takes several labels")
        if name == "property":
            _check_property(given)


def check_cypher(query: str) -> None:
    code = re.sub(r"`[^`]*`|'[^']*'", "", query)
    if found := re.search(
        r"\b(CALL|FOREACH|CONSTRAINT|INDEX|SHOW|EXPLAIN|elementId|apoc)\b|:\$\(", code, re.IGNORECASE
    ):
        raise RefusedError("MalformedQueryException", f"Unsupported: {found[0]}")
