"""From the end of a stroke to the pictures that answer it, in a real browser."""

import shutil
import statistics
import subprocess

from measure import LIKEWISE, mosaic, table

_DELAYS = """() => {
    const marks = performance.getEntriesByType("mark");
    const start = marks.findLastIndex((mark) => mark.name === "stroke");
    const [stroke, ...pictures] = marks.slice(start);
    return [pictures[0], pictures.at(-1)].map((mark) => mark.startTime - stroke.startTime);
}"""


def studio(options):
    from playwright.sync_api import sync_playwright

    large = mosaic(options.data, 4000, 3000)
    large.save("large.jpg", quality=92)
    large.convert("L").save("large-grey.jpg", quality=92)
    large.convert("L").crop((0, 0, 640, 480)).save("grey.png")
    cases = {
        "Paint, 640x480": ("paint", None),
        "Colorize, 640x480": ("colorize", "grey.png"),
        "Colorize, 12 MP": ("colorize", "large-grey.jpg"),
        "Fill, 640x427": ("fill", None),
        "Fill, 12 MP": ("fill", "large.jpg"),
        "Dust, 300x300": ("dust", None),
        "Dust, 12 MP": ("dust", "large.jpg"),
        "Texture, 1024x1024": ("texture", None),
    }
    words = *LIKEWISE, "studio", "--no-browser", "--folder", "works"
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(
                    executable_path=shutil.which("chromium")
                ).new_page()
                page.set_default_timeout(120_000)
                page.goto(server.stdout.readline().strip())
                rows = [[name, *_delays(page, *case)] for name, case in cases.items()]
        finally:
            server.terminate()
    table(["after a stroke", "first picture", "finished"], *rows)


def _delays(page, task, file):
    page.click(f"#tasks [value={task}]")
    if file:
        page.set_input_files("#image .picker", file)
        page.locator("#image .name").get_by_text(file, exact=True).wait_for()
    idle, delays = page.locator("body:not([data-state=working])"), []
    idle.wait_for()
    box = page.locator("#image canvas").bounding_box()
    for number in range(10):
        x, y = box["x"] + box["width"] * (0.2 + 0.07 * number), box["y"] + box["height"] * 0.35
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x, y + (1 if task == "dust" else 100), steps=5)
        page.wait_for_timeout(100)
        page.mouse.up()
        idle.wait_for()
        delays.append(page.evaluate(_DELAYS))
        if task == "fill":  # or the holes would add up to most of the picture
            page.click("#clear")
            idle.wait_for()
    return [f"{statistics.median(column):.0f} ms" for column in zip(*delays[1:], strict=True)]
