"""From the end of a stroke to the pictures that answer it, in a real browser."""

import shutil
import statistics
import subprocess

from measure import LIKEWISE, PICTURES, table
from PIL import Image

_DELAYS = """() => {
    const marks = performance.getEntriesByType("mark");
    const start = marks.findLastIndex((mark) => mark.name === "stroke");
    const [stroke, ...pictures] = marks.slice(start);
    return [pictures[0], pictures.at(-1)].map((mark) => mark.startTime - stroke.startTime);
}"""


def studio(_options):
    from playwright.sync_api import sync_playwright

    Image.open(PICTURES / "cat-grey.jpg").resize((640, 480)).save("grey.png")
    server = subprocess.Popen(
        [*LIKEWISE, "studio", "--no-browser"], stdout=subprocess.PIPE, text=True
    )
    rows = []
    try:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(server.stdout.readline().strip())
            done = page.locator("body[data-state=done]")
            for task in "paint", "colorize":
                page.locator(f"#tasks [value={task}]").click()
                if task == "colorize":
                    page.locator("#image .picker").set_input_files("grey.png")
                    page.locator("#image .file", has_text="640x480").wait_for()
                done.wait_for(timeout=60_000)
                box, delays = page.locator("#image canvas").bounding_box(), []
                for number in range(10):
                    x, y = (
                        box["x"] + box["width"] * (0.2 + 0.07 * number),
                        box["y"] + box["height"] * 0.35,
                    )
                    page.mouse.move(x, y)
                    page.mouse.down()
                    page.mouse.move(x, y + 100, steps=5)
                    page.wait_for_timeout(100)
                    page.mouse.up()
                    done.wait_for()
                    delays.append(page.evaluate(_DELAYS))
                rows.append(
                    [
                        task,
                        *(
                            f"{statistics.median(column):.0f} ms"
                            for column in zip(*delays[1:], strict=True)
                        ),
                    ]
                )
    finally:
        server.terminate()
    table(["640x480, after a stroke", "first picture", "finished"], *rows)
