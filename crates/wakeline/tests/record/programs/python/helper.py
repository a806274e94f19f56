"""Changes its name while it is imported, as `_pydecimal` does."""

__name__ = "renamed"


def assist():
    pass
