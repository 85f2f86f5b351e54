"""The explorer in JupyterLab, with real clicks."""

import re

import numpy as np
from playwright.sync_api import expect

from tests.explorer.lab import notebook, run_cell
from tests.programs import find_program
from tests.scenes import fields, wavelengths, write_envi, write_tiff

MARKUP = "<img src=x onerror=alert(1)>"
START = f"""import hsiclust as hc
explorer = hc.explore(hc.open_scene("scene.hdr"), {{"{MARKUP}": [1, 12, 24]}}, "truth.tif")
explorer"""


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_session_in_jupyterlab(tmp_path):
    chromium = find_program("chromium", "chromium-browser", "google-chrome")
    cube, truth = fields(40, 40)
    write_envi(tmp_path / "scene.hdr", cube)
    write_tiff(tmp_path / "truth.tif", truth)
    with notebook(chromium, tmp_path, [START, "explorer.selection.bands", "explorer.bands = [6]"]) as page:
        errors = []
        page.on("pageerror", errors.append)
        explorer = run_cell(page, 0).locator(".hsiclust-explorer")
        picture, plot, yours = (explorer.locator(name) for name in (".picture", ".bands", ".yours"))
        expect(yours.locator(".accuracy")).to_have_text(re.compile(r"\d\.\d{3}"))
        expect(plot).to_contain_text(MARKUP)
        assert explorer.locator("img").count() == 0

        # A pixel's spectrum
        pixel = picture.bounding_box()["width"] / 40
        picture.click(position={"x": 7.5 * pixel, "y": 30.5 * pixel})
        expect(explorer.locator(".legend")).to_have_text("Row 30, column 7 · Class 3")
        points = explorer.locator(".spectrum").get_attribute("points")
        heights = [-float(point.split(",")[1]) for point in points.split()]
        assert np.corrcoef(heights, cube[:, 30, 7])[0, 1] > 0.9999

        # A band's image; adding it by the button, and dropping another by its tick
        (first, level), _, (last, _) = map(centre, yours.locator("line").all())
        places, composite = np.linspace(first, last, 24), picture.locator("image").first.get_attribute("href")
        page.mouse.click(places[6], level - 200)
        expect(explorer.locator(".left")).to_contain_text(f"Band 7, {wavelengths(24)[6]:.0f} nm")
        assert picture.locator("image").first.get_attribute("href") != composite
        page.keyboard.press("ArrowRight")
        explorer.get_by_role("button", name="Add band 8").click()
        expect(yours).to_contain_text("your 4 bands")
        page.mouse.click(places[11], level)
        expect(yours).to_contain_text("your 3 bands")
        expect(run_cell(page, 1)).to_contain_text("[1, 8, 24]")

        # Another method and count, beside the earlier selections
        explorer.get_by_label("Method").select_option("dtlk")
        explorer.get_by_label("Bands", exact=True).fill("5")
        explorer.get_by_role("button", name="Select bands").click()
        expect(plot.locator(".name")).to_have_text(["your 5 bands", re.compile("<img"), "edited 3", "dtlk 5"])
        expect(plot.locator(".votes")).to_contain_text("%")
        expect(plot.locator(".noise line")).to_have_count(24)
        explorer.locator(".correlation").hover(position={"x": 2, "y": 2})
        expect(explorer).to_contain_text("Bands 1, 1: r = 1.00")

        # A cluster map, and zooming by a drag
        explorer.get_by_label("Clusters").fill("4")
        explorer.get_by_role("button", name="Cluster your bands").click()
        expect(explorer.locator(".overlay")).to_be_visible()
        expect(explorer.locator(".legend")).to_contain_text("Cluster")
        ends = [{"x": at * pixel, "y": at * pixel} for at in (10.1, 29.9)]
        picture.drag_to(picture, source_position=ends[0], target_position=ends[1])
        expect(picture).to_have_attribute("viewBox", "10 10 20 20")

        # One band cannot tell four materials apart as well as five can
        five = plot.locator(".accuracy").last
        expect(five).to_have_text("1.000")
        run_cell(page, 2)
        expect(yours.locator("line")).to_have_count(1)
        expect(yours.locator(".accuracy")).to_have_text(re.compile(r"0\.\d{3}"))
        expect(explorer.locator(".status")).to_be_empty()
        assert not errors
