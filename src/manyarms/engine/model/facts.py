"""What each variable, field and list may hold. These facts only grow, until they settle."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from manyarms.engine.errors import Unsupported
from manyarms.engine.model import kinds as k
from manyarms.engine.model import layout, objects
from manyarms.engine.model.kinds import MISSING, VARIES, Cell, Kind, Shape

_SHORT_TUPLE = 4


def simple_kind(value: Any) -> Kind | None:
    """The kind of a value that has no parts."""
    if kind := k.number(type(value)):
        if kind is k.INT and not -(2**63) < value < 2**63:
            raise Unsupported("an integer beyond 64 bits")
        return kind
    if objects.is_array(value):
        if not value.ndim:
            raise Unsupported("an array of no dimensions")
        return k.Array(k.item_kind(value.dtype), value.ndim)
    if objects.is_singleton(value):
        return k.Singleton(value)
    return k.Handle(type(value)) if objects.is_handle(value) else None


class Facts:
    """Everything known about one program's data."""

    def __init__(self) -> None:
        self.changed = False
        self.tags: dict[Kind, int] = {k.UNSET: 0}  # so that zeroed memory is unset
        # A dict that is used as a record holds other kinds under each text. None is for any text.
        self.under_text: dict[str | None, set[Any]] = defaultdict(set)
        self._classes: dict[type, Shape] = {}
        self._seen: dict[int, tuple[Any, Shape]] = {}

    def forget_instances(self) -> None:
        for shape in self._classes.values():
            shape.instances.clear()

    def tag(self, kind: Kind) -> int:
        return self.tags.setdefault(kind.root, len(self.tags))

    def learn(self, holder: object, fact: str, value: object = True) -> None:
        if not getattr(holder, fact):
            setattr(holder, fact, value)
            self.changed = True

    def unite(self, kinds: Iterable[Kind]) -> tuple[Kind, ...]:
        """The kinds, each once. Containers of one class that meet become one shape."""
        groups: dict[Any, Kind] = {}
        for kind in kinds:
            kept = groups.setdefault(kind.group, kind)
            if isinstance(kept, Shape) and kept.root is not kind.root:
                self._merge(kept.root, kind.root)
        return tuple(kind.root for kind in groups.values())

    def absorb(self, cell: Cell, kinds: Iterable[Kind]) -> None:
        before = len(cell.kinds)
        cell.kinds = self.unite((*cell.kinds, *kinds))
        self.changed |= len(cell.kinds) != before
        if len(cell.kinds) > 1:
            for kind in cell.kinds:
                self.tag(kind)

    def note_entry(self, text: str | None, kinds: Iterable[Kind]) -> None:
        groups = {kind.group for kind in kinds}
        self.changed |= not groups <= self.under_text[text]
        self.under_text[text] |= groups

    def pin(self, cell: Cell, known: Any) -> None:
        """Track whether a field always holds the same flag, text or whole number."""
        agrees = cell.known is MISSING or (type(cell.known) is type(known) and cell.known == known)
        pinned = known if type(known) in (bool, int, str) and agrees else VARIES
        if cell.known is MISSING or (pinned is VARIES and cell.known is not VARIES):
            cell.known, self.changed = pinned, True

    def _merge(self, kept: Shape, other: Shape) -> None:
        other.merged, self.changed = kept, True
        self.tag(kept)
        kept.written, kept.resized = kept.written or other.written, kept.resized or other.resized
        items, fields = other.items, other.fields
        other.items, other.fields = kept.items, kept.fields
        if kept.items and items:
            self.absorb(kept.items, items.kinds)
        for name, cell in fields.items():
            merged = kept.fields.setdefault(name, Cell())
            self.absorb(merged, cell.kinds)
            self.pin(merged, cell.known)

    def of_class(self, cls: type) -> Shape:
        if cls not in self._classes:
            state = objects.generator_size(cls)
            if not state and not objects.is_plain(cls):
                raise Unsupported(f"an object of type {cls.__name__}")
            self._classes[cls] = Shape(cls, start=state or layout.FIELDS)
        return self._classes[cls]

    def field(self, shape: Shape, name: Any) -> Cell:
        shape = shape.root
        if name not in shape.fields:
            shape.fields[name] = Cell()
            shape.inherited.discard(name)
            self.changed = True
            for instance in list(shape.instances):
                self._observe_field(shape.fields[name], instance, name)
        return shape.fields[name]

    def _observe_field(self, cell: Cell, instance: Any, name: str) -> None:
        value = objects.own_attribute(instance, name)
        if value is MISSING:
            self.absorb(cell, [k.UNSET])
            return
        try:
            self.absorb(cell, [self.observe(value)])
        except Unsupported as problem:
            self.learn(cell, "problem", f"{problem} in .{name}")
        # Each such size then gets a kernel of its own, in which loops of that length unroll.
        is_fixed = type(value) is not int or name in getattr(instance, "compile_for", ())
        self.pin(cell, value if is_fixed else VARIES)

    def observe(self, value: Any) -> Kind:
        """The kind of a Python value."""
        if id(value) in self._seen:
            return self._seen[id(value)][1].root
        if kind := simple_kind(value):
            return kind
        cls = type(value)
        if cls is list or (cls is tuple and _is_long_and_uniform(value)):
            return self._observe_items(value)
        if form := objects.form_of(cls):
            shape = Shape(cls, objects.variant_of(value))
            self._seen[id(value)] = value, shape
            for name, part in form.parts(value).items():
                self.absorb(self.field(shape, name), [self.observe(part)])
                self.pin(self.field(shape, name), VARIES)
            for key, held in value.items() if isinstance(value, dict) else ():
                if type(key) is str:
                    self.note_entry(key, [self.observe(held)])
            return shape.root
        shape = self.of_class(cls)
        if objects.generator_size(cls) and not objects.has_usual_bits(value):
            raise Unsupported(f"a {cls.__name__} on a bit generator other than its default")
        self._seen[id(value)] = value, shape
        shape.instances.append(value)
        self.changed = True
        for name, cell in list(shape.fields.items()):
            self._observe_field(cell, value, name)
        return shape

    def _observe_items(self, items: Any) -> Shape:
        shape = Shape(type(items), items=Cell())
        self._seen[id(items)] = items, shape
        numbers = [k.number(cls) for cls in dict.fromkeys(map(type, items))]
        kinds = list(map(self.observe, items)) if None in numbers else numbers
        assert shape.root.items
        self.absorb(shape.root.items, filter(None, kinds))
        return shape.root


def _is_long_and_uniform(items: tuple[Any, ...]) -> bool:
    """Any other tuple is a record, whose length and the kind of each part are known."""
    return len(items) > _SHORT_TUPLE and (len(set(map(type, items))) == 1 or len(items) > 16)
