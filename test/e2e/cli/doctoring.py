"""Reads what `visshim doctor --json` and `visshim inspect --json` print."""

import json
import os

from fakes.standins import STANDINS
from support.harness import VISSHIM, run

DOCTOR = [VISSHIM, "doctor", "--json"]


class Report(dict):
    """The JSON object of a command whose exit status tells whether there are findings."""

    def __init__(self, result):
        super().__init__(json.loads(os.fsencode(result.stdout).decode("utf-8")))
        self.stderr = result.stderr
        self.codes = sorted({finding["code"] for finding in self["findings"]})
        assert result.status == (1 if self.codes else 0)
        for finding in self["findings"]:
            assert finding["message"] and finding["fix"]
            assert not finding["fix"].startswith("visshim doctor  ")

    @property
    def devices(self):
        return physical(self["devices"])

    def finding(self, code):
        return next(finding for finding in self["findings"] if finding["code"] == code)


def physical(devices):
    assert [device["logical"] for device in devices] == list(range(len(devices)))
    return [device["physical"] for device in devices]


def doctor(*arguments, env=None, **options):
    return Report(run([*DOCTOR, *arguments], env, **options))


def machine(vendor, text="", **switches):
    """The variables of `text`, and those that make visshim use the vendor's stand-in runtime."""
    return STANDINS[vendor].environment(**switches) | {"VISSHIM_VENDOR": vendor} | variables(text)


def variables(text):
    """`HIP=4,6 & VISSHIM_MODE=warn`, where a name of one word ends in _VISIBLE_DEVICES."""
    pairs = (part.split("=", 1) for part in text.split(" & ") if part)
    return {name if "_" in name else f"{name}_VISIBLE_DEVICES": value for name, value in pairs}
