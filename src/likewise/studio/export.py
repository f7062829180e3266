"""A finished result as files to download, with the command that makes it from them."""

import os
import shlex
import subprocess
from pathlib import PurePath
from typing import Any

import likewise
from likewise.studio.library import Entry, Library
from likewise.studio.request import Inputs
from likewise.studio.session import Made


def export(made: Made, inputs: Inputs, library: Library) -> dict[str, Any]:
    request, files = inputs.request, []
    uploads = {entry.path.absolute(): request.files[slot] for slot, entry in inputs.entries.items()}
    main = inputs.entries.get("image") or inputs.entries["after"]
    name = f"{PurePath(main.name).stem}-{request.task}.{request.format}"
    path = made.result.save(library.new_path(f".{request.format}"))
    files.append({"name": name, "id": library.add(Entry(name, path)), "kind": "result"})

    words = ["likewise"]
    for word in made.words:
        if isinstance(word, likewise.Picture):
            if word.path not in uploads:  # it was painted here
                layer = likewise.Result(picture=word).save(library.new_path(".png"))
                files.append(
                    {"name": word.name, "id": library.add(Entry(word.name, layer)), "kind": "layer"}
                )
            elif (key := uploads[word.path]).startswith("example-"):
                files.append({"name": word.name, "id": key, "kind": "example"})
        words.append(word if isinstance(word, str) else _as_operand(word.name))
    for option, value in request.options.model_dump(
        exclude_none=True, exclude={"width", "height"}
    ).items():
        flag = "--" + option.replace("_", "-")
        words += (
            [flag] * value if isinstance(value, bool) else [flag, str(value).removesuffix(".0")]
        )
    words += ["-o", _as_operand(name)]
    return {
        "files": files,
        "command": subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words),
        "size": made.result.picture.size,
        "notices": [notice.replace(str(path), name) for notice in made.result.notices],
    }


def _as_operand(name: str) -> str:
    """So that no file's name can be read as an option."""
    return f"./{name}" if name.startswith("-") else name
