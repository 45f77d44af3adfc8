"""Collects a cell's outputs as a Jupyter front end would, within the notebook's allowance."""

from .wire import Message, encode

MAX_OUTPUTS = 500
_CELL_TEXT = 200_000
_OVERHEAD = 60


class Outputs:
    def __init__(self, limit_mb: float) -> None:
        self._room = int(limit_mb * 1_000_000)
        self._text_limit = min(_CELL_TEXT, self._room // 4)
        self._items: list[Message] = []
        self._earlier_ids: set[str] = set()
        self._updates: dict[str, Message] = {}
        self._used = self._text_used = 0
        self._clear_pending = self._cut = False

    def write(self, name: str, text: str) -> None:
        if self._clear_pending:
            self.clear()
        room = max(min(self._text_limit - self._text_used, self._room - self._used), 0)
        if len(text) > room:
            text, self._cut = text[:room], True
        if not text:
            return
        self._text_used += len(text)
        self._used += len(text)
        if self._items and self._items[-1].get("name") == name:
            self._items[-1]["text"].append(text)
        else:
            self._append({"output_type": "stream", "name": name, "text": [text]}, _OVERHEAD)

    def add(self, kind: str, content: Message) -> None:
        """Take a message of one of the kinds that a kernel publishes."""
        display_id = (content.get("transient") or {}).get("display_id")
        if kind == "stream":
            self.write(content["name"], content["text"])
        elif kind == "clear_output":
            self._clear_pending = True
            if not content.get("wait"):
                self.clear()
        elif kind == "error":
            self._items[MAX_OUTPUTS:] = []
            self._items.append({"output_type": kind, **content})
        elif kind in ("display_data", "execute_result", "update_display_data"):
            bundle = {"data": content["data"], "metadata": content.get("metadata") or {}}
            size = len(encode(bundle)) + _OVERHEAD
            if isinstance(display_id, str):
                self._update(display_id, bundle, size)
            if kind == "update_display_data":
                return
            if self._clear_pending:
                self.clear()
            self._append({"output_type": kind, **bundle, "id": display_id, "size": size}, size)

    def _update(self, display_id: str, bundle: Message, size: int) -> None:
        """Replace what a display handle shows, here and in earlier cells."""
        if display_id in self._earlier_ids and len(self._updates) < MAX_OUTPUTS:
            replaced = self._updates.get(display_id, {"size": 0})
            if self._fits(size - replaced["size"]):
                update = {"output_type": "display_data", **bundle, "id": display_id, "size": size}
                self._updates[display_id] = update
        for item in self._items:
            if item.get("id", ...) == display_id and self._fits(size - item["size"]):
                item.update(bundle, size=size)

    def _append(self, item: Message, size: int) -> None:
        if len(self._items) >= MAX_OUTPUTS:
            self._cut = True
        elif self._fits(size):
            self._items.append(item)

    def _fits(self, size: int) -> bool:
        fits = self._used + size <= self._room
        self._used += size * fits
        self._cut |= not fits
        return fits

    def clear(self) -> None:
        self._items = []
        self._used, self._text_used = sum(each["size"] for each in self._updates.values()), 0
        self._clear_pending = self._cut = False

    def finish(self, report: Message) -> Message:
        """The cell's report, with the outputs since the last one."""
        outputs = [
            {**item, "text": "".join(item["text"])} if "text" in item else item
            for item in self._items
        ]
        repairs = report["repairs"] + [("output", "")] * self._cut
        updates, self._updates = list(self._updates.values()), {}
        self._earlier_ids.update(item["id"] for item in outputs if isinstance(item.get("id"), str))
        self._room -= self._used
        self.clear()
        return {**report, "outputs": outputs, "updates": updates, "repairs": repairs}
