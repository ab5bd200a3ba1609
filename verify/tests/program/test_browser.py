"""The report in a real browser, opened as a local file."""
import json
import shutil
import unittest
from pathlib import Path

from fleets import Job, bridged
from support import ProgramTest, result

try:
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service
    from selenium.webdriver.common.by import By
    from selenium.webdriver.common.keys import Keys
except ImportError:
    webdriver = None

RESULTS = Path(__file__).parents[3] / "results"
BROWSER, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")

# No name resolves, so the browser can reach nothing. Its sandbox cannot start as root.
FLAGS = ["--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--no-first-run", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]

TIMES = {"k/type:f32/n:1048576": [1200], "k/type:f32/n:524288": [900], "k/type:f32/n:1000": [0.5],
         "k/type:f32/n:1073741824": [2e6],
         "k/type:f32/n:7": {"skipped": True, "skip_message": "too odd"}}


def luminance(colour):
    """The relative luminance of "rgb(r, g, b)", as WCAG defines it."""
    channels = [int(part) / 255 for part in colour[4:-1].split(",")]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


class Browser(ProgramTest):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        options.binary_location = BROWSER
        options.ignore_local_proxy_environment_variables()
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        for flag in FLAGS:
            options.add_argument(flag)
        # With the driver's path given, Selenium downloads none.
        cls.browser = webdriver.Chrome(service=Service(DRIVER), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def open(self, *words, width=1200, has_scripts=True):
        """Opens the page alone in a folder. It must ask for nothing else, and log no error."""
        self.call("report", *words, "--out", "r")
        alone = self.dir / "alone.html"
        shutil.move(self.dir / "r/index.html", alone)
        self.browser.get("about:blank")
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled",
                                     {"value": not has_scripts})
        self.browser.get_log("performance")
        self.browser.get(alone.as_uri())
        events = [json.loads(entry["message"])["message"]
                  for entry in self.browser.get_log("performance")]
        requests = {event["params"]["request"]["url"] for event in events
                    if event["method"] == "Network.requestWillBeSent"}
        self.assertEqual({url for url in requests if not url.startswith("data:")}, {alone.as_uri()})
        self.assertEqual(self.browser.get_log("browser"), [])

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def table(self, head):
        return self.browser.find_elements(By.XPATH, f"//table[.//th[. = '{head}']]")[-1]

    def column(self, table, position=1):
        cells = table.find_elements(By.CSS_SELECTOR, f"td:nth-child({position})")
        return [cell.text for cell in cells if cell.is_displayed()]

    def sort(self, head):
        table = self.table(head)
        table.find_element(By.XPATH, f".//button[. = '{head}']").click()
        return table

    def overflow(self):
        return self.browser.execute_script(
            "const page = document.documentElement; return page.scrollWidth - page.clientWidth")

    def test_tables_sort_by_value_and_empty_cells_stay_last(self):
        self.save("b.json", result(TIMES))
        self.open("b.json")
        rising = ["500.0 ns", "900.0 us", "1.200 ms", "2.000 s"]
        self.assertEqual(self.column(self.sort("Time"), 2), rising + [""])
        self.assertEqual(self.column(self.sort("Time"), 2), rising[::-1] + [""])
        self.assertEqual(self.column(self.sort("Case")),
                         ["k n=7", "k n=1000", "k n=512Ki", "k n=1Mi", "k n=1Gi"])

    def test_changes_sort_from_faster_to_slower(self):
        factors = {"a": 100, "b": 0.25, "c": 1.5, "d": 3, "e": 0.9}
        self.save("old.json", result({name: [10] for name in factors}))
        self.save("new.json", result({name: [10 * factor] for name, factor in factors.items()}))
        self.open("old.json", "new.json")
        self.assertEqual(self.column(self.sort("change"), 3),
                         ["4.0× faster", "-10.0%", "+50.0%", "3.0× slower", "100× slower"])

    def test_a_filter_keeps_the_rows_with_all_its_words(self):
        self.save("b.json", result(TIMES))
        self.open("b.json")
        table, box = self.table("Time"), self.all("input")[-1]
        for words, names in [("1gI", ["k n=1Gi"]), ("type=f32 odd", ["k n=7"]), ("(.*", [])]:
            box.send_keys(Keys.CONTROL, "a")
            box.send_keys(words)
            self.assertEqual(self.column(table), names)
            self.assertEqual(self.all("output")[-1].text, f"{len(names)} of 5 rows")
        box.send_keys(Keys.CONTROL, "a")
        box.send_keys(Keys.DELETE)
        self.assertEqual(len(self.column(table)), 5)

    def test_real_results_fit_a_phone_and_every_link_leads_to_its_heading(self):
        self.open(RESULTS / "h200", width=400)
        self.assertEqual(len(self.all(".verdict")), 1)
        self.assertEqual(len(self.all("h1 + .verdict + nav")), 1)
        links = self.all("nav a")
        self.assertEqual(len(links), len(self.all("h2, h3")))
        for link in (links[0], links[len(links) // 2], links[-1]):
            link.click()
            [heading] = self.all("h3:target, :target > h2")
            self.assertEqual(heading.text, link.get_attribute("textContent"))
            top = self.browser.execute_script("return arguments[0].getBoundingClientRect().top",
                                              heading)
            self.assertTrue(-1 <= top < 800, top)
        self.assertEqual(self.browser.execute_script("""
            for (const fold of document.querySelectorAll("details")) fold.open = true;
            return [...document.links].filter((a) => !document.querySelector(a.hash)).length"""), 0)
        self.assertEqual(self.overflow(), 0)

    def test_a_phone_shows_the_changes_and_the_latest_points(self):
        for day in range(1, 9):
            times = {"stream.a_long_kernel_name/n:1024": [10 if day < 8 else 70], "k/n:1": [1]}
            self.save(f"d/{day}.json", result(times, date=f"2026-03-0{day}"))
        self.open("d", width=400)
        edge = "return arguments[0].getBoundingClientRect().right"
        shown = self.browser.find_elements(By.XPATH, "//th[. = 'change' or . = 'Change']")
        self.assertEqual(len(shown), 2)
        for element in shown + self.all(".timeline svg"):
            self.assertLessEqual(self.browser.execute_script(edge, element), 400)
        for plot in self.all(".plot"):
            self.assertIn("Scroll", self.browser.execute_script(
                "return getComputedStyle(arguments[0], '::before').content", plot))

    def test_the_colours_of_86_and_100_percent_differ_in_lightness(self):
        self.save("b.json", result({"k/n:1": [100], "k/n:2": [86]}, ceiling=1000 / 86))
        self.open("b.json")
        cells = self.all("td.share")
        self.assertEqual([cell.text for cell in cells], ["86.0%", "100.0%"])
        images = [cell.value_of_css_property("background-image") for cell in cells]
        dark, light = [luminance(image[image.index("rgb("):image.index(")") + 1])
                       for image in images]
        self.assertGreater((light + 0.05) / (dark + 0.05), 2)

    def test_hostile_names_stay_text(self):
        names = ["<img src=x onerror=document.title=1>", "\"><script>document.title=2</script>",
                 "</svg></table><i>&amp;&#x3c;i>'`touch hit`\\", "BM_Größe<int>/" + "W" * 300]
        for day in range(1, 9):
            times = {name: [10 if day < 5 else 20] for name in names}
            run = result(times, host_name=names[0], commit=f"<i>{day}", date=f"2026-03-0{day}")
            del run["context"]["fieldmark_format"]
            self.save(f"d/<i>{day}.json", run)
        self.open("d", width=400)
        self.assertEqual(self.browser.title, "fieldmark report")
        self.assertEqual((self.all("img, i"), len(self.all("script"))), ([], 1))
        cells = self.table("Time").find_elements(By.CSS_SELECTOR, "td.case")
        for attribute in ("textContent", "title"):
            self.assertEqual([cell.get_attribute(attribute) for cell in cells], names)
        self.assertEqual(self.overflow(), 0)
        self.assertEqual(list(self.dir.rglob("hit")), [])

    def test_a_fleet_fits_a_phone_and_its_nodes_sort_but_its_matrices_do_not(self):
        speeds = {"n1": 1, "n2": 0.5, "n3": 1.02, "n4": 0.99}
        job = Job(list(speeds), path=bridged, speed=lambda kernel, a, b: speeds[a[0]])
        self.save("job.json", job.gpu_cases().peers().messages([8, 16]).file())
        self.open("job.json", width=400)
        self.assertEqual(self.column(self.table("Verdict")), ["n2", "n1", "n3", "n4"])
        self.assertEqual(self.column(self.sort("Memory")), ["n2", "n4", "n1", "n3"])
        self.assertTrue(self.all(".matrix td.slow"))
        self.assertEqual(self.all(".matrix button"), [])
        self.assertEqual(self.overflow(), 0)

    def test_without_scripts_all_is_shown_and_nothing_pretends_to_work(self):
        self.save("b.json", result(TIMES))
        self.open("b.json", has_scripts=False)
        self.assertEqual(self.all("input, button"), [])
        self.assertEqual(len(self.column(self.table("Time"))), 5)
        self.assertIn("1 skipped", self.all(".verdict")[0].text)


if __name__ == "__main__":
    if not (webdriver and BROWSER and DRIVER) or BROWSER.startswith("/snap/"):
        print("Skipped: it needs Debian's chromium, chromium-driver and python3-selenium;",
              "Ubuntu's Chromium is a snap, which cannot open the tests' files")
        raise SystemExit(77)
    unittest.main()
