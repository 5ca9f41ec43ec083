"""Single edits of a text, made as a scan makes them."""

from core.scan.edits import KINDS
from core.scan.edits.kind import Columns, Scene
from core.scan.edits.source import Edit

TEXT_KINDS = [kind.name for kind in KINDS if kind.group == "text"]


class Editor:
    def __init__(self, seed, options):
        self._scene = Scene(seed, Columns(["text"]), {"options": options}, shows_options=True)
        self._signing = Scene(seed, Columns(["text"], names="name"), {"options": options})

    def edit(self, kind, text):
        variant = self._variant(self._scene, kind, text)
        return variant and Edit(variant["columns"]["text"], variant.get("group"))

    def name(self, text):
        variant = self._variant(self._signing, "names", text)
        return variant["columns"]["name"], variant["group"]

    def option_order(self, text):
        return self._variant(self._scene, "option-order", text)["order"]

    def _variant(self, scene, name, text):
        (kind,) = (kind for kind in KINDS if kind.name == name)
        return kind.prepare(scene)({"columns": {"text": text, "name": ""}}, [])
