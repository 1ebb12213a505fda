"""The web console, in Chromium. Every test also checks that it asks no other origin and breaks no content policy."""

import json
import re
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from stack.kafka_client import unique_name
from stack.process import HOST

expect.set_options(timeout=60_000)

HOSTILE = "<img src=x onerror=alert(1)>"
ORDERS = {
    "connector.class": "GraftSink",
    "decoder": "pattern",
    "decoder.pattern": "(:Customer{!name})-[:BOUGHT]->(:Product{!sku})",
    "sink": "memory",
}
# Playwright itself turns off background networking, updates and sync.
NO_OTHER_HOSTS = ["--disable-quic", "--no-proxy-server", f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "The console's tests need chromium on the PATH. See docs/development.md."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", *NO_OTHER_HOSTS])


@pytest.fixture
def visit(browser):
    faults = []

    def note_error(line):
        # The API's refusals are logged too, and the pages show those.
        if line.type == "error" and "Failed to load resource" not in line.text:
            faults.append(line.text)

    with ExitStack() as cleanup:

        def open_page(worker, path="/console/", **options):
            page = cleanup.enter_context(browser.new_context(**options)).new_page()
            page.set_default_timeout(60_000)
            page.on("request", lambda sent: sent.url.startswith(worker.url + "/") or faults.append(sent.url))
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.on("console", note_error)
            page.goto(worker.url + path)
            return page

        yield open_page
    assert faults == []


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def field(page, key):
    return page.locator(".field", has=page.get_by_text(key, exact=True)).locator("input, select, textarea")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).press("Enter")


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {target}")


def test_only_browsers_are_sent_to_the_console(worker):
    def root(accepted):
        return worker.request("GET", "/", headers={"Accept": accepted}, allow_redirects=False)

    assert (root("text/html").status_code, root("text/html").headers["Location"]) == (302, "console/")
    for accepted in ("*/*", "application/json", "text/html, image/gif, image/jpeg, */*; q=0.2"):
        assert "version" in root(accepted).json()
    assert f"{worker.url}/console/" in worker.log
    policy = worker.request("GET", "/console/").headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
    assert worker.request("GET", "/console/..%2Fpackage.json").status_code == 404


def test_chains_show_what_a_preset_comes_to(worker, eventually):
    name = worker.create_connector({"connector.class": "Datagen", "kafka.topic": unique_name("t"), "iterations": 1})
    [chain] = worker.call("GET", f"/connectors/{name}/chains")
    eventually(lambda: worker.await_state(name, "RUNNING")["records_done"] == 1)
    counted = worker.tasks(name)[0]["stages"]
    assert chain["stages"] == [{"stage": each["stage"], "plugin": each["plugin"]} for each in counted]
    assert chain["stages"][0] == {"stage": "source", "plugin": "datagen"}


def test_a_connector_is_watched_and_controlled_by_keyboard(kafka, worker, visit, eventually):
    orders, people = kafka.create_topic(), kafka.create_topic()
    own_chain = {"transforms": "who", "transforms.who.type": "HoistField$Value", "transforms.who.field": "name"}
    own_chain["decoder.pattern"] = "(:Customer{!name})"
    config = ORDERS | {"topics": f"{orders},{people}"} | {f"topic.{people}.{k}": v for k, v in own_chain.items()}
    name = worker.create_connector(config | {"colour": "red"}, unique_name(f"{HOSTILE} a/b?#%é"))
    page = visit(worker, "/")

    expect(page.get_by_role("row", name=name)).to_contain_text("1 of 1")
    tab_to(page, page.get_by_role("link", name=name))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect(page.get_by_text("Notice:").locator("..")).to_contain_text("colour")

    kafka.produce(orders, [{"name": "Ada", "sku": sku} for sku in range(500)])
    kafka.produce(people, [7, 8])
    expect(card(page, "Rate").get_by_role("img")).to_have_accessible_name(re.compile("at most [1-9]"))
    expect(card(page, "Lag").locator(".figure")).to_have_text("0 records behind")
    stages = page.get_by_role("list", name=people).get_by_role("listitem")
    expect(stages.locator("strong")).to_have_text(
        ["String", "Json", "SimpleHeader", "HoistField$Value", "pattern", "memory"]
    )
    expect(stages.nth(3).locator("span")).to_have_text(["transform.who", "2 in", "2 out"])
    expect(page.get_by_role("list", name=orders).get_by_role("listitem")).to_have_count(5)

    tab_to(page, page.get_by_role("button", name="Pause"))
    page.keyboard.press("Enter")
    worker.await_state(name, "PAUSED")
    expect(page.get_by_role("button", name="Resume")).to_be_focused()
    page.keyboard.press("Enter")
    worker.await_state(name, "RUNNING")
    for topic in (orders, people):
        worker.await_caught_up(kafka, name, topic)
    press(page, "Restart")
    eventually(lambda: worker.await_state(name, "RUNNING")["records_done"] == 0)

    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text(name)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert worker.call("GET", "/connectors") == [name]
    press(page, "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_text("There are no connectors yet")).to_be_visible()
    assert worker.call("GET", "/connectors") == []

    worker.kill()
    expect(page.get_by_role("alert")).to_have_text("The worker does not answer.")


def test_a_failure_is_mended_and_dead_letters_are_replayed(kafka, worker, visit):
    topic = kafka.create_topic()
    kafka.produce(topic, [{"name": HOSTILE, "article": "tea"}])
    name = worker.create_connector(ORDERS | {"topics": topic})
    page = visit(worker, f"/console/#/connectors/{name}")

    def edit(values):
        page.get_by_role("link", name="Edit").click()
        for key, value in values.items():
            field(page, key).select_option(value) if key == "errors.tolerance" else field(page, key).fill(value)
        press(page, "Save")

    expect(page.get_by_text("Failed:").locator("..")).to_contain_text("sku")
    expect(card(page, "Lag").locator(".figure")).not_to_contain_text("0")
    edit({"errors.tolerance": "all", "errors.deadletterqueue.topic.name": kafka.create_topic()})
    letters = card(page, "Dead letters")
    expect(letters.get_by_role("row", name=f"{topic} partition 0, offset 0")).to_contain_text(HOSTILE)
    expect(page.get_by_role("listitem").filter(has_text="decoder")).to_contain_text("1 error")

    worker.await_caught_up(kafka, name, topic)
    edit({"decoder.pattern": "(:Customer{!name})-[:BOUGHT]->(:Product{!article})"})
    press(letters, "Replay all")
    press(page.get_by_role("dialog"), "Replay")
    expect(letters.get_by_role("status")).to_have_text("1 of 1 letter replayed, 0 failed again.")
    expect(letters).to_contain_text("No letter is waiting.")
    assert worker.call("GET", f"/connectors/{name}/dead-letters?all=true")["letters"][0]["state"] == "replayed"


def test_the_form_follows_the_declarations_and_checks_as_one_types(kafka, worker, visit):
    topic, name = kafka.create_topic(), unique_name("connector")
    page = visit(worker, "/console/#/new")
    field(page, "name").fill(name)
    field(page, "topics").fill(topic)
    field(page, "sink").press("g")
    expect(field(page, "sink")).to_be_focused()
    field(page, "sink.username").fill("left behind")
    field(page, "sink").select_option("memory")
    field(page, "decoder").select_option("pattern")
    field(page, "decoder.pattern").fill("(:Customer{!name")
    expect(field(page, "decoder.pattern")).to_have_attribute("aria-invalid", "true")
    press(page, "Create")
    expect(field(page, "decoder.pattern")).to_be_focused()
    field(page, "decoder.pattern").fill(ORDERS["decoder.pattern"])

    field(page, "transforms").press_sequentially("lat")
    page.keyboard.press("Home")
    page.keyboard.type("fx")
    page.keyboard.press("Backspace")
    field(page, "transforms.flat.type").select_option("org.apache.kafka.connect.transforms.Flatten$Value")
    page.get_by_label("Key to add").fill("consumer.override.client.id")
    page.keyboard.press("Enter")
    page.keyboard.type("shop")
    expect(card(page, "Check")).to_contain_text("The config is valid.")
    page.keyboard.press("Enter")

    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    assert worker.call("GET", f"/connectors/{name}/config") == ORDERS | {
        "name": name,
        "topics": topic,
        "transforms": "flat",
        "transforms.flat.type": "org.apache.kafka.connect.transforms.Flatten$Value",
        "consumer.override.client.id": "shop",
    }


def test_editing_keeps_a_masked_secret_and_all_that_was_not_touched(start_worker, visit):
    worker = start_worker()
    config = {
        "connector.class": "Neo4jSinkConnector",
        "name": "users",
        "topics": "users",
        "neo4j.server.uri": f"bolt://{HOST}:{worker.port}",
        "neo4j.authentication.basic.username": "neo4j",
        "neo4j.authentication.basic.password": "open sesame",
        "neo4j.topic.cypher.users": "MERGE (u:User {id: event.id})\r\nSET u += event",
        "errors.tolerance": "ALL",
    }
    worker.call("POST", "/connectors", {"name": "users", "config": config, "initial_state": "STOPPED"})
    page = visit(worker, "/console/#/edit/users")
    expect(field(page, "neo4j.authentication.basic.password")).to_have_value("[hidden]")
    field(page, "tasks.max").fill("2")
    expect(card(page, "Check").get_by_role("listitem")).to_have_text(["tasks.max2"])
    press(page, "Save")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()

    page.get_by_role("link", name="Try a message").click()
    page.get_by_role("textbox", name="Messages").fill('{"id": 7}')
    expect(card(page, "Statements")).to_contain_text("MERGE (u:User")

    worker.stop()
    with (worker.folder / "worker.properties").open("a") as settings:
        settings.write("\nrest.mask.secrets=false\n")
    worker.start()
    assert worker.call("GET", "/connectors/users/config") == config | {"tasks.max": "2"}


def test_the_playground_draws_a_pasted_message_in_light_and_dark(worker, visit):
    page = visit(worker, "/console#/playground", color_scheme="dark")

    def drawn(question):
        return page.locator(".canvas").evaluate(f"canvas => canvas._cyreg.cy.{question}")

    expect(page.get_by_role("status")).to_have_text("5 records: 6 nodes, 5 relationships")
    expect(card(page, "Statements")).to_contain_text("MERGE")

    messages = page.get_by_role("textbox", name="Messages")
    messages.fill(json.dumps({"name": HOSTILE, "sku": 2**63 - 1, "quantity": 1.0}, indent=2) + '\n{"name": "Ada"}')
    customer, product = f'(:Customer {{name: "{HOSTILE}"}})', "(:Product {sku: 9223372036854775807})"
    lines = [customer, product, f"{customer}-[:BOUGHT {{quantity: 1.0}}]->{product}"]
    expect(card(page, "Graph as text").locator("pre")).to_have_text("\n".join(lines))
    expect(card(page, "Bad records").get_by_role("row", name="2, on line 6")).to_contain_text("sku")
    assert drawn("elements().map(each => each.data('text'))") == lines

    assert drawn("nodes().style('color')") == "rgb(228,236,233)"
    press(page, "Dark")
    assert drawn("nodes().style('color')") == "rgb(23,33,30)"
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 246, 245)")

    page.get_by_role("textbox", name="Config").fill(json.dumps(ORDERS | {"topics": "t", "decoder": HOSTILE}))
    expect(page.get_by_role("status")).to_contain_text(HOSTILE)
    expect(card(page, "Graph")).to_be_hidden()


def test_it_is_behind_the_authentication(start_worker, visit):
    worker = start_worker(
        {"rest.auth.username": "ada", "rest.auth.password": "open sesame", "rest.auth.token": "t0k3n"}
    )
    for path in ("/console/", "/console/main.js"):
        assert worker.request("GET", path).status_code == 401
    for login in (
        {"http_credentials": {"username": "ada", "password": "open sesame"}},
        {"http_credentials": {"username": "anyone", "password": "t0k3n"}},
        {"extra_http_headers": {"Authorization": "Bearer t0k3n"}},
    ):
        page = visit(worker, "/#/new", **login)
        expect(card(page, "Check")).to_contain_text("The connector needs a name.")
