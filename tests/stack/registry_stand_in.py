"""A stand-in for the REST API of Confluent's Schema Registry, on loopback. It checks no compatibility."""

import base64
import json
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.common import protobuf
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from stack.process import HOST
from stack.serving import Serving

type Json = dict[str, Any]


class RefusalError(Exception):
    def __init__(self, code: int, message: str) -> None:
        """The code is an HTTP status, or the registry's longer form of one, such as 40403."""
        self.status, self.body = int(str(code)[:3]), {"error_code": code, "message": message}


@cache
def _built_in_protos() -> tuple[bytes, ...]:
    modules = [module for name, module in vars(protobuf).items() if name.endswith("_pb2")]
    return tuple(module.DESCRIPTOR.serialized_pb for module in modules)


@cache
def compile_proto(text: str, name: str = "default", imports: tuple[bytes, ...] = ()) -> bytes:
    """The file's descriptor, by protoc. `imports` are the descriptors of what it imports, beyond the built-in files."""
    known = FileDescriptorSet(file=[FileDescriptorProto.FromString(each) for each in _built_in_protos() + imports])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "known").write_bytes(known.SerializeToString())
        Path(folder, name).write_text(text)
        command = [str(Path(sys.prefix, "bin/protoc")), "--descriptor_set_in=known", "-I.", "-oout", name]
        if (done := subprocess.run(command, cwd=folder, capture_output=True, text=True)).returncode:
            raise RefusalError(42201, f"Invalid schema: {done.stderr}")
        return bytes(FileDescriptorSet.FromString(Path(folder, "out").read_bytes()).file[0].SerializeToString())


def message_class(text: str, name: str, imports: Mapping[str, str] | None = None) -> Any:
    """The Python class of a message in a .proto text. `imports` has the texts that it imports, by name."""
    needed = tuple(compile_proto(content, file) for file, content in (imports or {}).items())
    pool = descriptor_pool.DescriptorPool()
    protobuf._init_pool(pool)
    for file in (*needed, compile_proto(text, "default", needed)):
        pool.AddSerializedFile(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


class _Handler(BaseHTTPRequestHandler):
    server: "RegistryStandIn"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, dict(self.headers)))
        try:
            if self.server.fault:
                self.server.fault()
            status, reply = 200, self.server.answer(self.path, self.headers.get("Authorization"), body)
        except RefusalError as refusal:
            status, reply = refusal.status, refusal.body
        content = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def log_message(self, *_: object, **__: object) -> None:
        pass


class RegistryStandIn(Serving, ThreadingHTTPServer):
    """`with RegistryStandIn() as registry:` serves at `registry.url`. It is also an OAuth issuer, at /token."""

    def __init__(self, tls: ssl.SSLContext | None = None, port: int = 0) -> None:
        super().__init__((HOST, port), _Handler)
        self.tls = tls
        self.url = f"{'https' if tls else 'http'}://{HOST}:{self.server_address[1]}"
        self.schemas: list[Json] = []
        self.subjects: dict[str, list[Json]] = {}
        self.associations: dict[str, str] = {}  # from topic to the subject of its values
        self.requests: list[tuple[str, str, dict[str, str]]] = []
        self.authorization: str | None = None  # the header that it demands
        self.oauth_client: str | None = None  # the header that /token demands
        self.fault: Callable[[], object] | None = None  # runs first: may block, or raise RefusalError or OSError
        self._lock = threading.Lock()

    def client(self) -> SchemaRegistryClient:
        """The official one."""
        return SchemaRegistryClient({"url": self.url})

    def converter(self, name: str, role: str = "value", **options: object) -> dict[str, object]:
        """A connector's keys for `Avro`, `JsonSchema` or `Protobuf`. In an option's name, _ stands for a dot."""
        package = {"Avro": "avro", "JsonSchema": "json", "Protobuf": "protobuf"}[name]
        return {f"{role}.converter": f"io.confluent.connect.{package}.{name}Converter"} | {
            f"{role}.converter.{key.replace('_', '.')}": value
            for key, value in ({"schema_registry_url": self.url} | options).items()
        }

    def register(self, subject: str, schema: object, kind: str = "AVRO", references: list[Json] | None = None) -> int:
        """Returns the id. A schema that is not text is turned into JSON."""
        text = schema if isinstance(schema, str) else json.dumps(schema)
        return int(self._register(subject, {"schema": text, "schemaType": kind, "references": references})["id"])

    def answer(self, target: str, authorization: str | None, body: bytes) -> object:
        url = urlsplit(target)
        if authorization != (self.oauth_client if url.path == "/token" else self.authorization):
            raise RefusalError(401, f"Unauthorized: {authorization}")
        found = self._route([unquote(part) for part in url.path.split("/")[1:]], body)
        is_serialized = parse_qs(url.query).get("format") == ["serialized"]
        if is_serialized and isinstance(found, dict) and found.get("schemaType") == "PROTOBUF":
            return found | {"schema": base64.b64encode(self._descriptors(found, "default")[-1]).decode()}
        return found

    def _route(self, path: list[str], body: bytes) -> object:
        match path:
            case ["token"] if b"grant_type=client_credentials" in body:
                self.authorization = f"Bearer {uuid.uuid4().hex}"
                return {"access_token": self.authorization.split()[1], "token_type": "Bearer", "expires_in": 3600}
            case ["schemas", "ids" | "guids" as key, wanted]:
                for schema in self.schemas:
                    if str(schema[key[:-1]]) == wanted:
                        return schema
                raise RefusalError(40403, f"Schema {wanted} not found")
            case ["subjects", subject, "versions"] if body:
                return self._register(subject, json.loads(body))
            case ["subjects", subject, "versions", version]:
                return self._version(subject, version)
            case ["subjects", subject] if body:
                return self._look_up(subject, json.loads(body))
            case ["associations", "resources", _, topic] if topic in self.associations:
                return [{"subject": self.associations[topic], "associationType": "value"}]
        raise RefusalError(404, "HTTP 404 Not Found")

    def _version(self, subject: str, version: object) -> Json:
        if subject not in self.subjects:
            raise RefusalError(40401, f"Subject '{subject}' not found.")
        number = len(self.subjects[subject]) if version in ("latest", "-1") else int(str(version))
        if not 0 < number <= len(self.subjects[subject]):
            raise RefusalError(40402, f"Version {version} not found.")
        return self.subjects[subject][number - 1] | {"subject": subject, "version": number}

    def _look_up(self, subject: str, request: Json) -> Json:
        for number in range(self._version(subject, "latest")["version"]):
            if self.subjects[subject][number]["guid"] == _stored(request)["guid"]:
                return self._version(subject, number + 1)
        raise RefusalError(40403, "Schema not found")

    def _register(self, subject: str, request: Json) -> Json:
        stored = _stored(request)
        with self._lock:
            if not any(each["guid"] == stored["guid"] for each in self.schemas):
                self.schemas.append(stored | {"id": len(self.schemas) + 1})
            schema = next(each for each in self.schemas if each["guid"] == stored["guid"])
            if schema not in self.subjects.setdefault(subject, []):
                self.subjects[subject].append(schema)
        return {"id": schema["id"], "guid": schema["guid"]}

    def _descriptors(self, schema: Json, name: str) -> tuple[bytes, ...]:
        """Of all that the file imports, and last its own."""
        imports: tuple[bytes, ...] = ()
        for each in schema.get("references", []):
            imports += self._descriptors(self._version(each["subject"], each["version"]), each["name"])
        text = schema["schema"]
        return *imports, compile_proto(text, name, imports) if " " in text else base64.b64decode(text)

    def get_request(self) -> tuple[socket.socket, Any]:
        connection, peer = super().get_request()
        if self.tls:
            connection = self.tls.wrap_socket(connection, server_side=True, do_handshake_on_connect=False)
        return connection, peer


def _stored(request: Json) -> Json:
    """As the registry gives it back: without the type of an Avro schema, or an empty list of references."""
    schema = {key: request[key] for key in ("schema", "schemaType", "references") if request.get(key) not in (None, [])}
    if schema.get("schemaType") == "AVRO":
        del schema["schemaType"]
    return schema | {"guid": str(uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(schema, sort_keys=True)))}


if __name__ == "__main__":
    RegistryStandIn(port=8081).serve_forever()
