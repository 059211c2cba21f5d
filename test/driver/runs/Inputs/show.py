"""Parses a SARIF, JUnit or HTML file, and prints what it holds with no escapes."""

import json
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree


def show_sarif(text):
    log = json.loads(text)
    (run,) = log["runs"]
    (invocation,) = run["invocations"]
    print("version", log["version"], "successful", invocation["executionSuccessful"])
    for note in invocation["toolExecutionNotifications"]:
        print(note["level"], note["message"]["text"])
    counts = invocation["properties"]
    for row in counts.get("libraries", []) + counts.get("kernels", []):
        print(*(f"{name}={value}" for name, value in row.items()))
    if "partialProcesses" in counts:
        print(f"partialProcesses={counts['partialProcesses']}")
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    for result in run["results"]:
        rule = rules[result["ruleId"]]
        assert rule["fullDescription"]["text"] and rule["help"]["text"]
        assert result["partialFingerprints"]["primaryLocationLineHash"]
        place = result["locations"][0]["physicalLocation"]
        print("result", result.get("baselineState", "-"), result["occurrenceCount"],
              *place["artifactLocation"].values(), place["region"]["startLine"],
              *result["partialFingerprints"].values())
        print(result["message"]["text"])
        for test in result["properties"].get("tests", []):
            print("test:", test)
        steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
        assert steps
        for step in steps:
            print("step", step["location"]["physicalLocation"]["region"]["startLine"],
                  step["location"]["message"]["text"])


def show_junit(text):
    for element in ElementTree.fromstring(text).iter():
        print(element.tag, *(f"{name}={value}" for name, value in element.items()))
        if element.text and element.text.strip():
            print(element.text)


class Page(HTMLParser):
    TAGS = """a article code dd details dl dt h1 h2 h3 header html i meta p path pre rect small
              span style summary svg table td text th title tr""".split()

    def handle_starttag(self, tag, attributes):
        fields = dict(attributes)
        assert tag in self.TAGS, f"<{tag}> is not one of the page's own"
        assert "src" not in fields and fields.get("href", "#").startswith("#")
        if tag == "rect":
            print(f"[{fields['class']} at {fields['x']}]", end="")
        print(end=" ")

    def handle_data(self, data):
        print(data, end="")


path = Path(sys.argv[1])
show = {".sarif": show_sarif, ".xml": show_junit, ".html": Page().feed}[path.suffix]
show(path.read_text(encoding="utf-8"))
