"""From a result to the data frames of other packages, none of which is required."""

from __future__ import annotations

import importlib
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow


def _load(name: str, extra: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        message = f"this needs {name}\nhelp: pip install {extra}"
        raise ModuleNotFoundError(message, name=name) from None


class Frames(ABC):
    """Rows that any reader of the Arrow PyCapsule interface can take without a copy."""

    @abstractmethod
    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A new stream of all rows. `requested_schema` is ignored, as the interface allows."""

    def _parts(self) -> list[Frames]:
        return [self]

    def to_arrow(self) -> pyarrow.Table:
        """A PyArrow table that shares this result's memory."""
        pyarrow = _load("pyarrow", "pyarrow")
        return pyarrow.concat_tables([pyarrow.table(part) for part in self._parts()])

    def to_pandas(self) -> pandas.DataFrame:
        """A data frame that shares this result's memory, through `ArrowDtype`. Unknown is `NA`."""
        module, _ = (_load(name, "pandas pyarrow") for name in ("pandas", "pyarrow"))
        frame: pandas.DataFrame = self.to_arrow().to_pandas(types_mapper=module.ArrowDtype)
        return frame

    def to_polars(self) -> polars.DataFrame:
        """A data frame that shares this result's memory. Unknown is `null`."""
        module = _load("polars", "polars")
        parts = [module.DataFrame(part) for part in self._parts()]
        frame: polars.DataFrame = module.concat(parts, rechunk=False)
        return frame
