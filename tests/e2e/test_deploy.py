"""The configs, commands and probes of examples/deploy, given to a real worker with this machine's addresses."""

import os
import re
import subprocess

import yaml

from stack.kafka_client import unique_name
from stack.paths import GRAFT, ROOT
from stack.process import HOST, environment, free_port
from stack.worker import Worker

DEPLOY = ROOT / "examples/deploy"
SECRETS = {"GRAFT_TOKEN": "a-token-for-the-test", "NEO4J_PASSWORD": "a-password-for-the-test"}
WITH_TOKEN = {"Authorization": f"Bearer {SECRETS['GRAFT_TOKEN']}"}


def local_worker_file(text, kafka, port):
    text = re.sub(r"bootstrap.servers=.*", f"bootstrap.servers={kafka.address}", text)
    text = re.sub(r"(security.protocol|sasl.mechanism)=.*\n", "", text)
    return text.replace("=graft", f"={unique_name('graft')}").replace("0.0.0.0:8083", f"{HOST}:{port}")


def local_connector_file(text):
    return re.sub(r"(sink.endpoint=\w+://)[^/\n]+", rf"\g<1>{HOST}:{free_port()}", text)


def guarded_connectors(worker, eventually):
    eventually(lambda: worker.request("GET", "/health/ready").ok)
    assert worker.request("GET", "/connectors").status_code == 401
    return worker.request("GET", "/connectors", headers=WITH_TOKEN).json()


def test_compose(kafka, eventually, tmp_path):
    port = free_port()
    files = [tmp_path / "worker.properties", tmp_path / "users.properties"]
    files[0].write_text(local_worker_file((DEPLOY / "compose/worker.properties").read_text(), kafka, port))
    files[1].write_text(local_connector_file((DEPLOY / "compose/users.properties").read_text()))
    with Worker.describe(tmp_path, [GRAFT, "run", *files], port, SECRETS) as worker:
        assert guarded_connectors(worker, eventually) == ["users"]
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"].values()
    assert {published.split(":")[0] for service in services for published in service.get("ports", [])} == {HOST}


def test_kubernetes(kafka, eventually, tmp_path):
    objects = {each["kind"]: each for each in yaml.safe_load_all((DEPLOY / "kubernetes.yaml").read_text())}
    [container] = objects["Deployment"]["spec"]["template"]["spec"]["containers"]
    port, file = free_port(), tmp_path / "worker.properties"
    file.write_text(local_worker_file(objects["ConfigMap"]["data"]["worker.properties"], kafka, port))
    with Worker.describe(tmp_path, [GRAFT, "run", file], port, SECRETS | {"POD_IP": HOST}) as worker:
        assert guarded_connectors(worker, eventually) == []
        for probe in ("livenessProbe", "readinessProbe"):
            assert worker.request("GET", container[probe]["httpGet"]["path"]).status_code == 200
    assert not (tmp_path / "graft-state").exists()


def fargate_container():
    """Its definition, and its variables as CloudFormation would fill them in."""
    template = yaml.load((DEPLOY / "cloudformation.yaml").read_text(), yaml.BaseLoader)
    [container] = template["Resources"]["Worker"]["Properties"]["ContainerDefinitions"]
    values = {name: parameter.get("Default") for name, parameter in template["Parameters"].items()}
    values |= {"Brokers.Addresses": f"{HOST}:9098", "Neptune.Endpoint": HOST}
    return container, {
        variable["Name"]: re.sub(r"\$\{([\w.]+)\}", lambda name: values[name[1]], variable["Value"]).replace(
            "${!", "${"
        )
        for variable in container["Environment"]
    }


def test_cloudformation(kafka, eventually, tmp_path):
    container, files = fargate_container()
    variables = SECRETS | {"PATH": f"{GRAFT.parent}:{os.environ['PATH']}", "AWS_REGION": "eu-west-1"}
    [command] = container["Command"]
    lint = command.replace("graft run", "graft lint")
    subprocess.run([*container["EntryPoint"], lint], env=environment() | variables | files, check=True)

    port = free_port()
    variables["WORKER_FILE"] = local_worker_file(files["WORKER_FILE"], kafka, port)
    variables["CONNECTOR_FILE"] = local_connector_file(files["CONNECTOR_FILE"])
    health_check = [part.replace("8083", str(port)) for part in container["HealthCheck"]["Command"][1:]]
    with Worker.describe(tmp_path, [*container["EntryPoint"], command], port, variables) as worker:
        eventually(lambda: guarded_connectors(worker, eventually) == ["neptune"])
        assert subprocess.run(health_check).returncode == 0
    assert subprocess.run(health_check, stderr=subprocess.DEVNULL).returncode != 0


def test_each_deployment_can_write_temporary_files():
    assert re.search(r"^VOLUME .*/tmp$", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    assert "PrivateTmp=yes" in (DEPLOY / "graft.service").read_text().splitlines()
    assert "mountPath: /tmp}" in (DEPLOY / "kubernetes.yaml").read_text()
    assert [each["ContainerPath"] for each in fargate_container()[0]["MountPoints"]] == ["/tmp"]
