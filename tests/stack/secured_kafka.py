"""A real broker with a listener for each way of securing one."""

from pathlib import Path

from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion

from stack.java import run_tool
from stack.kafka_client import Kafka
from stack.kafka_server import KafkaServer, kafka_jars
from stack.key_stores import KEY_PASSWORD, STORE_PASSWORD
from stack.process import HOST, free_port

USER, PASSWORD = "ann", 'pass "word'
MODULES = "org.apache.kafka.common.security"
PROTOCOLS = {"tls": "SSL", "mutual": "SSL", "sasl": "SASL_SSL", "iam": "SASL_SSL"}


def create_secured_broker(folder: Path, stores: Path) -> tuple[KafkaServer, dict[str, str]]:
    """Gives the address of each of `PROTOCOLS` too. `tls` speaks only TLS 1.2. `sasl` takes PLAIN, SCRAM and unsigned
    JWTs. `iam` takes any token, adds it to the file `tokens`, and has its clients authenticate again and again."""
    source = Path(__file__).with_name("RecordingValidator.java")
    run_tool(
        ["javac", "-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", f"{kafka_jars()}/*", "-d", ".", str(source)], folder
    )
    run_tool(["jar", "cf", "validator.jar", *(file.name for file in folder.glob("*.class"))], folder)
    (folder / "tokens").touch()
    addresses = {name: f"{HOST}:{free_port()}" for name in PROTOCOLS}
    protocols = PROTOCOLS | {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT"}
    escaped = PASSWORD.replace('"', r"\\" + '"')
    oauth = f'{MODULES}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";'
    plain = f'{MODULES}.plain.PlainLoginModule required user_{USER}="{escaped}";'
    scram = f"{MODULES}.scram.ScramLoginModule required;"
    settings = {
        "listener.security.protocol.map": ",".join(f"{name}:{protocol}" for name, protocol in protocols.items()),
        "num.network.threads": 1,
        "ssl.keystore.location": stores / "key.jks",
        "ssl.keystore.password": STORE_PASSWORD,
        "ssl.key.password": KEY_PASSWORD,
        "ssl.truststore.location": stores / "trust.jks",
        "listener.name.tls.ssl.enabled.protocols": "TLSv1.2",
        "listener.name.mutual.ssl.client.auth": "required",
        "listener.name.sasl.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
        "listener.name.sasl.plain.sasl.jaas.config": plain,
        "listener.name.sasl.scram-sha-256.sasl.jaas.config": scram,
        "listener.name.sasl.scram-sha-512.sasl.jaas.config": scram,
        "listener.name.sasl.oauthbearer.sasl.jaas.config": oauth,
        "listener.name.iam.sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.iam.oauthbearer.sasl.jaas.config": oauth,
        "listener.name.iam.oauthbearer.sasl.server.callback.handler.class": "RecordingValidator",
        "listener.name.iam.oauthbearer.connections.max.reauth.ms": 3000,
    }
    listeners = [f"{name}://{address}" for name, address in addresses.items()]
    return KafkaServer.create(folder, settings, more_listeners=listeners, plugins=folder), addresses


def add_scram_user(kafka: Kafka) -> None:
    for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
        change = UserScramCredentialUpsertion(USER, ScramCredentialInfo(mechanism, 4096), PASSWORD.encode())
        kafka.admin.alter_user_scram_credentials([change])[USER].result()
