"""The studio end to end: a real server on loopback, and a real browser."""

import http.client
import importlib
import json
import os
import shlex
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import numpy as np
import pytest
from helpers import COMMAND, PICTURES, photo, program, write
from PIL import Image

need = importlib.import_module if os.environ.get("CI") else pytest.importorskip
need("fastapi")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def address():
    with subprocess.Popen(
        [*COMMAND, "studio", "--no-browser"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        yield server.stdout.readline().strip()
        server.terminate()
        assert "Traceback" not in server.stderr.read()


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    with need("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def page(browser, address):
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.set_default_timeout(120_000)
        page, problems = context.new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda r: r.url.startswith((address, "blob:")) or problems.append(r.url))
        page.goto(address)
        settle(page)
        yield page
        assert not problems


def settle(page, state="done"):
    page.locator("body:not([data-state=working])[data-state]").wait_for()
    assert page.locator("body").get_attribute("data-state") == state, page.locator(
        "body"
    ).inner_text()


def shown(page, slot="result"):
    """What a pane's canvas shows, small."""
    return np.reshape(
        page.evaluate(
            """async (slot) => {
                for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
                const context = new OffscreenCanvas(100, 100).getContext("2d");
                context.drawImage(document.querySelector(`#${slot} canvas`), 0, 0, 100, 100);
                return [...context.getImageData(0, 0, 100, 100).data];
            }""",
            slot,
        ),
        (100, 100, 4),
    )[..., :3]


def move(page, slot, x, y, steps=1):
    box = page.locator(f"#{slot} canvas").bounding_box()
    page.mouse.move(
        box["x"] + box["width"] * x / 100, box["y"] + box["height"] * y / 100, steps=steps
    )


def stroke(page, start, end):
    move(page, "image", *start)
    page.mouse.down()
    move(page, "image", *end, steps=4)
    page.mouse.up()
    settle(page)


def task(page, name):
    page.locator(f"#tasks [value={name}]").click()
    settle(page)


def test_paint_follows_the_brush_and_outlasts_undo_and_reload(page, address):
    first = shown(page)
    page.keyboard.press("i")
    move(page, "before", 80, 50)
    page.mouse.down()
    page.mouse.up()
    assert page.locator("#color").input_value() == "#c82828"
    stroke(page, (70, 28), (90, 28))
    painted = shown(page)
    assert first[28, 75:85, 0].mean() < first[28, 75:85, 1].mean()
    assert painted[28, 75:85, 0].mean() > painted[28, 75:85, 1].mean()
    assert np.array_equal(painted[50:], first[50:])

    labels = shown(page, "image")[28, 75].tolist()
    page.keyboard.press("Control+z")
    assert shown(page, "image")[28, 75].tolist() == [40, 170, 60]
    page.keyboard.press("Control+Shift+z")
    page.reload()
    settle(page)
    assert shown(page, "image")[28, 75].tolist() == labels == [200, 40, 40]

    other = page.context.new_page()
    other.goto(address)
    settle(other)
    assert np.array_equal(shown(other), first)


def test_hovering_the_result_rings_its_source_and_zoom_works(page):
    plain = shown(page, "after")
    move(page, "result", 50, 50)
    assert 0 < np.mean(shown(page, "after") != plain) < 0.05
    whole = shown(page)
    page.keyboard.press("+")
    assert np.mean(shown(page) != whole) > 0.3
    page.keyboard.press("0")
    assert np.array_equal(shown(page), whole)


def test_hints_and_the_slider(page):
    task(page, "colorize")
    assert shown(page)[50, 50, 0] > shown(page)[50, 50, 2]
    page.keyboard.press("1")
    stroke(page, (45, 50), (55, 50))
    assert shown(page)[50, 50, 0] < shown(page)[50, 50, 2]
    page.keyboard.press("c")
    assert np.ptp(shown(page)[50, :45], axis=1).max() == 0
    assert np.ptp(shown(page)[50, 55:], axis=1).max() > 20


def test_tiles_are_shown_three_by_three(page):
    task(page, "texture")
    one = shown(page)
    page.locator("#tiles").click()
    assert np.mean(shown(page) != one) > 0.5


@pytest.mark.parametrize(
    "name", ["filter", "stylize", "paint", "colorize", "texture", "fill", "upscale"]
)
def test_each_export_is_what_its_command_makes(page, cli, tmp_path, name):
    task(page, name)
    odd = write(
        tmp_path / "given" / "-it's <img src=x> $HOME.png",
        photo("rocket" if name == "fill" else "cat", 2),
    )
    page.locator("#image .picker").set_input_files(odd)
    page.locator("#image .file", has_text="<img src=x>").wait_for(state="attached")
    settle(page, "failed" if name == "fill" else "done")
    if page.locator("#tools").is_visible():
        stroke(page, (45, 50), (55, 50))
    page.locator("#open-export").click()
    page.locator("#start-export").click()
    page.locator("#exported").wait_for()
    words = shlex.split(page.locator("#command").inner_text())
    for link in page.locator("#downloads a").all():
        with page.expect_download() as download:
            link.click()
        download.value.save_as(tmp_path / link.inner_text())
    exported = np.array(Image.open(tmp_path / words[-1]), int)
    odd.rename(tmp_path / odd.name)
    assert cli(*words[1:], "--force").status == 0
    assert np.abs(np.asarray(Image.open(words[-1])) - exported).mean() < 0.5


@pytest.mark.parametrize("how", ["drop", "paste"])
def test_a_picture_can_be_dropped_or_pasted(page, how):
    task(page, "stylize")
    page.evaluate(
        """async (how) => {
            const data = new DataTransfer();
            const bytes = await (await fetch("files/example-cat.jpg")).blob();
            data.items.add(new File([bytes], "mine.jpg"));
            const event = how === "drop"
                ? new DragEvent(how, { dataTransfer: data })
                : new ClipboardEvent(how, { clipboardData: data, bubbles: true });
            document.querySelector("#image").dispatchEvent(event);
        }""",
        how,
    )
    page.locator("#image .file", has_text="mine.jpg").wait_for()
    settle(page)
    assert page.locator("#image .file").inner_text().endswith("451x300")


def test_an_export_can_be_cancelled(page):
    task(page, "texture")
    for side in "width", "height":
        page.locator(f"[name={side}]").fill("8000")
    page.locator("#open-export").click()
    page.locator("#start-export").click()
    page.locator("#cancel-export").click()
    page.locator("#export-status", has_text="Cancelled").wait_for()
    assert page.locator("#exported").is_hidden()


def test_errors_stand_beside_their_cause(page, tmp_path):
    task(page, "colorize")
    (tmp_path / "notes.png").write_text("not a picture")
    page.locator("#image .picker").set_input_files(tmp_path / "notes.png")
    assert (
        page.locator("#image .error:visible").inner_text().startswith("notes.png is not an image")
    )
    page.locator("#after .picker").set_input_files(PICTURES / "cat-grey.jpg")
    assert (
        "cat-grey.jpg is essentially neutral" in page.locator("#after .error:visible").inner_text()
    )


def ask(address, path, body=None, **headers):
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.netloc, timeout=120)
    path = path if path.startswith("/") else parts.path + path
    connection.request(
        "POST" if body else "GET", path, body, {"Content-Type": "application/json"} | headers
    )
    return connection.getresponse().status


def test_only_this_runs_page_may_ask(address):
    assert ask(address, "") == 200
    assert ask(address, "/") == ask(address, "/wrong/main.js") == 403
    assert (
        ask(address, "", Host="example.test")
        == ask(address, "", Origin="http://example.test")
        == 403
    )


def test_no_request_names_a_path_or_sends_too_much(address):
    assert ask(address, "files/example-cat.jpg") == 200
    assert ask(address, "files/example-..%2Fmake_pictures.py") in (400, 404)
    assert ask(address, "..%2Fapp.py") == 404
    assert (
        ask(
            address,
            "render",
            json.dumps({"tab": "a", "task": "colorize", "options": {"model": "."}}),
        )
        == 422
    )
    assert ask(address, "files?name=a", "x", **{"Content-Length": str(1 << 40)}) == 413


def test_a_taken_port_and_a_missing_extra_are_explained(cli, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is taken" in cli("studio", "--port", taken.getsockname()[1]).said[0]
    monkeypatch.delitem(sys.modules, "likewise.studio.serve")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert 'pip install ".[studio]"' in cli("studio").said[0]
