"""Debian's Chromium, headless, as a person uses it: by the words on the screen."""
import os
import shutil
import time

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

from sites import password_of

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1280,900"]

# Without these, each visit starts a new process, and the pages that were left stay alive.
FLAGS += ["--disable-site-isolation-trials", "--disable-back-forward-cache", "--disable-extensions",
          "--disable-features=ProactivelySwapBrowsingInstance,RenderDocument,SpareRendererForSitePerProcess,"
          "WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI", "--disable-smooth-scrolling"]

# The first control that is on show with these words: a link, a button, a summary, or the field that they label.
FIND = """
const [words, inside] = arguments;
const nameOf = e => (e.matches("label.field") ? e.firstElementChild : e).textContent.trim();
const found = [...document.querySelectorAll(`${inside} :is(a, button, summary, label)`)]
    .find(e => e.checkVisibility() && (nameOf(e) === words || e.ariaLabel === words));
return found?.control ?? found;
"""


class Browser:
    def __init__(self, folder):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + [f"--user-data-dir={folder}/profile"] + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        options.set_capability("unhandledPromptBehavior", "ignore")
        self.downloads = folder / "downloads"
        options.add_experimental_option("prefs", {"download.default_directory": str(self.downloads)})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.run = self.driver.execute_script
        self.url = None

    def close(self):
        self.driver.quit()

    def command(self, name, /, **arguments):
        return self.driver.execute_cdp_cmd(name, arguments)

    def resize(self, width, scheme="light"):
        self.command("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self.command("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def enter(self, url):
        """Comes to a site as a stranger."""
        self.url = url
        self.driver.get("about:blank")
        self.resize(1280)
        self.command("Network.clearBrowserCookies")
        self.command("Storage.clearDataForOrigin", origin=url, storageTypes="local_storage")

    def open(self, address):
        """Goes to a screen, and waits until it is built."""
        url = f"{self.url}/#/{address}"
        self.run("document.querySelector('h1')?.remove()")
        if self.driver.current_url == url:
            self.driver.refresh()
        else:
            self.driver.get(url)
        self.until(lambda: self.count("main:not([aria-busy]) h1"), "a screen")

    def log_in(self, name, password=None):
        self.fill("Name", name)
        self.fill("Password", password or password_of(name))
        self.press("Log in", inside="main")

    def become(self, visitor):
        """Takes over the session of a Visitor who has logged in."""
        name, value = visitor.headers["Cookie"].split("=")
        self.command("Network.setCookie", name=name, value=value, url=self.url, httpOnly=True)

    def text(self, selector="body"):
        """With every run of blanks as one space."""
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText).join(' ')"
        return " ".join(self.run(script, selector).split())

    def count(self, selector):
        return self.run("return document.querySelectorAll(arguments[0]).length", selector)

    def until(self, condition, what):
        """Each look costs the browser some work, so they are further apart than those of `eventually`."""
        deadline = time.monotonic() + int(os.environ.get("PW", 60))
        while not (value := condition()):
            assert time.monotonic() < deadline, f"waited in vain for {what}; the page has: {self.text()}"
            time.sleep(0.1)
        return value

    def sees(self, *words, inside="body"):
        self.until(lambda: all(word in text for text in [self.text(inside)] for word in words), words)

    def control(self, words, inside="body"):
        return self.until(lambda: self.run(FIND, words, inside), f"the control {words!r}")

    def press(self, words, inside="body", confirm=False):
        def click():
            try:
                self.control(words, inside).click()
                return True
            except StaleElementReferenceException:
                return False
        self.until(click, f"{words!r} to stay")
        if confirm:
            self.driver.switch_to.alert.accept()

    def fill(self, label, text):
        """As by pasting, which takes any character."""
        self.run("arguments[0].focus(); arguments[0].select()", self.control(label))
        self.command("Input.insertText", text=text)

    def value(self, label):
        return self.control(label).get_property("value")

    def choose(self, label, value):
        Select(self.control(label)).select_by_value(value)

    def give(self, label, *paths):
        self.control(label).send_keys("\n".join(str(path) for path in paths))

    def drop(self, *paths):
        """Drags files or folders onto the page."""
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            self.command("Input.dispatchDragEvent", type=step, x=100, y=200, data=data)

    def focused(self):
        return self.driver.switch_to.active_element

    def element(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def complaints(self):
        """What the console has had since this was last asked."""
        return [entry["message"] for entry in self.driver.get_log("browser")]
