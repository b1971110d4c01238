"""Every command, flag, mission key, JSON key and route in interface.txt must still exist."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import outputs
from programs import Programs, empty_folder, write_mission

SNAPSHOT = Path(__file__).resolve().parent / "interface.txt"
HEADING = "# The released programs' interface, as `interface.py RELEASED_BIN --record` wrote it."
# No listing gives a key's words, so each is tried.
CHOICES = {
    "camera.first_sample_side": "left right",
    "camera.orientation": "band-rows pixel-rows",
    "camera.pixel_format": "Mono8 Mono12 Mono16 Mono12p Mono12Packed float32",
    "compute.backend": "auto cpu cuda",
    "link.mode": "auto acknowledged pub ccsds",
    "pose.altitude": "home sea",
    "power.meter": "auto rails nvml rapl model none",
    "recording.when_full": "stop overwrite",
    "train.classifier": "opf dann knn",
    "train.embedding": "landmark-isomap isomap lle laplacian pca mnf none",
    "train.normalisation": "none brightness slope",
    "train.pooling": "none regions bins",
    "train.whitening": "mnf pca",
}


def options_in(command: str, help_text: str) -> Iterator[str]:
    """Each option's spellings, choices and default, and each positional argument's place."""
    yield f"command {command}"
    for place, name in enumerate(re.findall(r"^  ([A-Z]+)\b", help_text, re.MULTILINE)):
        yield f"argument {command}: {place + 1} is {name}"
    for names, value in re.findall(r"^  (-\S+|[A-Z]+)((?: \S+)*)", help_text, re.MULTILINE):
        for name in names.split(","):
            if name.startswith("-"):
                yield f"flag {command} {name}"
        for choice in re.findall(r"(?:(?<=\|)[\w-]+|[\w-]+(?=\|))", value):
            yield f"choice {command} {name} {choice}"
        for default in re.findall(r"(?<!KEY)=(\S+)", value):
            yield f"default {command} {name} = {default}"
        if "REQUIRED" not in value:
            yield f"optional {command} {name}"


def command_lines(programs: Programs) -> Iterator[str]:
    overview = programs.output("swathe", "--help")
    yield from options_in("swathe", overview)
    yield from options_in("swathed", programs.output("swathed", "--help"))
    listing = re.split("(?i)\nsubcommands:", overview)[1]
    for name in re.findall(r"^  ([a-z][-a-z]*)", listing, re.MULTILINE):
        yield from options_in(f"swathe {name}", programs.output("swathe", name, "--help"))


def mission_keys(programs: Programs) -> Iterator[str]:
    def settings(text: str) -> dict[str, str]:
        Path("keys.yaml").write_text(text)
        return programs.swathe("info", "keys.yaml")["settings"]

    for key, value in settings("").items():
        yield f"mission {key} = {value}".replace(f"{Path.cwd()}/", "").strip()
    for key, words in CHOICES.items():
        for word in words.split():
            yield f"mission {key}: {word} reads as {settings(f'{key}: {word}')[key]}"


def key_paths(value: object, path: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}/{key}"
            yield from key_paths(inner, f"{path}/{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from key_paths(inner, f"{path}/*")


def json_keys(programs: Programs) -> Iterator[str]:
    write_mission()
    for origin, value in outputs.of_everything(programs):
        yield f"output {origin}"
        yield from (f"json {origin}: {path}" for path in key_paths(value))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Programs, help="a bin folder")
    parser.add_argument("--record", action="store_true", help="write interface.txt instead")
    arguments = parser.parse_args()
    with empty_folder():
        sources = (command_lines, mission_keys, json_keys)
        found = {line for source in sources for line in source(arguments.programs)}
    if arguments.record:
        SNAPSHOT.write_text("\n".join([HEADING, *sorted(found), ""]))
        return 0
    released = SNAPSHOT.read_text().splitlines()[1:]
    gone = [f"Gone or changed: {line}" for line in released if line not in found]
    print(*gone, f"{len(released) - len(gone)} of {len(released)} entries stand", sep="\n")
    return 1 if gone else 0


if __name__ == "__main__":
    sys.exit(main())
