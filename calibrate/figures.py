"""The microbenchmarks' figures as numbers, and the settings that are made of them."""

from measurements import CalibrationError, Measurements

# A key, its value and its origin.
Setting = tuple[str, object, str]

KIB = 1024


class Figures:
    def __init__(self, measurements: Measurements) -> None:
        self.measurements = measurements

    def __contains__(self, name: str) -> bool:
        return name in self.measurements

    def text(self, name: str) -> str:
        if name not in self:
            raise CalibrationError(f"the figure {name} is missing")
        return self.measurements[name][0]

    def __getitem__(self, name: str) -> float:
        try:
            return float(self.text(name))
        except ValueError as error:
            raise CalibrationError(f"{name} is not a number: {self.text(name)}") from error


def whole(value: float, least: int = 1) -> int:
    return max(round(value), least)


def size_text(size: float) -> str:
    count = round(size)
    unit = next((unit for unit in (3, 2, 1) if count >= KIB and count % KIB**unit == 0), 0)
    return f"{count // KIB**unit}{['B', 'KiB', 'MiB', 'GiB'][unit]}"


def has_hbm(f: Figures) -> bool:
    return f["dram.bus_bits"] >= 1024


def dram_channels(f: Figures) -> int:
    return whole(f["dram.bus_bits"] / (64 if has_hbm(f) else 16))
