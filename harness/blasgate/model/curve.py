"""A routine's times over a range of sizes."""

import msgspec

CHOICE = "choice"


class Point(msgspec.Struct, kw_only=True):
    size: int
    case: str
    work: int  # operations or bytes, as the curve's unit has it
    seconds: dict[str, float] = {}  # of the dispatcher's `choice`, and of each other way
    chosen: str = ""  # the path that the choice is, if it is one that can be forced


class Curve(msgspec.Struct, kw_only=True):
    device: str
    title: str
    axis: str  # what the points' sizes are
    unit: str
    ceiling: float | None = None
    points: list[Point] = []

    @property
    def ways(self) -> list[str]:
        return list(dict.fromkeys(way for point in self.points for way in point.seconds))
