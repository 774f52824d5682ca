"""Changes one element where a compiler that tracks fresh halos might not look."""

from dataclasses import dataclass

from arrays import Array
from programs import File, Slip
from writer import Writer, block, indented, square


@dataclass(frozen=True)
class Point:
    writer: Writer
    array: Array
    subscripts: list[int]

    def element(self) -> str:
        return self.array.at([str(subscript) for subscript in self.subscripts])

    def on(self, subscripts: list[str]) -> str:
        """The template's elements that lie with the given one."""
        along = [":"] * len(self.array.space.axes)
        for dimension, subscript in zip(self.array.dimensions, subscripts, strict=True):
            if dimension.position is not None:
                along[dimension.position] = f"{subscript} + {dimension.offset}"
        return self.array.space.name + square(along)

    @property
    def is_replicated(self) -> bool:
        positions = {dimension.position for dimension in self.array.dimensions}
        return not positions.issuperset(range(len(self.array.space.axes)))

    def in_task(self, statement: str) -> list[str]:
        # A task would leave out the replicas on nodes whose block of the template is empty.
        if self.is_replicated:
            return self.in_loop(statement.replace(self.element(), "@"))
        on = self.on([str(subscript) for subscript in self.subscripts])
        task = self.writer.fallible(
            self.writer.directive(f"task on {on}"), [(Slip.DROPPED_TASK, "")]
        )
        return [task, *block([statement])]

    def in_loop(self, pattern: str) -> list[str]:
        """A nest of one iteration. The pattern has @ for the element."""
        names = list("ijkl"[: len(self.subscripts)])
        pairs = zip(names, self.subscripts, strict=True)
        headers = [f"for (int {v} = {at}; {v} <= {at}; {v}++)" for v, at in pairs]
        statement = pattern.replace("@", self.array.at(names))
        directive = self.writer.directive(f"loop on {self.on(names)}")
        return [directive, *headers, *indented([statement])]

    def new_value(self) -> str:
        return self.array.element.store.format(f"time * 1.5 + {self.writer.dice.randrange(40)}")


def random_point(writer: Writer, array: Array) -> Point:
    return Point(writer, array, [writer.dice.randrange(d.extent) for d in array.dimensions])


def write_in_task(point: Point) -> list[str]:
    return point.in_task(f"{point.element()} = {point.new_value()};")


def write_by_owners(point: Point) -> list[str]:
    """Under a condition that only they meet."""
    write = [f"{point.element()} = {point.new_value()};"]
    search = point.in_loop("is_mine = 1;")
    return block(["int is_mine = 0;", *search, "if (is_mine)", *block(write)])


def write_in_other_file(point: Point) -> list[str]:
    value = f"{point.array.element.type} value = {point.new_value()};"
    return block([value, *point.in_task(f"overwrite(&{point.element()}, &value, sizeof value);")])


def saved_pointer(point: Point) -> tuple[str, list[str]]:
    """Its name, and what takes it. It is null on the nodes that do not own the element."""
    pointer = point.writer.name("cell")
    point.writer.define_variable(f"{point.array.element.type} *{pointer}")
    if point.writer.dice.chance(0.5):
        return pointer, point.in_loop(f"{pointer} = &@;")
    return pointer, point.in_task(f"{pointer} = &{point.element()};")


def write_through_pointer(point: Point) -> tuple[list[str], list[str]]:
    """What takes the pointer, long before; and what writes through it."""
    writer, function = point.writer, point.writer.name("poke")
    pointer, taking = saved_pointer(point)
    write = [f"if ({pointer}) *{pointer} = {point.new_value()};"]
    if writer.dice.chance(0.4):
        return taking, write
    file = writer.some_file(File.PLAIN)
    if file is File.PLAIN:
        type, keep = point.array.element.type, writer.name("keep")
        writer.files[file].append(f"static {type} *{pointer};")
        writer.define(file, f"void {keep}({type} *cell)", [f"{pointer} = cell;"])
        taking.append(f"{keep}({pointer});")
    writer.define(file, f"void {function}(int time)", write)
    return taking, [f"{function}(time);"]
